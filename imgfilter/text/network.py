"""A small network in which each block hears from its neighbours and from the groups that it belongs to."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from imgfilter.learned.layers import Layer
from imgfilter.text.measures import Floats, Indices
from imgfilter_kernels.convolution import BLOCK
from imgfilter_kernels.markup import add_context

ROUNDS = 2


def squash(rows: Floats) -> Floats:
    """Bring counts and shares to one scale."""
    return np.arcsinh(4 * rows)


def forward(inputs: Any, layer: Callable[[str, Any], Any], context: Callable[[Any], Any]) -> Any:
    """The log-odds of each block. This wiring serves training and use alike."""
    state = layer("input", inputs).clip(min=0)
    for step in range(ROUNDS):
        heard = layer(f"hear{step}", context(layer(f"say{step}", state)))
        state = state + (layer(f"keep{step}", state) + heard).clip(min=0)
    return layer("output", state)[:, 0]


class Network:
    """`weights` holds each layer's `_weight` of the shape (inputs, outputs), and its `_bias` if it has one."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self.weights = weights
        self._layers = {}
        for name in (key.removesuffix("_weight") for key in weights if key.endswith("_weight")):
            matrix = weights[f"{name}_weight"].T
            whole = np.arange(max(BLOCK, len(matrix))) % len(matrix)  # a layer fills whole vectors
            bias = weights.get(f"{name}_bias", np.zeros(len(matrix)))
            self._layers[name] = Layer(matrix[whole, None, None], bias[whole], rectified=False)

    def __call__(self, inputs: Floats, groups: Indices, sizes: Floats) -> Floats:
        """`inputs` are squashed rows, and each row of `groups` parts the blocks in one way."""
        voices = np.sqrt(sizes)

        def context(said: Floats) -> Floats:
            heard = np.empty((len(said), 2 + len(groups), said.shape[1]), np.float32)
            add_context(said, groups, voices, heard)
            return heard.reshape(len(said), -1)

        return np.asarray(forward(np.ascontiguousarray(inputs), self._apply, context))

    def _apply(self, name: str, rows: Floats) -> Floats:
        layer = self._layers[name]
        out = np.empty((len(rows), layer.outputs), np.float32)
        layer.fill(out[None], 0, rows[None], 0)
        return out
