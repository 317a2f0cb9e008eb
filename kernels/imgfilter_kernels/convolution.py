"""The layers of a small convolutional network. Maps have the shape (rows, columns, channels)."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import HAS_AVX512, kernel
from imgfilter_kernels.lanes import load, multiply_add, store

Floats = NDArray[np.float32]

BLOCK = 16
"""Output channels come in multiples of this."""

# Six places of one block fill twelve of AVX2's sixteen registers.
_PLACES = 6


def best_block(outputs: int) -> int:
    """How many output channels to compute at once. AVX-512 has the registers for twice as many."""
    return math.gcd(outputs, 2 * BLOCK) if HAS_AVX512 else BLOCK


@cache
def convolver(block_size: int) -> Callable[[Floats, int, Floats, Floats, int, float, Floats, int], None]:
    @kernel
    def convolve(
        source: Floats, inset: int, weights: Floats, bias: Floats, stride: int, floor: float, out: Floats, margin: int
    ) -> None:
        """Convolve `source` less `inset` cells all round, without padding, into `out` less `margin` cells all round.

        `weights` has the shape (blocks, window rows, window columns x input channels, block_size).
        No result is below `floor`.
        """
        blocks, window_rows, span, _ = weights.shape
        rows, columns = out.shape[0] - 2 * margin, out.shape[1] - 2 * margin
        flat, pitch = source.reshape(-1), source.shape[1] * source.shape[2]
        reads, writes = np.empty(_PLACES, np.uintp), np.empty(_PLACES, np.intp)
        y = x = 0
        for _ in range(0, rows * columns, _PLACES):
            for i in range(_PLACES):
                reads[i] = (y * stride + inset) * pitch + (x * stride + inset) * source.shape[2]
                writes[i] = ((y + margin) * out.shape[1] + x + margin) * out.shape[2]
                if x + 1 < columns:
                    x += 1
                elif y + 1 < rows:
                    y, x = y + 1, 0
            r0, r1, r2, r3, r4, r5 = reads[0], reads[1], reads[2], reads[3], reads[4], reads[5]
            for block in range(blocks):
                s0 = s1 = s2 = s3 = s4 = s5 = load(bias, block * block_size, block_size)
                for row in range(window_rows):
                    first = (block * window_rows + row) * span
                    for k in range(span):
                        weight, at = load(weights, (first + k) * block_size, block_size), np.uintp(row * pitch + k)
                        s0 = multiply_add(weight, flat[r0 + at], s0)
                        s1 = multiply_add(weight, flat[r1 + at], s1)
                        s2 = multiply_add(weight, flat[r2 + at], s2)
                        s3 = multiply_add(weight, flat[r3 + at], s3)
                        s4 = multiply_add(weight, flat[r4 + at], s4)
                        s5 = multiply_add(weight, flat[r5 + at], s5)
                for i, sums in enumerate((s0, s1, s2, s3, s4, s5)):
                    store(out, writes[i] + block * block_size, max(sums, floor))

    return convolve


@kernel
def add_enlarged(fine: Floats, coarse: Floats) -> None:
    """Add to each cell of `fine` the cell of `coarse`, half as large, that covers it. Both have a margin of one."""
    channels = fine.shape[2]
    for y in range(1, fine.shape[0] - 1):
        for x in range(1, fine.shape[1] - 1):
            here, there = (y * fine.shape[1] + x) * channels, ((y + 1) // 2 * coarse.shape[1] + (x + 1) // 2) * channels
            for k in range(0, channels, BLOCK):
                store(fine, here + k, load(fine, here + k, BLOCK) + load(coarse, there + k, BLOCK))
