"""What the detector measures in a page's pixels, after which it needs them no more."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imgfilter.model import Pixels
from imgfilter.pictures.order import value_and_range
from imgfilter_kernels.cells import (
    CELL,
    EDGE_MEASURES,
    MEASURES,
    PLANES,
    RING_ROWS,
    SCRATCH_BYTES,
    halve,
    measure_cells,
)
from imgfilter_kernels.lanes import LANES, aligned_empty

Bytes = NDArray[np.uint8]

_WINDOW = 5, 5  # on the halved page, so it erases strokes up to four pixels thick
_BACKDROP_SAMPLES = 2000


@dataclass(frozen=True)
class PixelFeatures:
    """`backdrop` is the commonest colour, and `value` and `ranges` are the order filter's outputs.

    Those have half the page's width and a quarter of its height. `cells`, which has a margin of zeros, and `edges`
    are as `measure_cells` describes them.
    """

    width: int
    height: int
    backdrop: Bytes
    value: Bytes
    ranges: Bytes
    cells: NDArray[np.int8]
    edges: Bytes


def measure_pixels(pixels: Pixels) -> PixelFeatures:
    pixels = np.ascontiguousarray(pixels).view()
    pixels.flags.writeable = False  # numba would compile once for each kind
    height, width = pixels.shape[:2]
    rows, columns, padded = -(-height // CELL), -(-width // CELL), -(-width // LANES) * LANES
    grey, scratch = np.empty((rows * CELL // 2, padded // 2), np.uint8), aligned_empty((SCRATCH_BYTES,), np.uint8)
    halve(pixels, grey, scratch)
    value, ranges = value_and_range(grey, _WINDOW, row_step=2)
    backdrop, cells = _commonest_colour(pixels), empty_map(rows, columns, MEASURES)
    edges = aligned_empty((rows, 2 * EDGE_MEASURES, padded), np.uint8)
    ring = aligned_empty((RING_ROWS, PLANES, padded + 2 * LANES), np.uint8)
    ring[:] = 0
    measure_cells(pixels, value, ranges, backdrop, cells, edges, ring, scratch)
    return PixelFeatures(width, height, backdrop, value, ranges, cells, edges)


def empty_map(rows: int, columns: int, channels: int) -> NDArray[np.int8]:
    """With a margin of zeros around it, one cell wide."""
    out = np.empty((rows + 2, columns + 2, channels), np.int8)
    out[:: rows + 1] = out[:, :: columns + 1] = 0
    return out


def _commonest_colour(pixels: Pixels) -> Bytes:
    step = 1 + int((pixels.size / 3 / _BACKDROP_SAMPLES) ** 0.5)
    codes = np.sort(pixels[::step, ::step].reshape(-1, 3) @ np.array([65536, 256, 1], np.int32))
    starts = np.flatnonzero(np.diff(codes, prepend=-1, append=-1))
    return np.frombuffer(bytearray(int(codes[starts[np.diff(starts).argmax()]]).to_bytes(3)), np.uint8)
