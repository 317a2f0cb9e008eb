"""The order filter: the mean of the tightest half of each window, for a vector of windows at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, inlined
from imgfilter_kernels.lanes import LANES, Lanes, any_lane, convert, full, load, narrow, store, where, widen
from imgfilter_kernels.sorting import Network, sort_lanes, window_size

Array = NDArray[Any]


@inlined
def _ranked(samples: Array, rank: int) -> Lanes:
    return load(samples, rank * LANES, LANES)


@inlined
def _equal_mean(samples: Array, half: int, whole: Any, real: Any) -> tuple[Lanes, Lanes]:
    """For integers: the rounded mean of the tightest runs, and their range. `whole` holds any sum exactly."""
    least = _ranked(samples, half) - _ranked(samples, 0)
    for j in range(half):
        least = min(least, _ranked(samples, j + half + 1) - _ranked(samples, j + 1))
    if not any_lane(least != 0):  # as in text on a plain ground
        return _ranked(samples, half), least
    run = total = ties = full(0, whole, LANES)
    for j in range(half):
        run += widen(_ranked(samples, j), whole)
    for j in range(half + 1):
        low, high = widen(_ranked(samples, j), whole), widen(_ranked(samples, j + half), whole)
        run += high
        tied = high - low == widen(least, whole)
        total += where(tied, run, 0)
        ties += convert(tied, whole)
        run -= low
    return narrow(widen(total, real) / widen(ties * (half + 1), real) + 0.5, samples.dtype), least


@inlined
def _run_range(samples: Array, j: int, half: int) -> Lanes:
    low, high = _ranked(samples, j), _ranked(samples, j + half)
    # Equal infinities have no difference.
    return where(low != high, convert(high, np.float64) - convert(low, np.float64), 0)


@inlined
def _weighted_mean(samples: Array, half: int, weights: Array, rounding: float) -> Lanes:
    """Runs are summed afresh: a running sum of floats would carry an outlier's rounding error along."""
    least = _run_range(samples, 0, half)
    for j in range(half):
        least = min(least, _run_range(samples, j + 1, half))
    total = ties = full(0, np.float64, LANES)
    for j in range(half + 1):
        tied = _run_range(samples, j, half) == least
        if any_lane(tied):
            run = full(0, np.float64, LANES)
            for k in range(half + 1):
                if weights[k]:
                    run += convert(_ranked(samples, j + k), np.float64) * weights[k]
            total += where(tied, run, 0)
            ties += convert(tied, np.float64)
    return where(least > 0, convert(total / ties + rounding, samples.dtype), _ranked(samples, half))


@inlined
def _pad(image: Array, y: int, margin: int, step: int, ring: Array, slot: int) -> None:
    """Copy a row into the ring, with its edge samples repeated."""
    width = image.shape[1]
    for x in range(0, width - LANES + 1, LANES):
        store(ring, slot * ring.shape[1] + margin + x, load(image, y * width + x, LANES))
    for x in range(width - width % LANES, width):
        ring[slot, margin + x] = image[y, x]
    for x in range(0, margin, step):
        for channel in range(step):
            ring[slot, x + channel] = image[y, channel]
            ring[slot, margin + width + x + channel] = image[y, width - step + channel]


@bare_kernel
def filter_image(
    image: Array,
    window: tuple[int, int],
    step: int,
    row_step: int,
    network: Network,
    exact: tuple[Any, Any] | None,
    weighted: tuple[Array, float] | None,
    out: Array,
    ranges: Array | None,
    ring: Array,
    starts: NDArray[np.intp],
    samples: Array,
) -> None:
    """Filter every `row_step`th row of a 2-D array whose neighbours in a row lie `step` elements apart.

    Give either `exact`, the types for sums and quotients of equally weighted integers, or `weighted`, the weights
    and what to add before the result is cut to the image's type. With `exact`, `ranges` takes the least ranges.

    `out` and `ranges` are flat, with a spare vector at the end. `ring` has a padded row and a spare vector for each
    of the window's rows, and `starts` are the places in it of the first window's samples. Sorting forgets their
    order, so they hold however the ring has turned. `samples` is scratch space, with a vector for each sample.
    """
    height, width = image.shape
    rows, columns = window
    size = window_size(network, rows * columns)
    for entering in range(height + rows - 1):
        _pad(image, min(max(entering - rows // 2, 0), height - 1), columns // 2 * step, step, ring, entering % rows)
        y = entering - rows + 1
        first = y // row_step * width
        for x in range(0, width if y >= 0 and y % row_step == 0 else 0, LANES):
            value = lowest = highest = load(ring, x, LANES)
            least = value - value
            for k in range(size):
                sample = load(ring, starts[k] + x, LANES)
                store(samples, k * LANES, sample)
                lowest, highest = min(lowest, sample), max(highest, sample)
                value = where(sample != sample, sample, value)  # a NaN spreads
            if any_lane(lowest != highest):
                sort_lanes(samples, network)
                if exact is not None:
                    value, least = _equal_mean(samples, size // 2, exact[0], exact[1])
                if weighted is not None:
                    value = where(value != value, value, _weighted_mean(samples, size // 2, weighted[0], weighted[1]))
            # Past a row's end lies the next row, which is written later.
            store(out, first + x, value)
            if ranges is not None:
                store(ranges, first + x, least)
