"""A layer of a small network, as the picture detector and the page cleaner run it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.convolution import best_block, convolver
from imgfilter_kernels.lanes import aligned

Floats = NDArray[np.float32]


def room(*shape: int) -> Floats:
    """An empty array that vectors load from quickly."""
    flat: Floats = aligned(math.prod(shape), np.float32)
    return flat.reshape(shape)


class Layer:
    """`window` has the shape (outputs, rows, columns, inputs). One of 2 x 2 halves a map."""

    def __init__(self, window: NDArray[Any], bias: NDArray[Any], *, rectified: bool) -> None:
        self.outputs, rows, self.columns, inputs = window.shape
        self.stride = 2 if rows == 2 else 1
        block = best_block(self.outputs)
        self._weights = room(self.outputs // block, rows, self.columns * inputs, block)
        self._weights[:] = window.reshape(-1, block, rows, self.columns * inputs).transpose(0, 2, 3, 1)
        self._bias, self._floor = bias.astype(np.float32), 0.0 if rectified else -np.inf
        self._convolve = convolver(block)

    def fill(self, out: Floats, margin: int, source: Floats, inset: int) -> None:
        """From `source` less `inset` cells all round, into `out` less `margin` cells all round."""
        self._convolve(source, inset, self._weights, self._bias, self.stride, self._floor, out, margin)
