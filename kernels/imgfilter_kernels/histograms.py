"""The order filter for large windows of bytes with equal weights, from a sliding cumulative histogram.

As in Perreault and Hébert's median filter, each column keeps a histogram, and the window's is updated by the column
that enters and the one that leaves. The tightest half is the narrowest span of levels that holds a majority.
"""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, inlined
from imgfilter_kernels.lanes import LANES, convert, full, item, lane_bits, load, lowest_bit, store, total, view, where

Bytes = NDArray[np.uint8]
Counts = NDArray[np.int16]

LEVELS = 256
MAX_ROWS = 127
"""So that the difference between two columns' counts fits a signed byte."""

SCRATCH_COUNTS = 3 * LEVELS + 64
"""The window's histogram stands at LEVELS in so many counts, with zeros before it and its last count after it."""

_WORDS = LANES // 2
_STARTS, _QUARTER = 64, 16  # how many places are looked at at once
_STEP = np.repeat(np.array([0, 1], np.uint8), LEVELS)  # from LEVELS - v on, the cumulative histogram of one v
_RAMP = np.arange(_STARTS, dtype=np.int16)


@inlined
def _slide(columns: Bytes, entering: int, leaving: int, counts: Counts) -> None:
    for level in range(0, LEVELS, _WORDS):
        change = load(columns, entering * LEVELS + level, _WORDS) - load(columns, leaving * LEVELS + level, _WORDS)
        store(counts, LEVELS + level, load(counts, LEVELS + level, _WORDS) + convert(view(change, np.int8), np.int16))


@inlined
def _column_count(columns: Bytes, x: int, level: int) -> int:
    return int(item(columns, x * LEVELS + level) - (item(columns, x * LEVELS + level - 1) if level else 0))


@inlined
def _move_down(strip: Bytes, bottom: int, rows: int, columns: Bytes) -> None:
    """Count a row into the columns' histograms, and take out the one that is `rows` above."""
    width = strip.shape[1]
    for first in range(0, width, _STARTS):
        changed = -1 if first + _STARTS <= width else (1 << width - first) - 1
        if changed == -1 and bottom >= rows:
            at = bottom * width + first
            changed = lane_bits(load(strip, at, _STARTS) != load(strip, at - rows * width, _STARTS))
        while changed:
            x = first + lowest_bit(changed)
            changed &= changed - 1
            entering = LEVELS - item(strip, bottom * width + x)
            leaving = LEVELS - item(strip, (bottom - rows) * width + x) if bottom >= rows else 0
            for level in range(0, LEVELS, LANES):
                change = load(_STEP, entering + level, LANES) - load(_STEP, leaving + level, LANES)
                store(columns, x * LEVELS + level, load(columns, x * LEVELS + level, LANES) + change)


@inlined
def _majorities(counts: Counts, start: int, span: int, half: int) -> int:
    """A bit for each of _STARTS places in `counts`: whether more than `half` lie in the levels from it to `span` on."""
    return int(lane_bits(load(counts, start + span, _STARTS) - load(counts, start - 1, _STARTS) > half))


@inlined
def _has_majority(counts: Counts, median: int, span: int, half: int) -> bool:
    """Whether some levels that are `span` apart enclose a majority. They enclose the median too."""
    start = median - span
    while start <= median:
        if _majorities(counts, start, span, half):
            return True
        start += _STARTS
    return False


@inlined
def _tightest_mean(counts: Counts, median: int, span: int, half: int) -> int:
    """`span` is the least that has a majority, so each run within such levels has them as its ends."""
    sums = runs = 0
    for first in range(median - span, median + 1, _STARTS):
        found = _majorities(counts, first, span, half)
        while found:
            low = first + lowest_bit(found)
            found &= found - 1
            inner = 0
            for start in range(0, span, _STARTS):
                part = full(0, np.int16, _QUARTER)  # four counts still fit
                for offset in range(0, _STARTS, _QUARTER):
                    is_inside = load(_RAMP, offset, _QUARTER) < span - start
                    part += where(is_inside, load(counts, low + start + offset, _QUARTER), 0)
                inner += total(convert(part, np.int32))
            below, through, high = item(counts, low - 1), item(counts, low + span), low + span - LEVELS
            # Summation by parts gives the sum of the samples. Each further run swaps a lowest for a highest one.
            whole, ties = high * through - (high - span) * below - inner, through - below - half
            sums += ties * (whole - (ties - 1) * high) + span * (ties * (ties - 1) >> 1)
            runs += ties
    return int(sums / (runs * (half + 1)) + 0.5)


@bare_kernel
def filter_strip(strip: Bytes, rows: int, columns: Bytes, counts: Counts, out: Bytes) -> None:
    """Fill `out` from the windows of `rows` rows that lie wholly in `strip`.

    `columns` is zeros in the shape (strip's width + 1, LEVELS), and `counts` is SCRATCH_COUNTS zeros.
    """
    empty, width = strip.shape[1], strip.shape[1] - out.shape[1] + 1
    half = rows * width // 2
    for at in range(2 * LEVELS, counts.shape[0]):
        counts[at] = rows * width
    median, span = LEVELS, 0
    for bottom in range(strip.shape[0]):
        _move_down(strip, bottom, rows, columns)
        y = bottom - rows + 1
        if y < 0:
            continue
        # While one level has the majority, which is so on most of a page, only that level is counted.
        counted_at, level, level_count = -width, median - LEVELS, 0
        for x in range(width):
            level_count += _column_count(columns, x, level)
        for x in range(out.shape[1]):
            if level_count <= half:
                if x - counted_at >= width:
                    for at in range(0, LEVELS, _WORDS):
                        store(counts, LEVELS + at, full(0, np.int16, _WORDS))
                    for column in range(x, x + width):
                        _slide(columns, column, empty, counts)
                else:
                    for column in range(counted_at, x):
                        _slide(columns, column + width, column, counts)
                counted_at = x
                while item(counts, median) <= half:
                    median += 1
                while item(counts, median - 1) > half:
                    median -= 1
                # The least span is mostly the last window's, or near it.
                while span > 0 and _has_majority(counts, median, span - 1, half):
                    span -= 1
                while not _has_majority(counts, median, span, half):
                    span += 1
                if span:
                    out[y, x] = _tightest_mean(counts, median, span, half)
                    continue
                level, level_count = median - LEVELS, item(counts, median) - item(counts, median - 1)
            out[y, x] = level
            level_count += _column_count(columns, x + width, level) - _column_count(columns, x, level)
