"""The layers of a small convolutional network. Maps have the shape (rows, columns, channels).

A layer computes in float32, or twice as fast in int16, where numbers have a fixed point.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import HAS_AVX512, bare_kernel
from imgfilter_kernels.lanes import any_lane, convert, dot, full, item, load, store

Array = NDArray[Any]

BLOCK = 16
"""Channels come in multiples of this."""

MAP_UNIT, WEIGHT_BITS = 256, 12
"""In int16, what stands for 1 in a map, and the bits after a weight's point."""

MAP_LIMIT = 20
"""The largest result of an int16 layer. Six of them still add up."""

PLACES = 6
"""The cells that are computed at once. Six of one block fill twelve of AVX2's sixteen registers."""


def best_block(outputs: int) -> int:
    """How many float32 channels to compute at once. AVX-512 has the registers for twice as many."""
    return math.gcd(outputs, 2 * BLOCK) if HAS_AVX512 else BLOCK


@cache
def convolver(block_size: int, is_fixed: bool) -> Callable[..., None]:
    together = 2 if is_fixed else 1  # the inputs that one instruction multiplies
    vector, limit = block_size * together, MAP_LIMIT * MAP_UNIT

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
                if is_fixed and x:
                    changes, end = full(0, np.int16, BLOCK), first_read + x * step + steps * together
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
                    s0 = s1 = s2 = s3 = s4 = s5 = load(bias, block * block_size, block_size)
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
                            store(out, at, convert(min(max(sums >> WEIGHT_BITS, floor), limit), np.int16))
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
def add_enlarged(fine: Array, coarse: Array, is_open: NDArray[np.bool_], shift: int) -> None:
    """Add to each cell of `fine` the cell of `coarse`, half as large, that covers it. Both have a margin of one.

    `is_open` has an entry for each 2 ** `shift` cells each way. Where it is false, `fine` becomes zero.
    """
    channels = fine.shape[2]
    for y in range(fine.shape[0] - 2):
        for x in range(fine.shape[1] - 2):
            here = ((y + 1) * fine.shape[1] + x + 1) * channels
            there = (((y >> 1) + 1) * coarse.shape[1] + (x >> 1) + 1) * channels
            mask = -item(is_open, (y >> shift) * is_open.shape[1] + (x >> shift))
            for k in range(0, channels, BLOCK):
                store(fine, here + k, load(fine, here + k, BLOCK) + load(coarse, there + k, BLOCK) & mask)
