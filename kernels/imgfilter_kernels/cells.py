"""Measures of each 8 x 8 cell of an image, and of the straight edges that run through it."""

from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import inlined, kernel
from imgfilter_kernels.lanes import Lanes, aligned, convert, every, full, load, repeat, root, store, transpose

Bytes = NDArray[np.uint8]

CELL = 8
LANES = CELL * CELL
MEASURES = 32
EDGE_MEASURES = 6

# The rows around a strip of cells are kept as planes, in a ring.
_RED, _GREEN, _BLUE, _GREY, _ACROSS, _DOWN, _PLANES = range(7)
_RING = 16

# Small counts and steps tell the most, so all measures but the last few, which are levels, are stored as roots.
_LEVELS = 6
_ALL_MEASURES = MEASURES * CELL


@inlined
def _distance(one: Lanes, other: Any) -> Lanes:
    return max(one, other) - min(one, other)


@inlined
def _excess(one: Lanes, other: Any) -> Lanes:
    return one - min(one, other)


@inlined
def _count(mask: Lanes) -> Lanes:
    return convert(mask, np.uint8)


@inlined
def _zeros() -> Lanes:
    return full(0, np.uint8, LANES)


@inlined
def _wide(lanes: Lanes) -> Lanes:
    return convert(lanes, np.uint16)


@inlined
def _brightness(red: Lanes, green: Lanes, blue: Lanes) -> Lanes:
    return convert((_wide(red) + _wide(green) * 2 + _wide(blue)) >> 2, np.uint8)


@inlined
def _per_cell(lanes: Lanes, join: Any) -> Lanes:
    twos = join(every(lanes, 2, 0), every(lanes, 2, 1))
    fours = join(every(twos, 2, 0), every(twos, 2, 1))
    return join(every(fours, 2, 0), every(fours, 2, 1))


@inlined
def _mean(sums: Lanes) -> Lanes:
    return convert(_per_cell(sums, add) >> 6, np.uint8)


@inlined
def _place(ring: Bytes, plane: int, y: int, x: int) -> int:
    return int(((y & _RING - 1) * _PLANES + plane) * ring.shape[2] + LANES + x)


@inlined
def _at(ring: Bytes, plane: int, y: int, x: int) -> Lanes:
    return load(ring, _place(ring, plane, y, x), LANES)


@inlined
def _colours(pixels: Bytes, y: int, x: int, spare: Bytes) -> tuple[Lanes, Lanes, Lanes]:
    """The last row and column repeat past the border."""
    height, width, _ = pixels.shape
    y = min(y, height - 1)
    if x + LANES <= width:
        mixed = load(pixels, (y * width + x) * 3, 192)
    else:
        for lane in range(LANES):
            for channel in range(3):
                spare[3 * lane + channel] = pixels[y, min(x + lane, width - 1), channel]
        mixed = load(spare, 0, 192)
    return every(mixed, 3, 0), every(mixed, 3, 1), every(mixed, 3, 2)


@kernel
def halve(pixels: Bytes, grey: Bytes) -> None:
    """The brightness of every second pixel of every second row. `grey` is a multiple of 32 wide."""
    spare = np.empty(3 * LANES, np.uint8)
    for y in range(len(grey)):
        for x in range(0, grey.shape[1], LANES // 2):
            red, green, blue = _colours(pixels, 2 * y, 2 * x, spare)
            store(grey, y * grey.shape[1] + x, every(_brightness(red, green, blue), 2, 0))


@inlined
def _enter_row(pixels: Bytes, y: int, ring: Bytes, spare: Bytes) -> None:
    """Split a row into planes. A step is the largest change of a channel from the pixel before, or above."""
    for x in range(0, pixels.shape[1], LANES):
        red, green, blue = _colours(pixels, y, x, spare)
        store(ring, _place(ring, _RED, y, x), red)
        store(ring, _place(ring, _GREEN, y, x), green)
        store(ring, _place(ring, _BLUE, y, x), blue)
        store(ring, _place(ring, _GREY, y, x), _brightness(red, green, blue))
    for x in range(0, pixels.shape[1], LANES):
        across = down = _zeros()
        for plane in range(3):
            here = _at(ring, plane, y, x)
            across = max(across, _distance(here, _at(ring, plane, y, x - 1)))
            down = max(down, _distance(here, _at(ring, plane, max(y - 1, 0), x)))
        store(ring, _place(ring, _ACROSS, y, x), across)
        store(ring, _place(ring, _DOWN, y, x), down)
    ring[y % _RING, _ACROSS, LANES] = 0


@inlined
def _edge(ring: Bytes, y: int, x: int, dy: int, dx: int) -> tuple[Lanes, ...]:
    """The marks of an edge between these pixels and those (dy, dx) before them. Eight of each add up within a byte.

    They are: a faint step, a strong step, a step that stands out, flat ground before it, flat ground after it,
    and any change along the line.
    """
    over, along = (_ACROSS, _DOWN) if dx else (_DOWN, _ACROSS)
    step, before, after = _at(ring, over, y, x), _at(ring, over, y - dy, x - dx), _at(ring, over, y + dy, x + dx)
    faint, beside = step > 2, _at(ring, along, y, x)
    return (
        _count(faint),
        _count(step > 20),
        min(_excess(step, max(before, after)), 31),
        _count(faint & (max(before, _at(ring, along, y - dy, x - dx)) < 2)),
        _count(faint & (max(after, beside) < 2)),
        _count(beside > 2),
    )


@inlined
def _measure_edges(ring: Bytes, top: int, x: int, upright: Bytes, level: Bytes, spare: Bytes, out: Bytes) -> None:
    """Eight measures: the best upright and the best level line in the cell, by four marks each."""
    faint = strong = sharp = opens = closes = busy = _zeros()
    straight = full(255, np.uint8, LANES)
    for y in range(top, top + CELL):
        marks = _edge(ring, y, x, 0, 1)
        faint, strong, sharp = faint + marks[0], strong + marks[1], sharp + marks[2]
        opens, closes, busy = opens + marks[3], closes + marks[4], busy + marks[5]
        straight = min(straight, _at(ring, _ACROSS, y, x))
    for mark, sums in enumerate((faint, strong, sharp, opens, closes, busy)):
        store(upright, (top // CELL * EDGE_MEASURES + mark) * upright.shape[2] + x, sums)
    for k, lines in enumerate((straight, sharp, opens, closes)):
        store(out, k * CELL, _per_cell(lines, max))

    for y in range(CELL):
        for mark, lanes in enumerate(_edge(ring, top + y, x, 1, 0)):
            store(spare, mark * LANES + y * CELL, _per_cell(lanes, add))
        store(spare, EDGE_MEASURES * LANES + y * CELL, _per_cell(_at(ring, _DOWN, top + y, x), min))
    for mark in range(EDGE_MEASURES + 1):
        store(spare, mark * LANES, transpose(load(spare, mark * LANES, LANES), CELL))
    for lane in range(CELL):
        for mark in range(EDGE_MEASURES):
            place = ((x // CELL + lane) * EDGE_MEASURES + mark) * level.shape[2] + top
            store(level, place, load(spare, mark * LANES + lane * CELL, CELL))
    for k, mark in enumerate((EDGE_MEASURES, 2, 3, 4)):
        store(out, (4 + k) * CELL, _per_cell(load(spare, mark * LANES, LANES), max))


@inlined
def _measure_steps(ring: Bytes, top: int, x: int, out: Bytes) -> None:
    """Seven measures: how many pixels step by more than each of five amounts, both ways at once, and sideways."""
    some = faint = clear = strong = stark = both = sideways = _zeros()
    for y in range(top, top + CELL):
        across, down = _at(ring, _ACROSS, y, x), _at(ring, _DOWN, y, x)
        step = max(across, down)
        some, faint, clear = some + _count(step > 0), faint + _count(step > 2), clear + _count(step > 8)
        strong, stark = strong + _count(step > 24), stark + _count(step > 72)
        both, sideways = both + _count(min(across, down) > 0), sideways + _count(across > 8)
    for k, counts in enumerate((some, faint, clear, strong, stark, both, sideways)):
        store(out, (8 + k) * CELL, _per_cell(counts, add) * 3)


@inlined
def _measure_filtered(ring: Bytes, top: int, x: int, value: Bytes, ranges: Bytes, out: Bytes) -> None:
    """Seven measures of the order filter: what it erased, what it left, and where it found texture."""
    erased = kept = textured = grain = roughest = lightest = _zeros()
    darkest = full(255, np.uint8, LANES)
    sums = _wide(_zeros())
    for y in range(top, top + CELL):
        place = y // 2 * value.shape[1] + x // 2
        ground, spread = repeat(load(value, place, 32), 2), repeat(load(ranges, place, 32), 2)
        residue = _distance(_at(ring, _GREY, y, x), ground)
        erased, kept = erased + _count(residue > 24), kept + _count(residue < 2)
        textured, grain, roughest = textured + _count(spread > 0), grain + min(spread, 3), max(roughest, spread)
        darkest, lightest, sums = min(darkest, ground), max(lightest, ground), sums + _wide(ground)
    store(out, 15 * CELL, _per_cell(erased, add) * 3)
    store(out, 16 * CELL, full(192, np.uint8, CELL) - _per_cell(kept, add) * 3)
    store(out, 17 * CELL, _per_cell(textured, add) * 3)
    store(out, 18 * CELL, _per_cell(grain, add))
    store(out, 19 * CELL, _per_cell(roughest, max))
    store(out, 20 * CELL, _per_cell(lightest, max) - _per_cell(darkest, min))
    store(out, 26 * CELL, _mean(sums))


@inlined
def _measure_colours(ring: Bytes, top: int, x: int, backdrop: Bytes, out: Bytes) -> None:
    """Ten measures: the mean colour, how tone and hue vary, and how far they lie from the page's backdrop."""
    reds = greens = blues = _wide(_zeros())
    foreign = lightest = most_vivid = warmest = _zeros()
    darkest = least_vivid = coldest = nearest = full(255, np.uint8, LANES)
    for y in range(top, top + CELL):
        red, green, blue = _at(ring, _RED, y, x), _at(ring, _GREEN, y, x), _at(ring, _BLUE, y, x)
        reds, greens, blues = reds + _wide(red), greens + _wide(green), blues + _wide(blue)
        apart = max(max(_distance(red, backdrop[0]), _distance(green, backdrop[1])), _distance(blue, backdrop[2]))
        foreign, nearest = foreign + _count(apart > 3), min(nearest, apart)
        grey, vivid = _at(ring, _GREY, y, x), max(max(red, green), blue) - min(min(red, green), blue)
        warmth = (red >> 1) + 128 - (blue >> 1)
        darkest, lightest = min(darkest, grey), max(lightest, grey)
        least_vivid, most_vivid = min(least_vivid, vivid), max(most_vivid, vivid)
        coldest, warmest = min(coldest, warmth), max(warmest, warmth)
    store(out, 21 * CELL, _per_cell(foreign, add) * 3)
    store(out, 22 * CELL, _per_cell(nearest, min))
    store(out, 23 * CELL, _per_cell(most_vivid, max))
    store(out, 24 * CELL, _per_cell(most_vivid, max) - _per_cell(least_vivid, min))
    store(out, 25 * CELL, _per_cell(warmest, max) - _per_cell(coldest, min))
    store(out, 27 * CELL, _mean(reds))
    store(out, 28 * CELL, _mean(greens))
    store(out, 29 * CELL, _mean(blues))
    # Never zero, which marks the space around the page.
    store(out, 30 * CELL, full(255, np.uint8, CELL) - (_per_cell(darkest, min) >> 1))
    store(out, 31 * CELL, _per_cell(lightest, max))


@kernel
def measure_cells(
    pixels: Bytes, value: Bytes, ranges: Bytes, backdrop: Bytes, cells: Bytes, upright: Bytes, level: Bytes
) -> None:
    """Fill `cells[row, column, measure]`, `upright[row, mark, x]` and `level[column, mark, y]`.

    `value` and `ranges` are the order filter's outputs on the halved image. All cover whole vectors of pixels.
    """
    pitch = upright.shape[2] + 2 * LANES
    ring = aligned(_RING * _PLANES * pitch, np.uint8).reshape(_RING, _PLANES, pitch)
    ring[:] = 0
    spare = np.empty((EDGE_MEASURES + 1) * LANES, np.uint8)
    measures = aligned(_ALL_MEASURES, np.uint8)
    for row in range(len(cells)):
        top = row * CELL
        for y in range(top + (row > 0), top + CELL + 1):
            _enter_row(pixels, y, ring, spare)
        for x in range(0, pixels.shape[1], LANES):
            _measure_edges(ring, top, x, upright, level, spare, measures)
            _measure_steps(ring, top, x, measures)
            _measure_filtered(ring, top, x, value, ranges, measures)
            _measure_colours(ring, top, x, backdrop, measures)
            for k in range(0, (MEASURES - _LEVELS) * CELL, 16):
                store(measures, k, convert(root(convert(load(measures, k, 16), np.float32) * 255) + 0.5, np.uint8))
            store(measures, 0, transpose(load(measures, 0, _ALL_MEASURES), CELL))
            for lane in range(min(CELL, cells.shape[1] - x // CELL)):
                place = (row * cells.shape[1] + x // CELL + lane) * MEASURES
                store(cells, place, load(measures, lane * MEASURES, MEASURES))
