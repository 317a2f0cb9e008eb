"""Two small convolutional networks: one maps a page's cells, the other places a box's sides to the pixel."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from imgfilter.learned.layers import Layer
from imgfilter.pictures.features import empty_map
from imgfilter_kernels.convolution import MAP_UNIT, add_enlarged
from imgfilter_kernels.lanes import aligned_empty
from imgfilter_kernels.maps import Floats, Maps

T = TypeVar("T")

LAST_LAYER = "tell"
SIDE_LAYERS = "side0", "side1", "side2", "side3"

# Long pages go in bands of cells, which overlap by about as far as the network sees. Both are multiples of its grid.
_BAND, _OVERLAP = 1536, 96


def u_net(cells: T, layer: Callable[[str, T], T], merge: Callable[[T, T], T]) -> T:
    """The first network's wiring up to its last layer, for training and for use alike."""
    levels = [layer("enter", cells)]
    for depth in range(1, 5):
        cells = layer(f"see{depth}", layer(f"halve{depth}", cells))
        levels.append(cells)
    cells = layer("bottom", levels.pop())
    for depth in reversed(range(4)):
        cells = layer(f"join{depth}", merge(levels.pop(), cells))
    return cells


class Networks:
    """`weights` holds each layer's window under its name, and its `.bias`."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        linear = LAST_LAYER, SIDE_LAYERS[-1]
        self._layers = {
            name: Layer(weights[name], weights[f"{name}.bias"], rectified=name not in linear, fixed_point=True)
            for name in weights
            if not name.endswith(".bias")
        }

    def map_page(self, cells: Maps) -> Maps:
        """What the first network says of each cell; see `imgfilter_kernels.maps`. Only `cells` has a margin."""
        last = self._layers[LAST_LAYER]
        maps = aligned_empty((len(cells) - 2, cells.shape[1] - 2, last.outputs), np.int16)
        for top in range(0, len(maps), _BAND):
            start = max(0, top - _OVERLAP)
            hidden = u_net(cells[start : top + _BAND + _OVERLAP + 2], self._next_map, _merge)
            last.fill(maps[top : top + _BAND], 0, hidden[top - start :], 1)
        return maps

    def rate_places(self, profiles: Maps) -> Floats:
        """For each side's profile of shape (places, channels), the log-odds that the side lies at each middle place."""
        for layer in map(self._layers.__getitem__, SIDE_LAYERS):
            out = aligned_empty((len(profiles), profiles.shape[1] - layer.columns + 1, layer.outputs), np.int16)
            layer.fill(out, 0, profiles, 0)
            profiles = out
        return np.divide(profiles[..., 0], MAP_UNIT, dtype=np.float32)

    def _next_map(self, name: str, source: Maps) -> Maps:
        layer = self._layers[name]
        rows, columns = (-((2 - length) // layer.stride) for length in source.shape[:2])
        layer.fill(out := empty_map(rows, columns, layer.outputs), 1, source, int(layer.columns < 3))
        return out


def _merge(fine: Maps, coarse: Maps) -> Maps:
    add_enlarged(fine, coarse)
    return fine
