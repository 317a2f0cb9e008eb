"""Grouping, overlap features and non-maximum suppression. Boxes are rows of (x0, y0, x1, y1), sorted by their tops."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, inlined

Boxes = NDArray[np.int64]
Floats = NDArray[np.float32]

OVERLAP_FEATURES = 8

_NEIGHBOURHOOD = 1000  # pixels below a box in which others are compared with it
_SAME_SLACK = 2  # pixels by which sizes and sides may differ and still count as the same


@inlined
def _area(boxes: Boxes, one: int, other: int) -> int:
    """Of the two boxes' intersection, which for a box and itself is its area."""
    width = min(boxes[one, 2], boxes[other, 2]) - max(boxes[one, 0], boxes[other, 0])
    height = min(boxes[one, 3], boxes[other, 3]) - max(boxes[one, 1], boxes[other, 1])
    return int(width * height) if width > 0 and height > 0 else 0


@bare_kernel
def group_alike(boxes: Boxes, slack: int, firsts: NDArray[np.int64]) -> None:
    """`firsts` starts as each box's own index, and becomes that of the first box with all sides within `slack`."""
    for k in range(boxes.shape[0]):
        j = k + 1
        while firsts[k] == k and j < boxes.shape[0] and boxes[j, 1] - boxes[k, 1] <= slack:
            is_alike = firsts[j] == j
            for side in range(4):
                is_alike &= abs(boxes[j, side] - boxes[k, side]) <= slack
            if is_alike:
                firsts[j] = k
            j += 1


@bare_kernel
def overlap_features(boxes: Boxes, merit: Floats, out: Floats) -> None:
    """Fill `out[box, feature]`, which starts as zeros, from the merit of the other boxes.

    The features are the best merit of those that nearly coincide with it, surround it, and lie in it; the merit of
    those in it by their area; the best and the total merit of separate ones of its size; and the total merit of
    those with its top and height, and with its left side and width.
    """
    for k in range(boxes.shape[0]):
        for j in range(k + 1, boxes.shape[0]):
            if boxes[j, 1] > boxes[k, 3] + _NEIGHBOURHOOD:
                break
            shared, aside, lower = _area(boxes, k, j), boxes[j, 0] - boxes[k, 0], boxes[j, 1] - boxes[k, 1]
            same_width = abs(boxes[j, 2] - boxes[k, 2] - aside) <= _SAME_SLACK
            same_height = abs(boxes[j, 3] - boxes[k, 3] - lower) <= _SAME_SLACK
            for turn in range(2 if shared or same_width or same_height else 0):
                own, other = (j, k) if turn else (k, j)
                mine, theirs, worth = shared / _area(boxes, own, own), shared / _area(boxes, other, other), merit[other]
                if mine > 0.3 or theirs > 0.3:
                    best = 0 if mine > 0.6 and theirs > 0.6 else 1 if mine > theirs else 2
                    out[own, 3] += worth * mine * (best == 2)
                else:
                    best, worth = 4, worth if same_width and same_height else np.float32(0)
                    out[own, 5] += worth
                    out[own, 6] += merit[other] * (same_height and lower <= _SAME_SLACK)
                    out[own, 7] += merit[other] * (same_width and abs(aside) <= _SAME_SLACK)
                if worth > out[own, best]:
                    out[own, best] = worth


@bare_kernel
def suppress_overlaps(boxes: Boxes, order: NDArray[np.int64], most_shared: float, taken: NDArray[np.bool_]) -> None:
    """Take the boxes in `order`, but none that shares more than this part of itself, or of one that is taken."""
    tallest = 0
    for turn in range(order.shape[0]):
        j = k = order[turn]
        while j and boxes[j - 1, 1] > boxes[k, 1] - tallest:
            j -= 1
        is_free = True
        while j < boxes.shape[0] and boxes[j, 1] < boxes[k, 3]:
            if taken[j] and _area(boxes, k, j) > most_shared * min(_area(boxes, k, k), _area(boxes, j, j)):
                is_free = False
            j += 1
        taken[k] = is_free
        tallest = max(tallest, is_free * (boxes[k, 3] - boxes[k, 1]))
