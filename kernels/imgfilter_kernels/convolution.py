"""The layers of a small convolutional network. Maps have the shape (rows, columns, channels).

A layer computes in float32, or faster in int8, where numbers have a fixed point.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import HAS_AVX512, bare_kernel
from imgfilter_kernels.lanes import any_lane, convert, dot, full, item, load, store, view

Array = NDArray[Any]

BLOCK = 16
"""Channels come in multiples of this."""

MAP_UNIT, WEIGHT_BITS = 16, 7
"""In int8, what stands for 1 in a map, and the bits after a weight's point."""

MAP_LIMIT = 127
"""The largest number in an int8 map."""

PLACES = 6
"""The cells that are computed at once. Six of one block fill twelve of AVX2's sixteen registers."""


def best_block(outputs: int) -> int:
    """How many float32 channels to compute at once. AVX-512 has the registers for twice as many."""
    return math.gcd(outputs, 2 * BLOCK) if HAS_AVX512 else BLOCK


@cache
def convolver(block_size: int, is_fixed: bool) -> Callable[..., None]:
    together = 4 if is_fixed else 1  # the inputs that one instruction multiplies
    vector, half_sums = block_size * together, 2 * block_size

    @bare_kernel
    def convolve(
        source: Array,
        inset: int,
        weights: Array,
        bias: Array,
        stride: int,
        floor: float,
        out: Array,
        margin: int,
        places: NDArray[np.intp],
    ) -> None:
        """Convolve `source` less `inset` cells all round, without padding, into `out` less `margin` cells all round.

        `weights` has the shape (blocks, window rows, steps along a row, vector), where a vector has the weights of
        `together` inputs for each output of the block. No result is below `floor`. `places` is scratch space, for a
        row of `out` and PLACES more.
        """
        blocks, window_rows, steps, _ = weights.shape
        columns, channels = out.shape[1] - 2 * margin, out.shape[2]
        pitch, step = source.shape[1] * source.shape[2], stride * source.shape[2]
        for y in range(out.shape[0] - 2 * margin):
            first_read, first_write = (
                (y * stride + inset) * pitch + inset * source.shape[2],
                (y + margin) * out.shape[1],
            )
            # On the flat parts of a page, a window equals the one before it, and so does its result.
            # It is enough to compare the columns that have just entered it, and to count how long they have been equal.
            count = equal = 0
            for x in range(columns):
                if is_fixed and x and window_rows > 1:  # a lower window is as quick to compute as to compare
                    changes, end = full(0, np.int8, BLOCK), first_read + x * step + steps * together
                    for row in range(window_rows):
                        for at in range(end - step + row * pitch, end + row * pitch, BLOCK):
                            changes |= load(source, at, BLOCK) ^ load(source, at - step, BLOCK)
                    equal = 0 if any_lane(changes != 0) else equal + step
                places[count] = x
                count += equal < steps * together
            for spare in range(count, count + PLACES):
                places[spare] = places[count - 1]
            for first in range(0, count, PLACES):
                r0, r1, r2 = places[first] * step, places[first + 1] * step, places[first + 2] * step
                r3, r4, r5 = places[first + 3] * step, places[first + 4] * step, places[first + 5] * step
                for block in range(blocks):
                    base = load(bias, block * block_size, block_size)
                    s0 = s1 = s2 = s3 = s4 = s5 = full(0, np.int16, half_sums) if is_fixed else base
                    for row in range(window_rows):
                        for k in range(steps):
                            weight = load(weights, ((block * window_rows + row) * steps + k) * vector, vector)
                            at = first_read + row * pitch + k * together
                            s0, s1 = dot(weight, source, r0 + at, s0), dot(weight, source, r1 + at, s1)
                            s2, s3 = dot(weight, source, r2 + at, s2), dot(weight, source, r3 + at, s3)
                            s4, s5 = dot(weight, source, r4 + at, s4), dot(weight, source, r5 + at, s5)
                    which = first
                    for sums in s0, s1, s2, s3, s4, s5:
                        at = (first_write + margin + places[which]) * channels + block * block_size
                        if is_fixed:
                            halves = view(sums, np.int32)
                            whole = (halves << 16 >> 16) + (halves >> 16) + base >> WEIGHT_BITS
                            store(out, at, convert(min(max(whole, floor), MAP_LIMIT), np.int8))
                        else:
                            store(out, at, max(sums, floor))
                        which += 1
            for which in range(count if count < columns else 0):
                start, end = places[which], places[which + 1] if which + 1 < count else columns
                for channel in range(0, channels, BLOCK):
                    result = load(out, (first_write + margin + start) * channels + channel, BLOCK)
                    for x in range(start + 1, end):
                        store(out, (first_write + margin + x) * channels + channel, result)

    return convolve


@bare_kernel
def add_enlarged(fine: Array, coarse: Array, doublings: int, is_open: NDArray[np.bool_], shift: int) -> None:
    """Add to each cell of `fine` the cell of `coarse` that covers it, up to MAP_LIMIT. Both have a margin of one.

    `coarse` has a cell for each 2 ** `doublings` each way, and `is_open` an entry for each 2 ** `shift`. Where that is
    false, `fine` becomes zero.
    """
    channels = fine.shape[2]
    for y in range(fine.shape[0] - 2):
        for x in range(fine.shape[1] - 2):
            here = ((y + 1) * fine.shape[1] + x + 1) * channels
            there = (((y >> doublings) + 1) * coarse.shape[1] + (x >> doublings) + 1) * channels
            limit = MAP_LIMIT * item(is_open, (y >> shift) * is_open.shape[1] + (x >> shift))
            for k in range(0, channels, BLOCK):
                both = view(load(fine, here + k, BLOCK) + load(coarse, there + k, BLOCK), np.uint8)
                store(fine, here + k, view(min(both, limit), np.int8))
