"""Boxes among each other. They come sorted by their tops, so that each meets only its neighbourhood."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import kernel
from imgfilter_kernels.maps import Boxes, Floats, area, shared_area

RIVAL_FACTS = 8

_NEIGHBOURHOOD = 1000
_TWIN_SLACK = 2


@kernel
def first_alike(boxes: Boxes, slack: int) -> NDArray[np.int64]:
    """For each box, the first one whose sides all lie within `slack` pixels of its own."""
    firsts = np.arange(len(boxes))
    for k in range(len(boxes)):
        for j in range(k + 1, len(boxes) if firsts[k] == k else 0):
            if boxes[j, 1] - boxes[k, 1] > slack:
                break
            apart = max(abs(boxes[j, 0] - boxes[k, 0]), abs(boxes[j, 2] - boxes[k, 2]), abs(boxes[j, 3] - boxes[k, 3]))
            if firsts[j] == j and apart <= slack:
                firsts[j] = k
    return firsts


@kernel
def compare_boxes(boxes: Boxes, merit: Floats, out: Floats) -> None:
    """Fill `out[box, fact]`, which starts as zeros, with the merit of a box's rivals and of its look-alikes.

    Rivals lie around it, inside it, or across it. Look-alikes have its size, its rows or its columns.
    """
    for k, box in enumerate(boxes):
        for j in range(k + 1, len(boxes)):
            other = boxes[j]
            if other[1] > box[3] + _NEIGHBOURHOOD:
                break
            shared = shared_area(box, other)
            wider, taller = other[2] - other[0] - box[2] + box[0], other[3] - other[1] - box[3] + box[1]
            for own, rival in ((k, j), (j, k)):
                facts, mine, theirs = out[own], shared / area(boxes[own]), shared / area(boxes[rival])
                if max(mine, theirs) > 0.3:
                    slot = 0 if min(mine, theirs) > 0.6 else 1 if mine > theirs else 2
                    facts[slot] = max(facts[slot], merit[rival])
                    facts[3] += merit[rival] * mine * (slot == 2)
                    continue
                same_width, same_height = abs(wider) <= _TWIN_SLACK, abs(taller) <= _TWIN_SLACK
                if same_width and same_height:
                    facts[4] = max(facts[4], merit[rival])
                    facts[5] += merit[rival]
                facts[6] += merit[rival] * (same_height and other[1] - box[1] <= _TWIN_SLACK)
                facts[7] += merit[rival] * (same_width and abs(other[0] - box[0]) <= _TWIN_SLACK)


@kernel
def choose_boxes(boxes: Boxes, order: NDArray[np.int64], most_shared: float) -> NDArray[np.bool_]:
    """Take the boxes in `order`, but none that shares more than this part of itself, or of one that is taken."""
    taken = np.zeros(len(boxes), np.bool_)
    tallest = 0
    for k in order:
        box, first = boxes[k], k
        while first and boxes[first - 1, 1] > box[1] - tallest:
            first -= 1
        free = True
        for j in range(first, len(boxes)):
            if boxes[j, 1] >= box[3]:
                break
            if taken[j] and shared_area(box, boxes[j]) > most_shared * min(area(box), area(boxes[j])):
                free = False
        taken[k] = free
        tallest = max(tallest, free * (box[3] - box[1]))
    return taken
