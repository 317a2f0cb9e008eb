"""Pixels to pictures, by the method that the options choose."""

from dataclasses import dataclass
from typing import Any

from imgfilter.images import ImageLike, load_pixels
from imgfilter.model import Pixels
from imgfilter.options import Options
from imgfilter.pictures.classic import check_threshold, find_classic
from imgfilter.pictures.drawing import draw_boxes
from imgfilter.pictures.order import check_window
from imgfilter.record import Picture, PixelsFile


@dataclass(frozen=True)
class Detection:
    """The pictures in reading order and, under `debug`, an image of each stage."""

    pictures: list[Picture]
    stages: dict[str, Pixels]


def find_pictures(image: ImageLike, **settings: Any) -> list[Picture]:
    """Find the pictures in a screenshot, from its pixels alone, top to bottom.

    Args:
        image: a path, a PIL image, or a grey, RGB or RGBA array.
        settings: `min_size`, `scale`, `method`, and the classic method's `size`, `iterations` and `threshold`; see
            `Options`. Without `scale`, it is guessed.
    """
    options = Options().changed(**settings)
    check_options(options)
    return detect(load_pixels(image), options).pictures


def check_options(options: Options) -> None:
    check_window(options.size, options.iterations)
    check_threshold(options.threshold)


def detect(pixels: Pixels, options: Options, scale: float | None = None) -> Detection:
    """`scale` is the number of image pixels in a CSS pixel, where it is known. Failing that, the option may say."""
    scale = scale or options.scale
    if options.method == "classic":
        found, stages = find_classic(pixels, options, options.min_size * (scale or 1))
    else:
        from imgfilter.pictures.detector import find_trained

        found, stages = find_trained(pixels, options.min_size, scale, options.debug)
    found.sort(key=lambda pair: (pair[0][1], pair[0][0]))
    pictures = [
        # A copy, so that a kept picture does not keep its whole page in memory.
        Picture(box=(x0, y0, x1, y1), score=round(score, 3), crop=PixelsFile(pixels[y0:y1, x0:x1].copy()))
        for (x0, y0, x1, y1), score in found
    ]
    if not options.debug:
        return Detection(pictures, {})
    shown = {name: load_pixels(stage) for name, stage in stages.items()}
    return Detection(pictures, {**shown, "boxes": draw_boxes(pixels, [box for box, _ in found])})
