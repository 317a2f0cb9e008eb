"""The published method as it stands: filter, threshold, and take the black regions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter.errors import ArgumentError
from imgfilter.model import Box, Pixels
from imgfilter.options import Options
from imgfilter.pictures.order import order_filter

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_STRIP_ROWS = 64

Found = list[tuple[Box, float]]
"""Boxes with their scores."""

Stages = dict[str, NDArray[np.uint8]]


def to_grey(image: NDArray[Any]) -> NDArray[Any]:
    """The brightness of a grey or RGB image, in its own dtype."""
    if image.ndim == 2 or image.shape[2] == 1:
        return image.reshape(image.shape[:2])
    grey = np.empty(image.shape[:2], image.dtype)
    for top in range(0, len(image), _STRIP_ROWS):
        grey[top : top + _STRIP_ROWS] = image[top : top + _STRIP_ROWS] @ _LUMA + 0.5 * (image.dtype.kind == "u")
    return grey


def check_threshold(threshold: str | float, white: float = 255) -> float | None:
    """A threshold as a level, or None for Otsu's."""
    if str(threshold).strip().lower() == "otsu":
        return None
    try:
        if 0 <= float(threshold) <= white:
            return float(threshold)
    except (TypeError, ValueError):
        pass
    raise ArgumentError(f"threshold must be a level from 0 to {white:g}, or 'otsu', not {threshold!r}")


def binarize(grey: NDArray[Any], threshold: str | float) -> NDArray[np.uint8]:
    """White above the threshold, which is a level or "otsu"; black elsewhere."""
    level = check_threshold(threshold, np.iinfo(grey.dtype).max if grey.dtype.kind == "u" else np.inf)
    if level is None:
        from skimage.filters import threshold_otsu

        # One level has no two classes: such a page is blank.
        level = threshold_otsu(grey) if grey.min() < grey.max() else -1
    return (grey > level).view(np.uint8) * np.uint8(255)


def find_classic(pixels: Pixels, options: Options, least_side: float) -> tuple[Found, Stages]:
    """Filter along the rows and then the columns. A region's score is the share of its box that is black."""
    from imgfilter_kernels.regions import region_boxes

    filtered = to_grey(pixels)
    for _ in range(options.iterations):
        filtered = order_filter(order_filter(filtered, options.size, axis=1), options.size, axis=0)
    binary = binarize(filtered, options.threshold)
    regions = region_boxes(binary == 0)
    regions = regions[(regions[:, 2:4] - regions[:, :2]).min(axis=1) >= least_side]
    found = [((x0, y0, x1, y1), area / ((x1 - x0) * (y1 - y0))) for x0, y0, x1, y1, area in regions.tolist()]
    return found, {"filtered": filtered, "binary": binary}
