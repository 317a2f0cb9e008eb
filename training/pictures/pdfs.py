"""Pages of PDF manuals, labelled from the images and the drawings that their authors included."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2.raw import FPDF_PAGEOBJ_FORM, FPDF_PAGEOBJ_IMAGE, FPDF_PAGEOBJ_PATH, FPDF_PAGEOBJ_TEXT

from bench.picture_scores import areas, as_boxes, window
from training.pictures.labelling import LEAST_SIDE, difference, ink_box, make_label

_FIGURES = FPDF_PAGEOBJ_FORM, FPDF_PAGEOBJ_IMAGE
_MOST_PATHS = 12  # a page with more has a drawing that is no object of its own, and so would lack its label
_MOST_PAGES = 400
_CSS_PIXELS_PER_POINT = 1.5  # as a viewer shows a page, with its text about as large as a web page's


def illustrated_pdf_pages(package: Path) -> Iterator[pdfium.PdfPage]:
    for path in sorted(package.rglob("*.pdf*")):
        if not path.is_file():
            continue
        document = pdfium.PdfDocument(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path)
        for number in range(1, min(len(document), _MOST_PAGES)):
            page = document[number]
            objects = list(page.get_objects(max_depth=1))
            sizes = (np.subtract(*np.reshape(each.get_bounds(), (2, 2))) for each in objects if each.type in _FIGURES)
            is_plain = sum(each.type == FPDF_PAGEOBJ_PATH for each in objects) <= _MOST_PATHS
            if is_plain and not page.get_rotation() and any(abs(size).min() > 80 for size in sizes):
                yield page


def label_pdf_page(page: pdfium.PdfPage, scale: float) -> tuple[np.ndarray, dict[str, Any]]:
    zoom = scale * _CSS_PIXELS_PER_POINT
    pixels = np.array(page.render(zoom).to_pil().convert("RGB"))
    left, _, _, top = page.get_bbox()
    pictures, ignore, text = [], [], []
    for each in page.get_objects([*_FIGURES, FPDF_PAGEOBJ_TEXT], max_depth=1):
        x0, y0, x1, y1 = each.get_bounds()
        box = (as_boxes([x0 - left, top - y1, x1 - left, top - y0])[0] * zoom).round().clip(0, pixels.shape[1::-1] * 2)
        if each.type == FPDF_PAGEOBJ_TEXT:
            text.append(box.astype(int).tolist())
        elif areas(box) and (ink := ink_box(difference(pixels[window(box)], np.uint8(255)), box.astype(int).tolist())):
            (pictures if min(ink[2] - ink[0], ink[3] - ink[1]) >= LEAST_SIDE * scale else ignore).append(ink)
    return pixels, make_label(pixels, scale, pictures, ignore, text)
