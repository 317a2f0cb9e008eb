"""Labelled screenshots, and altered copies of them."""

import json
import random
import zlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from bench.picture_scores import as_boxes
from imgfilter.images import decode_pixels, encode_png, load_pixels
from training.pictures.packages import MANUALS, PDF_MANUALS

FOLDS = 4
LEAST_SIDE = 44


@cache
def _as_png(path: Path) -> bytes:
    """Which decodes several times as fast as the corpus's WebP."""
    return encode_png(load_pixels(path))


@dataclass(frozen=True)
class Page:
    """`kind` is "corpus", "site", "manual", "generated" or "grids".

    `fold` is None for a site outside the corpus, which every fold may learn from.
    """

    path: Path
    kind: str
    fold: int | None
    scale: float
    pictures: np.ndarray
    ignore: np.ndarray
    text: np.ndarray

    def pixels(self) -> np.ndarray:
        return load_pixels(self.path) if self.path.suffix == ".png" else decode_pixels(_as_png(self.path), "")


def _kind_of(site: str) -> str:
    if site.startswith(("generated", "grids")):
        return site.partition("-")[0]
    return "manual" if site in MANUALS + PDF_MANUALS else "site"


def read_pages(corpus: Path, more: list[Path]) -> list[Page]:
    """Sites are dealt to folds in the order of their checksums."""
    labels = {
        path: json.loads(path.read_text()) for folder in [corpus, *more] for path in sorted(folder.glob("*.json"))
    }
    sites = {label["site"] for path, label in labels.items() if path.parent == corpus}
    folds = {site: k % FOLDS for k, site in enumerate(sorted(sites, key=lambda site: zlib.crc32(site.encode())))}
    return [
        Page(
            path.with_name(label["image"]),
            "corpus" if path.parent == corpus else _kind_of(label["site"]),
            folds.get(label["site"]),
            label["scale"],
            as_boxes([picture["box"] for picture in label["pictures"]]),
            as_boxes(label["ignore"]),
            as_boxes(label["text"]),
        )
        for path, label in labels.items()
    ]


def as_jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    data = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)


def alter(page: Page, pixels: np.ndarray, dice: random.Random) -> tuple[Page, np.ndarray]:
    """Shift the page against the cells, and perhaps zoom, mirror, recolour or compress it."""
    left, top = dice.randrange(8), dice.randrange(8)
    pixels, zoom = pixels[top:, left:], 1.0
    if dice.random() < 0.2:
        zoom = dice.uniform(0.8, 1.5) if page.scale == 1 else dice.uniform(0.5, 1.1)
        pixels = cv2.resize(
            pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        )
    if mirrored := dice.random() < 0.4:
        pixels = cv2.flip(pixels, 1)
    if dice.random() < 0.4:
        pixels = cv2.merge(dice.sample(cv2.split(pixels), 3))
    if dice.random() < 0.15:
        pixels = ~pixels
    height, width = pixels.shape[:2]
    if dice.random() < 0.18:
        pixels = as_jpeg(pixels, dice.randint(70, 92))

    def moved(boxes):
        boxes = ((boxes - [left, top] * 2) * zoom).round().clip(0, [width, height] * 2)
        return boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0] * 2 if mirrored else boxes

    pictures = moved(page.pictures)
    large = (pictures[:, 2:] - pictures[:, :2]).min(axis=1) >= LEAST_SIDE
    ignore = np.vstack([moved(page.ignore), pictures[~large]])
    return replace(
        page, scale=page.scale * zoom, pictures=pictures[large], ignore=ignore, text=moved(page.text)
    ), pixels
