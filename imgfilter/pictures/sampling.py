"""Reading the network's map over rectangles of cells, which are rows of (x0, y0, x1, y1) like boxes."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.cells import CELL
from imgfilter_kernels.convolution import MAP_LIMIT, MAP_UNIT
from imgfilter_kernels.maps import CHANNELS, REACH, Boxes, Floats, Maps, clipped_means

OUTWARD = np.array([-1, -1, 1, 1])
"""The direction in which each of a box's sides faces."""

_CERTAIN = 4 * MAP_UNIT  # the log-odds from which a chance counts as 1
_MOST_REACH = 6 * MAP_UNIT
_IS_ACROSS = np.array([[True, False, True, False], [False, True, False, True]] * 2)[:, None]


def cells_of(boxes: Boxes) -> Boxes:
    """The rectangle nearest to each box, of at least one cell."""
    cells = (boxes + CELL // 2) // CELL
    starts = np.where(cells[:, :2] < cells[:, 2:], cells[:, :2], boxes[:, :2] // CELL)
    return np.hstack([starts, np.maximum(cells[:, 2:], starts + 1)])


def side_lines(rectangles: Boxes, places: NDArray[np.int64]) -> Boxes:
    """Lines of cells as long as the rectangles' sides. `places[rectangle, side, line]` is each one's column or row."""
    return np.where(_IS_ACROSS, places[..., None] + (OUTWARD > 0), rectangles[:, None, None])


def mean_chances(maps: Maps, rectangles: Boxes) -> Floats:
    """Each channel's mean, with log-odds brought linearly between 0 and 1. Outside the page, all are 0."""
    return _means(maps, 0, -_CERTAIN, _CERTAIN, rectangles) / np.float32(2 * _CERTAIN) + np.float32(0.5)


def mean_measures(cells: Maps, rectangles: Boxes) -> Floats:
    """Each measure's mean, from 0 to 63. `cells` has a margin."""
    halves = [_means(cells, first, 0, MAP_LIMIT, rectangles + 1) for first in range(0, cells.shape[2], CHANNELS)]
    return np.concatenate(halves, axis=-1)


def votes_at(maps: Maps, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> tuple[Floats, Floats]:
    """The box that each cell takes itself to be in, and the distances to its sides, in pixels."""
    logarithms = maps.reshape(-1, CHANNELS).take(rows * maps.shape[1] + columns, axis=0)[..., REACH : REACH + 4]
    distances = CELL * np.exp(np.minimum(logarithms, _MOST_REACH) / np.float32(MAP_UNIT))
    votes = distances * OUTWARD.astype(np.float32)
    for side in range(4):
        votes[..., side] += (rows if side % 2 else columns).astype(np.float32) * CELL + CELL / 2
    return votes, distances


def _means(maps: Maps, first_channel: int, least: int, most: int, rectangles: Boxes) -> Floats:
    out = np.empty((*rectangles.shape[:-1], CHANNELS), np.float32)
    flat = np.ascontiguousarray(rectangles).reshape(-1, 4)
    clipped_means(maps, first_channel, least, most, flat, out.reshape(-1, CHANNELS))
    return out
