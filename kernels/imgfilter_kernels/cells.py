"""Measures of each 8 x 8 cell of an image, and of the straight edges that run through it.

A vector of bytes holds one row of several cells. Seen as uint64, it has one lane for each cell.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, inlined
from imgfilter_kernels.lanes import (
    LANES,
    Lanes,
    any_lane,
    convert,
    every,
    full,
    load,
    prefetch,
    repeat,
    root,
    store,
    sum_eights,
    transpose,
    view,
    where,
)

Bytes = NDArray[np.uint8]

CELL = 8
MEASURES = 32
"""Each is a byte, of which the upper six bits are stored. That is how the network takes it."""

FAINT, STRONG, SHARP, FLAT_BEFORE, FLAT_AFTER, BUSY, EDGE_MEASURES = range(7)
"""What is summed along a line of eight pixels: faint steps across it, strong steps, by how much steps stand out from
their neighbours, steps with flat ground before them and after them, and steps along the line."""

# The rows around a strip of cells are kept as planes, in a ring. A step is the largest change of a channel from the
# pixel to the left (across) or above (down).
_RED, _GREEN, _BLUE, _GREY, _ACROSS, _DOWN, PLANES = range(7)
RING_ROWS = 16
SCRATCH_BYTES = 4 * LANES

_LINE = 64  # bytes of the cache
_HALF, _CELLS, _MIXED, _ALL_MEASURES = LANES // 2, LANES // CELL, 3 * LANES, 4 * LANES
# Small counts and steps matter most, so measures are stored as their roots. The last six are levels, and are not.
_ROOTED = (np.arange(MEASURES) < MEASURES - 6).astype(np.uint8)


@inlined
def _distance(one: Lanes, other: Lanes) -> Lanes:
    return max(one, other) - min(one, other)


@inlined
def _count(mask: Lanes) -> Lanes:
    return convert(mask, np.uint8)


@inlined
def _greatest(lanes: Lanes) -> Lanes:
    """Of each cell."""
    for bits in 32, 16, 8:
        lanes = max(lanes, view(view(lanes, np.uint64) >> bits, np.uint8))
    return view(lanes, np.uint64) & 255


@inlined
def _least(lanes: Lanes) -> Lanes:
    return full(255, np.uint64, _CELLS) - _greatest(full(255, np.uint8, LANES) - lanes)


@inlined
def _colours(pixels: Bytes, y: int, x: int, scratch: Bytes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Red, green, blue and brightness. The last row and column repeat past the border."""
    height, width, _ = pixels.shape
    y = y if y < height else height - 1
    if x + LANES <= width:
        mixed = load(pixels, (y * width + x) * 3, _MIXED)
    else:
        for at in range(LANES):
            for channel in range(3):
                scratch[3 * at + channel] = pixels[y, x + at if x + at < width else width - 1, channel]
        mixed = load(scratch, 0, _MIXED)
    red, green, blue = every(mixed, 3, 0), every(mixed, 3, 1), every(mixed, 3, 2)
    # (red + 2 green + blue) // 4, by two means that round down, which need no wider lanes.
    outer = (red & blue) + ((red ^ blue) >> 1)
    return red, green, blue, (outer & green) + ((outer ^ green) >> 1)


@bare_kernel
def halve(pixels: Bytes, grey: Bytes, scratch: Bytes) -> None:
    """The brightness of every second pixel of every second row. `grey` covers whole vectors of pixels."""
    for y in range(grey.shape[0]):
        for x in range(0, grey.shape[1], _HALF):
            for part in range(0, _MIXED, _LINE):
                prefetch(pixels, ((2 * y + 2) * pixels.shape[1] + 2 * x) * 3 + part)
            store(grey, y * grey.shape[1] + x, every(_colours(pixels, 2 * y, 2 * x, scratch)[3], 2, 0))


@inlined
def _row(ring: Bytes, y: int) -> int:
    """Where a row's first plane starts. Each plane has a vector of zeros on either side."""
    return int((y & RING_ROWS - 1) * PLANES * ring.shape[2] + LANES)


@inlined
def _enter_row(pixels: Bytes, y: int, ring: Bytes, scratch: Bytes) -> None:
    here, above, pitch = _row(ring, y), _row(ring, y - (y > 0)), ring.shape[2]
    for x in range(0, pixels.shape[1], LANES):
        red, green, blue, grey = _colours(pixels, y, x, scratch)
        store(ring, here + _RED * pitch + x, red)
        store(ring, here + _GREEN * pitch + x, green)
        store(ring, here + _BLUE * pitch + x, blue)
        store(ring, here + _GREY * pitch + x, grey)
    for x in range(0, pixels.shape[1], LANES):
        across = down = full(0, np.uint8, LANES)
        for plane in range(3):
            at = plane * pitch + x
            levels = load(ring, here + at, LANES)
            across = max(across, _distance(levels, load(ring, here + at - 1, LANES)))
            down = max(down, _distance(levels, load(ring, above + at, LANES)))
        store(ring, here + _ACROSS * pitch + x, across)
        store(ring, here + _DOWN * pitch + x, down)
    ring[y & RING_ROWS - 1, _ACROSS, LANES] = 0


@inlined
def _edge(ring: Bytes, at: int, before: int, after: int, other_plane: int) -> tuple[Lanes, ...]:
    """The EDGE_MEASURES of the steps at one place in the ring. Eight of each add up within a byte."""
    step, previous, following = load(ring, at, LANES), load(ring, before, LANES), load(ring, after, LANES)
    faint, beside = step > 2, load(ring, at + other_plane, LANES)
    return (
        _count(faint),
        _count(step > 20),
        min(step - min(step, max(previous, following)), 31),
        _count(faint & (max(previous, load(ring, before + other_plane, LANES)) < 2)),
        _count(faint & (max(following, beside) < 2)),
        _count(beside > 2),
    )


@inlined
def _measure_edges(ring: Bytes, top: int, x: int, rows: int, edges: Bytes) -> Lanes:
    """Measures 0 to 7: the cell's best vertical and best horizontal line, by four measures each."""
    pitch, place = ring.shape[2], top // CELL * 2 * EDGE_MEASURES * edges.shape[2] + x
    faint = strong = sharp = opens = closes = busy = full(0, np.uint8, LANES)
    straight = full(255 * (rows > 0), np.uint8, LANES)
    for y in range(top, top + rows):
        at = _row(ring, y) + _ACROSS * pitch + x
        a, b, c, d, e, f = _edge(ring, at, at - 1, at + 1, pitch)
        faint, strong, sharp, opens, closes, busy = faint + a, strong + b, sharp + c, opens + d, closes + e, busy + f
        straight = min(straight, load(ring, at, LANES))
    for sums in faint, strong, sharp, opens, closes, busy:
        store(edges, place, sums)
        place += edges.shape[2]
    packed = _greatest(straight) | _greatest(sharp) << 8 | _greatest(opens) << 16 | _greatest(closes) << 24

    # Each row's sums go into one byte of its cell's lane.
    faints = strongs = sharps = openings = closings = busies = straightest = full(0, np.uint64, _CELLS)
    offset = _DOWN * pitch + x
    for y in range(top + rows - 1, top - 1, -1):
        at = _row(ring, y) + offset
        a, b, c, d, e, f = _edge(ring, at, _row(ring, y - 1) + offset, _row(ring, y + 1) + offset, -pitch)
        faints, strongs, sharps = faints << 8 | sum_eights(a), strongs << 8 | sum_eights(b), sharps << 8 | sum_eights(c)
        openings, closings = openings << 8 | sum_eights(d), closings << 8 | sum_eights(e)
        busies, straightest = busies << 8 | sum_eights(f), straightest << 8 | _least(load(ring, at, LANES))
    for lines in faints, strongs, sharps, openings, closings, busies:
        store(edges, place, view(lines, np.uint8))
        place += edges.shape[2]
    packed |= _greatest(view(straightest, np.uint8)) << 32 | _greatest(view(sharps, np.uint8)) << 40
    return packed | _greatest(view(openings, np.uint8)) << 48 | _greatest(view(closings, np.uint8)) << 56


@inlined
def _measure_steps(ring: Bytes, top: int, x: int, rows: int) -> Lanes:
    """Measures 8 to 14: how many pixels step by more than each of five amounts, both ways at once, and sideways."""
    some = faint = clear = strong = stark = both = sideways = full(0, np.uint8, LANES)
    for y in range(top, top + rows):
        at = _row(ring, y) + _ACROSS * ring.shape[2] + x
        across, down = load(ring, at, LANES), load(ring, at + ring.shape[2], LANES)
        step = max(across, down)
        some, faint, clear = some + _count(step > 0), faint + _count(step > 2), clear + _count(step > 8)
        strong, stark = strong + _count(step > 24), stark + _count(step > 72)
        both, sideways = both + _count(min(across, down) > 0), sideways + _count(across > 8)
    packed = sum_eights(some) | sum_eights(faint) << 8 | sum_eights(clear) << 16 | sum_eights(strong) << 24
    return (packed | sum_eights(stark) << 32 | sum_eights(both) << 40 | sum_eights(sideways) << 48) * 3


@inlined
def _measure_filtered(ring: Bytes, top: int, x: int, value: Bytes, ranges: Bytes) -> tuple[Lanes, Lanes, Lanes]:
    """Measures 15 to 20 and 26: what the order filter erased and changed, its texture, its range, and its mean."""
    erased = changed = textured = grain = roughest = lightest = full(0, np.uint8, LANES)
    darkest, total = full(255, np.uint8, LANES), full(0, np.uint64, _CELLS)
    for y in range(top, top + CELL, 4):
        place = y // 4 * value.shape[1] + x // 2
        ground, spread = repeat(load(value, place, _HALF), 2), repeat(load(ranges, place, _HALF), 2)
        for row in range(y, y + 2):
            residue = _distance(load(ring, _row(ring, row) + _GREY * ring.shape[2] + x, LANES), ground)
            erased, changed = erased + _count(residue > 24), changed + _count(residue > 1)
        textured, grain, roughest = textured + _count(spread > 0), grain + min(spread, 3), max(roughest, spread)
        darkest, lightest, total = min(darkest, ground), max(lightest, ground), total + sum_eights(ground)
    packed = sum_eights(changed) * 6 | sum_eights(textured) * 12 << 8 | sum_eights(grain) * 4 << 16
    packed |= _greatest(roughest) << 24 | _greatest(lightest) - _least(darkest) << 32
    return sum_eights(erased) * 6 << 56, packed, total >> 4 << 16


@inlined
def _measure_colours(ring: Bytes, top: int, x: int, rows: int, backdrop: Any) -> tuple[Lanes, Lanes]:
    """Measures 21 to 25 and 27 to 31: the distance from the page's backdrop, how hue and tone vary, and the mean.

    They are taken from every second row.
    """
    pitch, reds = ring.shape[2], full(0, np.uint64, _CELLS)
    greens = blues = reds
    foreign = lightest = most_vivid = warmest = full(0, np.uint8, LANES)
    darkest = least_vivid = coldest = nearest = full(255, np.uint8, LANES)
    for y in range(top, top + rows, 2):
        at = _row(ring, y) + x
        red, green, blue = load(ring, at, LANES), load(ring, at + pitch, LANES), load(ring, at + 2 * pitch, LANES)
        reds, greens, blues = reds + sum_eights(red), greens + sum_eights(green), blues + sum_eights(blue)
        apart = max(max(_distance(red, backdrop[0]), _distance(green, backdrop[1])), _distance(blue, backdrop[2]))
        foreign, nearest = foreign + _count(apart > 3), min(nearest, apart)
        grey, vivid = load(ring, at + _GREY * pitch, LANES), max(max(red, green), blue) - min(min(red, green), blue)
        warmth = (red >> 1) + 128 - (blue >> 1)
        darkest, lightest = min(darkest, grey), max(lightest, grey)
        least_vivid, most_vivid = min(least_vivid, vivid), max(most_vivid, vivid)
        coldest, warmest = min(coldest, warmth), max(warmest, warmth)
    missing = 1 if rows == CELL else 3  # doublings from the rows that were read to all
    vividness = _greatest(most_vivid)
    third = sum_eights(foreign) * 3 << 40 + missing | _least(nearest) << 48 | vividness << 56
    fourth = vividness - _least(least_vivid) | _greatest(warmest) - _least(coldest) << 8
    fourth |= reds >> 6 - missing << 24 | greens >> 6 - missing << 32 | blues >> 6 - missing << 40
    # Measure 30 is never zero, which marks the space around the page.
    return third, fourth | full(255, np.uint64, _CELLS) - (_least(darkest) >> 1) << 48 | _greatest(lightest) << 56


@bare_kernel
def measure_cells(
    pixels: Bytes,
    value: Bytes,
    ranges: Bytes,
    backdrop: Bytes,
    cells: NDArray[np.int8],
    edges: Bytes,
    ring: Bytes,
    scratch: Bytes,
) -> None:
    """Fill `cells[row, column, measure]`, inside a margin of one cell, and `edges[row, measure, 8 * column + line]`.

    `edges` has the EDGE_MEASURES of each cell's eight vertical lines, and then those of its horizontal ones. `value`
    and `ranges` are the order filter's outputs for every second pixel of every fourth row. These three cover whole
    vectors of pixels. `ring` is zeros in the shape (RING_ROWS, PLANES, two vectors more than `edges`).
    """
    ground = full(backdrop[0], np.uint8, LANES), full(backdrop[1], np.uint8, LANES), full(backdrop[2], np.uint8, LANES)
    columns, is_rooted = cells.shape[1] - 2, load(_ROOTED, 0, MEASURES) > 0
    for row in range(cells.shape[0] - 2):
        top = row * CELL
        for y in range(top + (row > 0), top + CELL + 1):
            _enter_row(pixels, y, ring, scratch)
        for x in range(0, pixels.shape[1], LANES):
            # While this strip is measured, the memory for the next one is fetched, a part with each vector.
            for part in range(0, LANES, _LINE // CELL):
                ahead = x + part
                for third in range(3):
                    prefetch(pixels, ((top + CELL + 1) * pixels.shape[1] + ahead * CELL) * 3 + third * _LINE)
                prefetch(cells, ((row + 2) * cells.shape[1] + ahead // CELL) * MEASURES)
                for half in range(2):
                    prefetch(edges, ((row + 1) * edges.shape[2] + ahead) * 2 * EDGE_MEASURES + half * _LINE)
            steps = full(0, np.uint8, LANES)
            for y in range(top, top + CELL):
                at = _row(ring, y) + _ACROSS * ring.shape[2] + x
                steps |= load(ring, at, LANES) | load(ring, at + ring.shape[2], LANES)
            # Half of a page is flat. There are no edges to count there, and one row shows the colour.
            rows = CELL if any_lane(steps > 0) else 0
            second, third, fourth = _measure_filtered(ring, top, x, value, ranges)
            third_too, fourth_too = _measure_colours(ring, top, x, rows if rows else 1, ground)
            store(scratch, 0, view(_measure_edges(ring, top, x, rows, edges), np.uint8))
            store(scratch, LANES, view(second | _measure_steps(ring, top, x, rows), np.uint8))
            store(scratch, 2 * LANES, view(third | third_too, np.uint8))
            store(scratch, 3 * LANES, view(fourth | fourth_too, np.uint8))
            store(scratch, 0, view(transpose(view(load(scratch, 0, _ALL_MEASURES), np.uint64), _CELLS), np.uint8))
            for column in range(x // CELL, x // CELL + _CELLS):
                if column < columns:
                    measures = load(scratch, (column - x // CELL) * MEASURES, MEASURES)
                    roots = convert(root(convert(measures, np.float32) * 255) + 0.5, np.uint8)
                    place = ((row + 1) * cells.shape[1] + column + 1) * MEASURES
                    store(cells, place, view(where(is_rooted, roots, measures) >> 2, np.int8))
