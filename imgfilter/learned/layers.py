"""A layer of a small network, as the picture detector and the page cleaner run it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.convolution import BLOCK, MAP_LIMIT, MAP_UNIT, PLACES, WEIGHT_BITS, best_block, convolver
from imgfilter_kernels.lanes import aligned_empty


class Layer:
    """`window` has the shape (outputs, rows, columns, inputs). One of 2 x 2 halves a map.

    Maps are float32, or with `fixed_point` int8, in which MAP_UNIT stands for 1.
    """

    def __init__(self, window: NDArray[Any], bias: NDArray[Any], *, rectified: bool, fixed_point: bool = False) -> None:
        self.outputs, rows, self.columns, _ = window.shape
        self.stride = 2 if rows == 2 else 1
        window, self._bias = window.astype(np.float32), bias.astype(np.float32)
        self._floor = 0.0 if rectified else -np.inf
        block, together = best_block(self.outputs), 1
        if fixed_point:
            block, together, unit = BLOCK, 4, 1 << WEIGHT_BITS
            window = np.rint(window * unit).clip(-MAP_LIMIT, MAP_LIMIT).astype(np.int8)
            self._bias = np.rint((self._bias * MAP_UNIT + 0.5) * unit).astype(np.int32)  # the half rounds the result
            self._floor = 0 if rectified else -MAP_LIMIT
        ordered = window.reshape(self.outputs // block, block, rows, -1, together).transpose(0, 2, 3, 1, 4)
        self._weights = aligned_empty((*ordered.shape[:3], block * together), window.dtype)
        self._weights.reshape(ordered.shape)[:] = ordered
        self._convolve = convolver(block, fixed_point)

    def fill(self, out: NDArray[Any], margin: int, source: NDArray[Any], inset: int) -> None:
        """From `source` less `inset` cells all round, into `out` less `margin` cells all round."""
        places = np.empty(out.shape[1] + PLACES, np.intp)
        self._convolve(source, inset, self._weights, self._bias, self.stride, self._floor, out, margin, places)
