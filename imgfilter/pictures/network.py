"""Two small convolutional networks: one maps a page's cells, the other places a box's sides to the pixel."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.convolution import BLOCK, add_enlarged, convolve

Floats = NDArray[np.float32]
T = TypeVar("T")

GRID = 16
"""The first network halves its maps four times, so it takes multiples of this many cells."""

CELL_UNIT = 128
"""What a cell's bytes are divided by."""

SIDE_LAYERS = "side0", "side1", "side2", "side3"

# Long pages go in bands, which overlap by as many cells as the network sees.
_BAND, _OVERLAP = 768, 64


def map_cells(cells: T, layer: Callable[[str, T], T], merge: Callable[[T, T], T]) -> T:
    """The first network's wiring, a U-Net, for training and for use alike."""
    levels = [layer("enter", cells)]
    for depth in range(1, 5):
        cells = layer(f"see{depth}", layer(f"halve{depth}", cells))
        levels.append(cells)
    cells = layer("bottom", levels.pop())
    for depth in reversed(range(4)):
        cells = layer(f"join{depth}", merge(levels.pop(), cells))
    return layer("tell", cells)


class Networks:
    """`weights` holds each layer's window, of shape (outputs, rows, columns, inputs), and its `.bias`."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._layers = {}
        for name, window in weights.items():
            if not name.endswith(".bias"):
                outputs, rows, columns, _ = window.shape
                blocks = window.reshape(outputs // BLOCK, BLOCK, rows, -1).transpose(0, 2, 3, 1)
                bias = weights[f"{name}.bias"].astype(np.float32)
                self._layers[name] = np.ascontiguousarray(blocks, np.float32), bias, columns

    def map_page(self, cells: NDArray[np.uint8]) -> Floats:
        """What the first network tells of each cell; see `imgfilter_kernels.maps`."""
        bands = []
        for top in range(0, len(cells), _BAND):
            start = max(0, top - _OVERLAP)
            bands.append(self._map_band(cells[start : top + _BAND + _OVERLAP])[top - start :][:_BAND])
        return np.concatenate(bands)

    def rate_places(self, profiles: Floats) -> Floats:
        """For each side's profile of shape (places, channels), the log-odds that the side lies at each middle place."""
        for name in SIDE_LAYERS:
            weights, bias, columns = self._layers[name]
            out = np.empty((len(profiles), profiles.shape[1] - columns + 1, len(bias)), np.float32)
            convolve(profiles, 0, weights, bias, 1, -np.inf if name == SIDE_LAYERS[-1] else 0.0, out, 0)
            profiles = out
        return profiles[..., 0]

    def _map_band(self, cells: NDArray[np.uint8]) -> Floats:
        def merge(fine: Floats, coarse: Floats) -> Floats:
            add_enlarged(fine, coarse)
            return fine

        rows, columns, measures = cells.shape
        padded = np.empty((rows + -rows % GRID + 2, columns + -columns % GRID + 2, measures), np.float32)
        padded[rows + 1 :] = padded[:, columns + 1 :] = 0
        np.multiply(cells, np.float32(1 / CELL_UNIT), out=padded[1 : rows + 1, 1 : columns + 1])
        return map_cells(padded, self._layer, merge)[1 : rows + 1, 1 : columns + 1]

    def _layer(self, name: str, source: Floats) -> Floats:
        """Maps carry a margin of zeros, one cell wide. A window of 2 x 2 halves them."""
        weights, bias, side = self._layers[name]
        stride = 2 if side == 2 else 1
        out = np.empty((*((length - 2) // stride + 2 for length in source.shape[:2]), len(bias)), np.float32)
        out[0] = out[-1] = out[:, 0] = out[:, -1] = 0
        convolve(source, int(side < 3), weights, bias, stride, -np.inf if name == "tell" else 0.0, out, 1)
        return out
