"""What a network's map of cells says about boxes. Boxes are rows of (x0, y0, x1, y1), in pixels."""

import math

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.cells import CELL, EDGE_MEASURES, MEASURES
from imgfilter_kernels.compiler import inlined, kernel
from imgfilter_kernels.lanes import Lanes, convert, full, load, store

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]
Boxes = NDArray[np.int64]
Box = Boxes | tuple[float, float, float, float]

# A map's channels. The first seven are log-odds: the cell is deep inside a picture, in a picture, on its left, top,
# right or bottom side, or text. Then come the logarithms of the distances to the four sides, in cells, and the
# binary logarithm of the page's scale.
CORE, PICTURE, SIDES, TEXT, REACH, SCALE = 0, 1, 2, 6, 7, 11
CHANNELS = 16

CORE_INSET = 0.9
"""How far inside a picture its core begins, in cells: enough to part pictures that touch."""

PROFILE = 48
"""The pixels across a side that its profile covers."""

_LOADED = 64  # a vector is fast only as a power of two

# A box is judged on at most this many cells each way.
_SAMPLES = 14


@inlined
def _chances(maps: Floats, row: int, column: int) -> Lanes:
    """A cell's log-odds, brought between 0 and 1. Outside the page, all are 0."""
    if not (0 <= row < maps.shape[0] and 0 <= column < maps.shape[1]):
        return full(0, np.float32, CHANNELS)
    return min(max(load(maps, (row * maps.shape[1] + column) * CHANNELS, CHANNELS) * 0.125 + 0.5, 0), 1)


@inlined
def _cells_of(start: int, end: int) -> tuple[int, int]:
    first = (start + CELL // 2) // CELL
    last = (end + CELL // 2) // CELL
    return (first, last) if first < last else (start // CELL, start // CELL + 1)


@inlined
def _line(maps: Floats, upright: bool, place: int, start: int, end: int) -> Lanes:
    """The mean chances along a column or a row of cells."""
    count = min(end - start, 2 * _SAMPLES)
    total, step = full(0, np.float32, CHANNELS), (end - start) / count
    for k in range(count):
        along = start + int((k + 0.5) * step)
        total += _chances(maps, along, place) if upright else _chances(maps, place, along)
    return total * (1 / count)


@inlined
def _vote(maps: Floats, row: int, column: int) -> tuple[float, float, float, float]:
    cell, x, y = maps[row, column], (column + 0.5) * CELL, (row + 0.5) * CELL
    return (
        x - CELL * math.exp(min(cell[REACH], np.float32(6))),
        y - CELL * math.exp(min(cell[REACH + 1], np.float32(6))),
        x + CELL * math.exp(min(cell[REACH + 2], np.float32(6))),
        y + CELL * math.exp(min(cell[REACH + 3], np.float32(6))),
    )


@inlined
def area(box: Box) -> float:
    return float((box[2] - box[0]) * (box[3] - box[1]))


@inlined
def shared_area(one: Box, other: Box) -> float:
    width, height = min(one[2], other[2]) - max(one[0], other[0]), min(one[3], other[3]) - max(one[1], other[1])
    return float(max(width, 0) * max(height, 0))


@inlined
def _likeness(one: Box, other: Box) -> float:
    shared = shared_area(one, other)
    return shared / (area(one) + area(other) - shared)


@kernel
def voted_boxes(maps: Floats, least_odds: float, agreement: float) -> Boxes:
    """The boxes that cells of a core agree on. Each side is set mostly by the cells near it."""
    rows, columns, _ = maps.shape
    means = np.zeros(((rows // 2 + 1) * (columns // 2 + 1), 4))
    weights, votes = np.zeros_like(means), np.zeros(len(means), np.int64)
    count = oldest = recent = 0
    for row in range(0, rows, 2):
        while oldest < count and means[oldest, 3] < row * CELL:
            oldest += 1
        for column in range(0, columns, 2):
            if maps[row, column, CORE] < least_odds:
                continue
            vote = _vote(maps, row, column)
            if recent >= count or _likeness(vote, means[recent]) < agreement:
                recent = oldest
                while recent < count and _likeness(vote, means[recent]) < agreement:
                    recent += 1
                count = max(count, recent + 1)
            votes[recent] += 1
            for side in range(4):
                weight = 1 / (abs(vote[side] - ((row if side % 2 else column) + 0.5) * CELL) + 2 * CELL) ** 2
                weights[recent, side] += weight
                means[recent, side] += (vote[side] - means[recent, side]) * weight / weights[recent, side]
    boxes, kept = np.empty((count, 4), np.int64), 0
    for k in range(count):
        if votes[k] >= max(2, 0.04 * area(means[k]) / (2 * CELL) ** 2):
            for side in range(4):
                boxes[kept, side] = round(means[k, side])
            kept += 1
    return boxes[:kept]


@kernel
def picture_shares(maps: Floats, boxes: Boxes, out: Floats) -> None:
    """The mean chance of a picture over each box."""
    spare = np.empty(CHANNELS, np.float32)
    for k, box in enumerate(boxes):
        (left, right), (top, bottom) = _cells_of(box[0], box[2]), _cells_of(box[1], box[3])
        total = full(0, np.float32, CHANNELS)
        for sixth in (1, 3, 5):
            total += _line(maps, False, top + (bottom - top) * sixth // 6, left, right)
        store(spare, 0, total)
        out[k] = spare[PICTURE] / 3


@kernel
def side_profiles(maps: Floats, upright: Bytes, level: Bytes, size: tuple[int, int], boxes: Boxes, out: Floats) -> None:
    """Fill `out[box, side, place, channel]` with what lies across each side, from the outside in."""
    marks, lines = (
        np.empty((2 * EDGE_MEASURES, _LOADED), np.float32),
        np.empty((PROFILE // CELL + 3, CHANNELS), np.float32),
    )
    for k, box in enumerate(boxes):
        for side in range(4):
            axis, inward = side % 2, 1 if side < 2 else -1
            edges, extent = level if axis else upright, size[axis]
            start, end = _cells_of(box[1 - axis], box[3 - axis])
            first = box[side] - PROFILE // 2 + (inward < 0)
            loaded = max(0, min(first, edges.shape[2] - _LOADED))
            for mark in range(EDGE_MEASURES):
                total, peak = full(0, np.uint32, _LOADED), full(0, np.uint8, _LOADED)
                for along in range(start, end):
                    counts = load(edges, (along * EDGE_MEASURES + mark) * edges.shape[2] + loaded, _LOADED)
                    total, peak = total + convert(counts, np.uint32), max(peak, counts)
                unit = 1 / (120 if mark == 2 else CELL)
                store(marks, mark * _LOADED, convert(total, np.float32) * (unit / (end - start)))
                store(marks, (EDGE_MEASURES + mark) * _LOADED, min(convert(peak, np.float32) * 0.25, 1))
            first_cell = first // CELL - 1
            for cell in range(len(lines)):
                store(lines, cell * CHANNELS, _line(maps, axis == 0, first_cell + cell, start, end))
            length = math.log(end - start) / 4
            for step in range(PROFILE):
                place = box[side] + inward * (step - PROFILE // 2)
                row = out[k, side, step]
                row[:] = 0
                if 0 <= place < extent:
                    at = place - loaded
                    row[0], row[1], row[2] = marks[0, at], marks[1, at], marks[2, at]
                    row[3], row[4] = marks[3 + (inward < 0), at], marks[4 - (inward < 0), at]
                    row[5], row[6] = marks[EDGE_MEASURES, at], marks[EDGE_MEASURES + 1, at]
                inner = place - (inward < 0)  # the pixel just inside a side at this place
                if 0 <= inner < extent and 0 <= inner - loaded < _LOADED:
                    row[7], row[8] = marks[5, inner - loaded], marks[EDGE_MEASURES + 5, inner - loaded]
                row[9] = not 0 <= inner < extent
                cell, rest = divmod(place - CELL // 2 - first_cell * CELL, CELL)
                for slot, channel in enumerate((CORE, PICTURE, TEXT, SIDES + side)):
                    before, after = lines[cell, channel], lines[cell + 1, channel]
                    row[10 + slot] = before + (after - before) * rest / CELL
                row[14], row[15] = 2 * step / PROFILE - 1, length


INSIDE_FACTS = REACH + MEASURES + 7
SIDE_FACTS = 8


@kernel
def describe_boxes(maps: Floats, cells: Bytes, boxes: Boxes, inside: Floats, sides: Floats) -> None:
    """Fill `inside[box, fact]` and `sides[box, side, fact]`, which start as zeros."""
    spare = np.empty(CHANNELS, np.float32)
    for k, box in enumerate(boxes):
        (left, right), (top, bottom) = _cells_of(box[0], box[2]), _cells_of(box[1], box[3])
        across, down = min(right - left, _SAMPLES), min(bottom - top, _SAMPLES)
        chances, measures = full(0, np.float32, CHANNELS), full(0, np.float32, MEASURES)
        facts, share, voters = inside[k], 1 / (across * down), 0
        for i in range(down):
            row = top + (2 * i + 1) * (bottom - top) // (2 * down)
            for j in range(across):
                column = left + (2 * j + 1) * (right - left) // (2 * across)
                chances += _chances(maps, row, column)
                measures += convert(load(cells, (row * cells.shape[1] + column) * MEASURES, MEASURES), np.float32)
                if i % 2 and j % 2:
                    vote = _vote(maps, row, column)
                    voters += 1
                    facts[-1] += _likeness(vote, box)
                    for side in range(4):
                        beyond = (vote[side] - box[side]) / (box[2 + side % 2] - box[side % 2])
                        sides[k, side, 0] += min(beyond if side > 1 else -beyond, 1)
        store(facts, 0, chances * share)
        store(facts, REACH, measures * share)
        facts[-1] /= max(voters, 1)

        for side in range(4):
            upright, outward = side % 2 == 0, 1 if side > 1 else -1
            start, end = (top, bottom) if upright else (left, right)
            last = (left, top, right - 1, bottom - 1)[side]
            told = sides[k, side]
            told[0] /= max(voters, 1)
            store(spare, 0, _line(maps, upright, last, start, end))
            told[1], told[2] = spare[PICTURE], spare[SIDES + side]
            store(spare, 0, _line(maps, upright, last + outward, start, end))
            told[2], told[3] = max(told[2], spare[SIDES + side]), spare[PICTURE]
            store(spare, 0, _line(maps, upright, last + 2 * outward, start, end))
            told[4], told[5] = spare[CORE], spare[TEXT]
            store(spare, 0, _line(maps, upright, last + 5 * outward, start, end))
            told[6] = spare[PICTURE]
            store(spare, 0, _line(maps, upright, last - outward, start, end))
            told[7] = spare[TEXT]

        # Seams: a line through the box that is no core, no picture, or a side of something else.
        for axis in range(2):
            start, end, first, last = (top, bottom, left, right) if axis == 0 else (left, right, top, bottom)
            for place in range(first + 2, last - 2):
                store(spare, 0, _line(maps, axis == 0, place, start, end))
                seams = (
                    1 - spare[CORE],
                    1 - spare[PICTURE],
                    np.float64(max(spare[SIDES + axis], spare[SIDES + axis + 2])),
                )
                for slot, seam in enumerate(seams):
                    at = REACH + MEASURES + 3 * axis + slot
                    facts[at] = max(facts[at], seam)
