"""Photographs that touch, parted along the straight seams between them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from imgfilter.model import Box
from imgfilter.pictures.features import Bytes
from imgfilter_kernels.cells import CELL, EDGE_MEASURES, SHARP

# Along a seam, this share of the cells have a sharper step than the usual line of the box has: by so many times, and
# by so many levels over a cell's pixels.
_SEAM_SHARE, _SHARP_TIMES, _SHARP_LEVELS = 0.7, 2, 32
_LEAST_PIECE = 48  # pixels
_MOST_CUTS = 4  # in turn across and down


def pieces_of(edges: Bytes, box: Box, cuts_left: int = _MOST_CUTS) -> Iterator[Box]:
    """Cut the box along each seam that runs through all of it, and then its pieces. `edges` is of `PixelFeatures`."""
    for axis in (0, 1) if cuts_left else ():
        if seams := _seams(edges, box, axis):
            for start, end in pairwise([box[axis], *seams, box[axis + 2]]):
                piece = (box[0], start, box[2], end) if axis else (start, box[1], end, box[3])
                yield from pieces_of(edges, piece, cuts_left - 1)
            return
    yield box


def _seams(edges: Bytes, box: Box, axis: int) -> list[int]:
    """The columns, or for axis 1 the rows, that start a new piece."""
    if box[axis + 2] - box[axis] < 2 * _LEAST_PIECE or box[3 - axis] - box[1 - axis] < _LEAST_PIECE:
        return []
    x0, y0, x1, y1 = (side // CELL for side in box)
    sharpness = edges[y0:y1, axis * EDGE_MEASURES + SHARP, x0 * CELL : x1 * CELL]
    is_sharp = sharpness >= min(round(_SHARP_TIMES * sharpness[::3, ::3].mean()) + _SHARP_LEVELS, 200)
    counts = np.einsum("rcl->rl" if axis else "rcl->cl", is_sharp.reshape(y1 - y0, -1, CELL), dtype=np.int32)
    places = np.flatnonzero(counts >= _SEAM_SHARE * (x1 - x0 if axis else y1 - y0)) + (y0 if axis else x0) * CELL
    found = [box[axis]]
    for place in places.tolist():
        if found[-1] + _LEAST_PIECE <= place <= box[axis + 2] - _LEAST_PIECE:
            found.append(place)
    return found[1:]
