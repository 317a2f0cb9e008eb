"""A page of a PDF file: its pixels and its text layer, by PDFium."""

from __future__ import annotations

import io
import math
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from imgfilter.capture.base import Capture
from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.model import SOFT_HYPHEN, Box, Pixels, PrintedPage, Size

_POINTS_PER_CSS_PIXEL = 0.75
_SCALE = 2  # image pixels per CSS pixel, which is 192 dots per inch
_MAX_PIXELS = 40_000_000  # a larger page, such as a poster, is drawn at a lower scale
_MAX_OBJECTS = 100_000
_RULE_POINTS = 3  # a shape no thicker than this is a ruled line
_WRAP_HYPHEN = "\x02"  # PDFium's mark for a hyphen that ends a line in the middle of a word
_LINE = re.compile(f"[^\\n{_WRAP_HYPHEN}]*[\\n{_WRAP_HYPHEN}]?")

_lock = threading.Lock()  # PDFium may not be called from two threads at once, not even on different files


class PdfCapture(Capture):
    """`file` is a path where there is one, so that only this page's part of it is read. Raises InputError."""

    has_pixels = True

    def __init__(self, name: str, file: Path | bytes, page: int) -> None:
        self.name, self._file, self._page = name, file, page
        with _opened(name, file) as document, closing(document[page]) as shown:
            width, height = (max(side, 1) / _POINTS_PER_CSS_PIXEL for side in shown.get_size())
            self.scale = min(_SCALE, math.sqrt(_MAX_PIXELS / width / height))
            self._size = math.ceil(width * self.scale), math.ceil(height * self.scale)
            lines = list(_lines(shown, self._size))
            drawn = list(_drawings(shown, self._size))
            images = [box for box, is_image in drawn if is_image]
            self.printed = PrintedPage(_title(document), lines, [box for box, _ in drawn], images)

    @property
    def size(self) -> Size:
        return self._size

    def screenshot(self) -> Pixels:
        return self._pixels

    @cached_property
    def _pixels(self) -> Pixels:
        scale = (self.scale or 1) / _POINTS_PER_CSS_PIXEL
        with (
            _opened(self.name, self._file) as document,
            closing(document[self._page].render(scale, rev_byteorder=True)) as bitmap,
        ):
            pixels: Pixels = bitmap.to_numpy()[: self._size[1], : self._size[0], :3].copy()
            return pixels


def count_pages(name: str, file: Path | bytes) -> int:
    """Raises InputError."""
    with _opened(name, file) as document:
        return len(document)


def one_page(name: str, file: Path, page: int) -> bytes:
    """A PDF file of that page alone, to send to another machine. Raises InputError."""
    with _opened(name, file) as document, closing(document.new()) as copy:
        copy.import_pages(document, [page])
        copy.save(saved := io.BytesIO())
        return saved.getvalue()


@contextmanager
def _opened(name: str, file: Path | bytes) -> Iterator[Any]:
    try:
        import pypdfium2
    except ImportError as error:
        raise InputError(name, Cause.MISSING_EXTRA, "reading PDF needs pip install 'imgfilter[pdf]'") from error
    try:
        with _lock, closing(pypdfium2.PdfDocument(file)) as document:
            document.init_forms()  # or what was typed into a form would not show
            yield document
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InputError(name, Cause.LOCKED_FILE, "it needs a password; save a copy without one") from error
        raise InputError(name, Cause.DAMAGED_FILE, "it is not a readable PDF") from error
    except OSError as error:
        raise InputError(name, Cause.UNREADABLE, error.strerror or "it is gone") from error


def _title(document: Any) -> str:
    """Programs fill this field with such things as "Untitled", so it counts only if the first page shows it."""
    if not (title := str(document.get_metadata_value("Title"))):
        return ""
    with closing(document[0]) as first:
        wanted, shown = (re.sub(r"\W", "", text).lower() for text in (title, first.get_textpage().get_text_range()))
    return title if wanted in shown else ""


def _drawings(page: Any, size: Size) -> Iterator[tuple[Box, bool]]:
    """Each with whether it is an image."""
    from pypdfium2 import raw

    for drawn in islice(page.get_objects(max_depth=1), _MAX_OBJECTS):
        if drawn.type != raw.FPDF_PAGEOBJ_TEXT:
            left, bottom, right, top = bounds = drawn.get_bounds()
            if min(right - left, top - bottom) > _RULE_POINTS:
                yield _in_pixels(page, size, bounds), drawn.type == raw.FPDF_PAGEOBJ_IMAGE


def _in_pixels(page: Any, size: Size, *bounds: tuple[float, float, float, float]) -> Box:
    """The box around these, on a page that may be turned or cropped."""
    from pypdfium2 import PdfPosConv

    convert = PdfPosConv(page, (0, 0, *size, 0)).to_bitmap
    xs, ys = zip(*(convert(*corner) for each in bounds for corner in (each[:2], each[2:])), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _lines(page: Any, size: Size) -> Iterator[tuple[Box, str]]:
    """In the order in which the file draws them, which is how its author's program meant them to be read."""
    from pypdfium2 import raw

    with closing(page.get_textpage()) as layer:
        codes = (raw.FPDFText_GetUnicode(layer, at) for at in range(layer.count_chars()))
        text, start = "".join(chr(code) if code < 0x110000 else " " for code in codes), 0
        for line in _LINE.findall(text):
            if words := line.strip():
                first = start + line.index(words[0])
                ends = (layer.get_charbox(at, loose=True) for at in (first, first + len(words) - 1))
                # A character beyond the first plane may come as two halves, as in UTF-16.
                whole = words.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                yield _in_pixels(page, size, *ends), whole.replace(_WRAP_HYPHEN, SOFT_HYPHEN)
            start += len(line)
