"""Comparing two pictures pixel by pixel. Pictures come as rows of RGB bytes, in the shape (height, 3 * width)."""

import math

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import inlined, kernel
from imgfilter_kernels.lanes import dot, full, load, store

Floats = NDArray[np.float32]

BLOCK = 4
"""The side of the blocks that `block_differences` describes, in pixels."""

PEAK, DARKEST, LIGHTEST, SHIFT, COLOUR, BLOCK_MEASURES = 0, 1, 2, 3, 5, 7
"""A block's measures: the largest difference in luma, the least and greatest luma, the mean difference in each of the
two chroma planes, and the mean of each."""

TERMS = 6
"""A copy's left, right, top and bottom sides may have moved, and it may be softer across or down."""


@kernel
def gaussian_taps(
    length: int, start: float, stop: float, count: int, sigma: float
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """For `count` even samples from `start` to `stop` of a line: each one's first pixel, and its pixels' weights.

    `sigma` is in samples.
    """
    step = (stop - start) / count
    spread = sigma * step
    taps = min(int(5 * spread) + 1, length)
    firsts, weights = np.empty(count, np.int64), np.empty((count, taps), np.float32)
    for sample in range(count):
        centre = min(max(start + (sample + 0.5) * step - 0.5, 0), length - 1)
        firsts[sample] = first = min(max(round(centre - (taps - 1) / 2), 0), length - taps)
        total = 0.0
        for tap in range(taps):
            weights[sample, tap] = weight = math.exp(-0.5 * ((first + tap - centre) / spread) ** 2)
            total += weight
        for tap in range(taps):
            weights[sample, tap] /= total
    return firsts, weights


@kernel
def resample(
    rows: NDArray[np.uint8],
    tops: NDArray[np.int64],
    down: Floats,
    lefts: NDArray[np.int64],
    across: Floats,
    out: Floats,
) -> None:
    """Fill `out[plane, y, x]` with luma and two chroma planes, given `gaussian_taps` for each axis."""
    line, mixed = np.empty(rows.shape[1] + 1, np.float32), np.empty(4 * len(lefts), np.float32)
    for y in range(len(tops)):
        for at in range(len(line)):
            line[at] = 0
        for tap in range(down.shape[1]):
            weight, row = down[y, tap], rows[tops[y] + tap]
            for at in range(len(row)):
                line[at] += weight * np.float32(row[at])
        for x in range(len(lefts)):
            total = full(0, np.float32, 4)
            for tap in range(across.shape[1]):
                total = dot(load(line, 3 * (lefts[x] + tap), 4), across, x * across.shape[1] + tap, total)
            store(mixed, 4 * x, total)
        lumas, blues, reds = out[0, y], out[1, y], out[2, y]
        for x in range(len(lefts)):
            red, green, blue = mixed[4 * x], mixed[4 * x + 1], mixed[4 * x + 2]
            luma = np.float32(0.299) * red + np.float32(0.587) * green + np.float32(0.114) * blue
            lumas[x], blues[x], reds[x] = luma, np.float32(0.564) * (blue - luma), np.float32(0.713) * (red - luma)


@kernel
def fit_terms(one: Floats, other: Floats, margin: int, step: int, out: Floats) -> None:
    """Fill `out[term, y, x]` with how each of the TERMS would change the luma, and last with `one - other`.

    It takes every `step`th pixel of every `step`th row inside the margin.
    """
    height, width = one.shape
    half = np.float32(0.5)
    for row in range(out.shape[1]):
        y = margin + row * step
        low = np.float32((y + 0.5) / height)
        for column in range(out.shape[2]):
            x = margin + column * step
            far, here = np.float32((x + 0.5) / width), one[y, x] + other[y, x]
            left, right = one[y, x - 1] + other[y, x - 1], one[y, x + 1] + other[y, x + 1]
            above, below = one[y - 1, x] + other[y - 1, x], one[y + 1, x] + other[y + 1, x]
            across, down = half * half * (right - left), half * half * (below - above)
            out[0, row, column], out[1, row, column] = across - across * far, across * far
            out[2, row, column], out[3, row, column] = down - down * low, down * low
            out[4, row, column] = half * (left + right) - here
            out[5, row, column] = half * (above + below) - here
            out[TERMS, row, column] = one[y, x] - other[y, x]


@inlined
def _fold(line: Floats, block: int) -> tuple[float, float, float, float]:
    return line[BLOCK * block], line[BLOCK * block + 1], line[BLOCK * block + 2], line[BLOCK * block + 3]


@kernel
def block_differences(one: Floats, other: Floats, margin: int, softer: tuple[float, float], out: Floats) -> None:
    """Fill `out[measure, row, column]` for the blocks inside the margin. `softer` are the last two TERMS."""
    span = BLOCK * out.shape[2]
    lines = np.empty((BLOCK_MEASURES, span), np.float32)
    across, down = np.float32(softer[0] / 2), np.float32(softer[1] / 2)
    for row in range(out.shape[1]):
        for measure in range(BLOCK_MEASURES):
            for x in range(span):
                lines[measure, x] = 255 if measure == DARKEST else 0
        for y in range(margin + BLOCK * row, margin + BLOCK * (row + 1)):
            ours, theirs = one[0, y, margin - 1 :], other[0, y, margin - 1 :]
            ours_above, theirs_above = one[0, y - 1, margin:], other[0, y - 1, margin:]
            ours_below, theirs_below = one[0, y + 1, margin:], other[0, y + 1, margin:]
            peaks, darkest, lightest = lines[PEAK], lines[DARKEST], lines[LIGHTEST]
            for x in range(span):
                both = ours[x + 1] + theirs[x + 1]
                sideways = ours[x] + theirs[x] + ours[x + 2] + theirs[x + 2] - both - both
                upwards = ours_above[x] + theirs_above[x] + ours_below[x] + theirs_below[x] - both - both
                gap = abs(ours[x + 1] - theirs[x + 1] - across * sideways - down * upwards)
                peaks[x] = gap if gap > peaks[x] else peaks[x]
            for x in range(span):
                luma = np.float32(0.5) * (ours[x + 1] + theirs[x + 1])
                darkest[x] = luma if luma < darkest[x] else darkest[x]
                lightest[x] = luma if luma > lightest[x] else lightest[x]
            for plane in range(2):
                ours, theirs = one[1 + plane, y, margin:], other[1 + plane, y, margin:]
                shifts, colours = lines[SHIFT + plane], lines[COLOUR + plane]
                for x in range(span):
                    shifts[x] += ours[x] - theirs[x]
                    colours[x] += np.float32(0.5) * (ours[x] + theirs[x])
        for measure in range(BLOCK_MEASURES):
            for column in range(out.shape[2]):
                a, b, c, d = _fold(lines[measure], column)
                if measure == DARKEST:
                    out[measure, row, column] = min(a, b, c, d)
                elif measure < SHIFT:
                    out[measure, row, column] = max(a, b, c, d)
                else:
                    out[measure, row, column] = (a + b + c + d) / BLOCK**2
