"""One pass over a page's pixels, after which the detector needs them no more."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imgfilter.model import Pixels
from imgfilter.pictures.order import value_and_range
from imgfilter_kernels.cells import CELL, EDGE_MEASURES, LANES, MEASURES, halve, measure_cells

Bytes = NDArray[np.uint8]
Separator = Callable[[Bytes, tuple[int, int]], tuple[Bytes, Bytes]]

# On the halved page, so it erases strokes up to four pixels thick.
_WINDOW = 5, 5
_BACKDROP_SAMPLES = 2000


@dataclass(frozen=True)
class Survey:
    """`value` and `ranges` are the order filter's outputs at half size; see `measure_cells` for the rest."""

    width: int
    height: int
    backdrop: Bytes
    value: Bytes
    ranges: Bytes
    cells: Bytes
    upright: Bytes
    level: Bytes


def survey_page(pixels: Pixels, separate: Separator = value_and_range) -> Survey:
    """`separate` lets a benchmark put another filter in the order filter's place."""
    pixels = np.ascontiguousarray(pixels).view()
    pixels.flags.writeable = False  # numba would compile once for each kind
    height, width = pixels.shape[:2]
    rows, columns, padded = -(-height // CELL), -(-width // CELL), -(-width // LANES) * LANES
    grey = np.empty((rows * CELL // 2, padded // 2), np.uint8)
    halve(pixels, grey)
    value, ranges = separate(grey, _WINDOW)
    backdrop = _commonest_colour(pixels)
    cells = np.empty((rows, columns, MEASURES), np.uint8)
    upright = np.empty((rows, EDGE_MEASURES, padded), np.uint8)
    level = np.empty((padded // CELL, EDGE_MEASURES, max(rows * CELL, LANES)), np.uint8)
    measure_cells(pixels, value, ranges, backdrop, cells, upright, level)
    return Survey(width, height, backdrop, value, ranges, cells, upright, level)


def _commonest_colour(pixels: Pixels) -> Bytes:
    step = 1 + int((pixels.size / 3 / _BACKDROP_SAMPLES) ** 0.5)
    sample = pixels[::step, ::step].reshape(-1, 3)
    _, first, counts = np.unique(sample @ np.array([65536, 256, 1]), return_index=True, return_counts=True)
    return np.array(sample[first[counts.argmax()]])
