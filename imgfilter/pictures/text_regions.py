"""Where a screenshot may have text: wherever the order filter erases sharp strokes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imgfilter.model import Box, Pixels
from imgfilter.pictures.classic import to_grey
from imgfilter.pictures.order import order_filter

_CELL = 4  # pixels
_WINDOW = 25  # erases stems up to 12 pixels wide, which is a headline's
_CONTRAST = 20  # grey levels between a stroke and what the filter leaves in its place
_RULE_CELLS = 12  # a vertical stroke this long, with none beside it, is a border
_GAPS = 4, 16  # blank cells that part two regions: one above the other, and side by side
_MARGIN = 2  # cells
_STRIP = 512 * _CELL


def find_text(pixels: Pixels) -> list[Box]:
    """Regions that hold all the text and do not overlap. Blank space and smooth pictures are left out."""
    height, width = pixels.shape[:2]
    cells = np.concatenate([_stroke_cells(pixels[top : top + _STRIP]) for top in range(0, height, _STRIP)])
    regions = np.array([*_cut(_without_rules(cells), 0, 0)], np.int64).reshape(-1, 4)
    boxes = np.clip((regions + np.array([-1, -1, 1, 1]) * _MARGIN) * _CELL, 0, [width, height, width, height])
    return [(x0, y0, x1, y1) for x0, y0, x1, y1 in boxes.tolist()]


def _stroke_cells(pixels: Pixels) -> NDArray[np.bool_]:
    grey = to_grey(pixels)
    backdrop = order_filter(grey, _WINDOW, axis=1)
    strokes = np.maximum(grey, backdrop) - np.minimum(grey, backdrop) > _CONTRAST
    rows = np.logical_or.reduceat(strokes, range(0, len(grey), _CELL), axis=0)
    return np.logical_or.reduceat(rows, range(0, grey.shape[1], _CELL), axis=1)


def _without_rules(cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
    from scipy.ndimage import binary_opening

    beside = np.pad(cells, ((0, 0), (2, 2)))
    lone = cells & ~beside[:, :-4] & ~beside[:, 4:]
    return np.asarray(cells & ~binary_opening(lone, np.ones((_RULE_CELLS, 1))))


def _cut(cells: NDArray[np.bool_], left: int, top: int) -> Iterator[Box]:
    """Cut at blank rows, and at blank columns, until neither is left."""
    rows, columns = _stretches(cells.any(axis=1), _GAPS[0]), _stretches(cells.any(axis=0), _GAPS[1])
    if len(rows) > 1:
        for start, stop in rows:
            yield from _cut(cells[start:stop], left, top + start)
    elif len(columns) > 1:
        for start, stop in columns:
            yield from _cut(cells[:, start:stop], left + start, top)
    elif rows and rows[0][1] - rows[0][0] > 1:
        yield left + columns[0][0], top + rows[0][0], left + columns[0][1], top + rows[0][1]


def _stretches(filled: ArrayLike, gap: int) -> list[tuple[int, int]]:
    places = np.flatnonzero(filled)
    parts = np.split(places, np.flatnonzero(np.diff(places) > gap) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts if len(part)]
