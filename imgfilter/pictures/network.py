"""Two small convolutional networks: one maps a page's cells, the other places a box's sides to the pixel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from imgfilter.learned.layers import Layer
from imgfilter.pictures.features import empty_map
from imgfilter_kernels.convolution import MAP_UNIT, add_enlarged
from imgfilter_kernels.maps import Floats, Maps

T = TypeVar("T", bound=Any)

COARSE_OUTPUT, FINE_OUTPUT = "coarse", "fine"
SIDE_LAYERS = "side0", "side1", "side2", "side3"
LINEAR_LAYERS = COARSE_OUTPUT, FINE_OUTPUT, SIDE_LAYERS[-1]

COARSE_DEPTH = 2
"""The coarse output has an entry for each 2 ** COARSE_DEPTH cells each way."""
NEAR_PICTURE, HAS_TEXT, SCALE = range(3)
"""Its channels: two log-odds, and the binary logarithm of the page's scale."""
GATE_ODDS = -2.5
"""Where a picture is less likely to be near, the fine layers get zeros, which cost them next to nothing."""

# Long pages go in bands of cells, which overlap by about as far as the network sees. Both are multiples of its grid.
_BAND, _OVERLAP = 1536, 96
_ALL_OPEN, _ALL_SHIFT = np.ones((1, 1), np.bool_), 32


class Operations(Protocol[T]):
    """What `u_net` is made of, in training and in use."""

    def layer(self, name: str, source: T) -> T: ...

    def add(self, one: T, other: T) -> T:
        """The sum, up to a map's limit. It may take the place of `one`."""

    def merge(self, fine: T, coarse: T, gate: T | None = None, shift: int = 0) -> T:
        """The sum of `fine` and the enlarged `coarse`, where the coarse output `gate`, `shift` levels up, is open."""


def u_net(cells: T, make: Operations[T]) -> tuple[T, T]:
    """The first network's coarse output, and its last hidden map."""
    layer, levels = make.layer, [make.layer("enter", cells)]
    for depth in range(1, 6):
        cells = layer(f"halve{depth}", cells)
        result = layer(f"down{depth}", cells)
        cells = result if depth <= COARSE_DEPTH else make.add(result, cells)
        levels.append(cells)
    cells = make.add(layer("bottom", cells), levels.pop())
    for depth in 4, 3:
        cells = make.merge(levels.pop(), cells)
        cells = layer(f"up{depth}", make.add(layer(f"mix{depth}", cells), cells))
    cells = layer("up2", make.merge(levels.pop(), cells))
    coarse = layer(COARSE_OUTPUT, cells)
    for depth in 1, 0:
        cells = layer(f"up{depth}", make.merge(levels.pop(), cells, coarse, COARSE_DEPTH - depth))
    return coarse, cells


@dataclass(frozen=True)
class PageMap:
    """`maps` is what the network says of each cell; see `imgfilter_kernels.maps`.

    `text_scales` is the binary logarithm of the page's scale, as guessed at each place that has text.
    """

    maps: Maps
    text_scales: Floats


class Networks:
    """`weights` holds each layer's window under its name, and its `.bias`."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._layers = {
            name: Layer(weights[name], weights[f"{name}.bias"], rectified=name not in LINEAR_LAYERS, fixed_point=True)
            for name in weights
            if not name.endswith(".bias")
        }

    def map_page(self, cells: Maps) -> PageMap:
        """`cells` has a margin, and the result has none."""
        last, scales = self._layers[FINE_OUTPUT], []
        maps = np.empty((len(cells) - 2, cells.shape[1] - 2, last.outputs), np.int8)
        for top in range(0, len(maps), _BAND):
            start = max(0, top - _OVERLAP)
            coarse, hidden = u_net(cells[start : top + _BAND + _OVERLAP + 2], self)
            last.fill(maps[top : top + _BAND], 0, hidden[top - start :], 1)
            scales.append(coarse[..., SCALE][coarse[..., HAS_TEXT] > 0])
        return PageMap(maps, np.divide(np.concatenate(scales), MAP_UNIT, dtype=np.float32))

    def rate_places(self, profiles: Maps) -> Floats:
        """For each side's profile of shape (places, channels), the log-odds that the side lies at each middle place."""
        for layer in map(self._layers.__getitem__, SIDE_LAYERS):
            out = np.empty((len(profiles), profiles.shape[1] - layer.columns + 1, layer.outputs), np.int8)
            layer.fill(out, 0, profiles, 0)
            profiles = out
        return np.divide(profiles[..., 0], MAP_UNIT, dtype=np.float32)

    def layer(self, name: str, source: Maps) -> Maps:
        layer = self._layers[name]
        rows, columns = (-((2 - length) // layer.stride) for length in source.shape[:2])
        layer.fill(out := empty_map(rows, columns, layer.outputs), 1, source, int(layer.columns < 3))
        return out

    def add(self, one: Maps, other: Maps) -> Maps:
        add_enlarged(one, other, 0, _ALL_OPEN, _ALL_SHIFT)
        return one

    def merge(self, fine: Maps, coarse: Maps, gate: Maps | None = None, shift: int = _ALL_SHIFT) -> Maps:
        is_open = _ALL_OPEN if gate is None else gate[1:-1, 1:-1, NEAR_PICTURE] > round(GATE_ODDS * MAP_UNIT)
        add_enlarged(fine, coarse, 1, is_open, shift)
        return fine
