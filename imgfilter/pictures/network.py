"""Two small convolutional networks: one maps a page's cells, the other places a box's sides to the pixel."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from imgfilter.learned.layers import Floats, Layer, room
from imgfilter_kernels.convolution import add_enlarged

T = TypeVar("T")

GRID = 16
"""The first network halves its maps four times, so it takes multiples of this many cells."""

CELL_UNIT = 128
"""What a cell's bytes are divided by."""

LAST_LAYER = "tell"
SIDE_LAYERS = "side0", "side1", "side2", "side3"

# Long pages go in bands, which overlap by as many cells as the network sees.
_BAND, _OVERLAP = 768, 64


def see_cells(cells: T, layer: Callable[[str, T], T], merge: Callable[[T, T], T]) -> T:
    """The first network's wiring up to its last layer: a U-Net, for training and for use alike."""
    levels = [layer("enter", cells)]
    for depth in range(1, 5):
        cells = layer(f"see{depth}", layer(f"halve{depth}", cells))
        levels.append(cells)
    cells = layer("bottom", levels.pop())
    for depth in reversed(range(4)):
        cells = layer(f"join{depth}", merge(levels.pop(), cells))
    return cells


def _next_map(layer: Layer, source: NDArray[Any]) -> Floats:
    """Maps carry a margin of zeros, one cell wide."""
    out = room(*((length - 2) // layer.stride + 2 for length in source.shape[:2]), layer.outputs)
    out[0] = out[-1] = out[:, 0] = out[:, -1] = 0
    if source.dtype != np.uint8:
        layer.fill(out, 1, source, int(layer.columns < 3))
        return out
    # All the cells as floats would take longer to allocate than to use.
    for top in range(0, len(source) - 2, GRID):
        strip = np.multiply(source[top : top + GRID + 2], np.float32(1 / CELL_UNIT))
        layer.fill(out[top // layer.stride : (top + GRID) // layer.stride + 2], 1, strip, 1)
    return out


class Networks:
    """`weights` holds each layer's window under its name, and its `.bias`."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._layers = {
            name: Layer(weights[name], weights[f"{name}.bias"], rectified=name not in (LAST_LAYER, SIDE_LAYERS[-1]))
            for name in weights
            if not name.endswith(".bias")
        }

    def map_page(self, cells: NDArray[np.uint8]) -> Floats:
        """What the first network tells of each cell; see `imgfilter_kernels.maps`."""
        last = self._layers[LAST_LAYER]
        maps = room(*cells.shape[:2], last.outputs)
        for top in range(0, len(cells), _BAND):
            start = max(0, top - _OVERLAP)
            band = cells[start : top + _BAND + _OVERLAP]
            padded: NDArray[Any] = np.pad(band, [(1, 1 + -length % GRID) for length in band.shape[:2]] + [(0, 0)])
            seen = see_cells(padded, lambda name, source: _next_map(self._layers[name], source), _merge)
            last.fill(maps[top : top + _BAND], 0, seen[top - start :], 1)
        return maps

    def rate_places(self, profiles: Floats) -> Floats:
        """For each side's profile of shape (places, channels), the log-odds that the side lies at each middle place."""
        for layer in map(self._layers.__getitem__, SIDE_LAYERS):
            out = room(len(profiles), profiles.shape[1] - layer.columns + 1, layer.outputs)
            layer.fill(out, 0, profiles, 0)
            profiles = out
        return profiles[..., 0]


def _merge(fine: NDArray[Any], coarse: NDArray[Any]) -> NDArray[Any]:
    add_enlarged(fine, coarse)
    return fine
