"""Labelled screenshots, and altered copies of them."""

import io
import json
import random
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from bench.picture_scores import as_boxes
from imgfilter.images import load_pixels

FOLDS = 4
LEAST_SIDE = 44


@dataclass(frozen=True)
class Page:
    """`fold` is None for a site outside the corpus, which every fold may learn from."""

    path: Path
    kind: str
    fold: int | None
    scale: float
    pictures: np.ndarray
    ignore: np.ndarray
    text: np.ndarray

    def pixels(self) -> np.ndarray:
        return load_pixels(self.path)


def read_pages(corpus: Path, more: list[Path]) -> list[Page]:
    """Kinds are "corpus", "real" and "generated". Sites are dealt to folds in the order of their checksums."""
    labels = {
        path: json.loads(path.read_text()) for folder in [corpus, *more] for path in sorted(folder.glob("*.json"))
    }
    sites = {label["site"] for path, label in labels.items() if path.parent == corpus}
    folds = {site: k % FOLDS for k, site in enumerate(sorted(sites, key=lambda site: zlib.crc32(site.encode())))}
    return [
        Page(
            path.with_name(label["image"]),
            "corpus" if path.parent == corpus else "generated" if label["site"].startswith("generated") else "real",
            folds.get(label["site"]),
            label["scale"],
            as_boxes([picture["box"] for picture in label["pictures"]]),
            as_boxes(label["ignore"]),
            as_boxes(label["text"]),
        )
        for path, label in labels.items()
    ]


def as_jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def alter(page: Page, pixels: np.ndarray, dice: random.Random) -> tuple[Page, np.ndarray]:
    """Shift the page against the cells, and perhaps zoom, mirror, recolour or compress it."""
    left, top = dice.randrange(8), dice.randrange(8)
    image, zoom = Image.fromarray(pixels[top:, left:]), 1.0
    if dice.random() < 0.2:
        zoom = dice.uniform(0.8, 1.6) if page.scale == 1 else dice.uniform(0.5, 1.3)
        image = image.resize((round(image.width * zoom), round(image.height * zoom)), Image.Resampling.BILINEAR)
    if mirrored := dice.random() < 0.5:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    if dice.random() < 0.4:
        image = Image.merge("RGB", dice.sample(image.split(), 3))
    pixels = np.asarray(image)
    if dice.random() < 0.2:
        pixels = ~pixels
    if dice.random() < 0.22:
        pixels = as_jpeg(pixels, dice.randint(70, 92))

    def moved(boxes):
        boxes = ((boxes - [left, top] * 2) * zoom).round().clip(0, image.size * 2)
        return boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [image.width, 0] * 2 if mirrored else boxes

    pictures = moved(page.pictures)
    large = (pictures[:, 2:] - pictures[:, :2]).min(axis=1) >= LEAST_SIDE
    ignore = np.vstack([moved(page.ignore), pictures[~large]])
    return replace(
        page, scale=page.scale * zoom, pictures=pictures[large], ignore=ignore, text=moved(page.text)
    ), pixels
