"""A small network that passes messages between neighbouring units of text, and within groups of them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from imgfilter.learned.layers import Layer
from imgfilter.text.document import Floats, Indices
from imgfilter_kernels.convolution import BLOCK
from imgfilter_kernels.markup import add_context, signed_logs

ROUNDS = 2


def squash(rows: Floats) -> Floats:
    """Bring counts and shares to one scale."""
    squashed = np.empty(rows.shape, np.float32)
    signed_logs(rows.ravel(), squashed.ravel())
    return squashed


def forward(inputs: Any, layer: Callable[[str, Any], Any], with_context: Callable[[Any, Any], Any]) -> Any:
    """The log-odds of each unit, in the first column. This wiring serves training and use alike.

    `with_context(messages, state)` puts before each unit's state the messages of its neighbours and its groups.
    """
    state = layer("input", inputs)
    for step in range(ROUNDS):
        state = state + layer(f"update{step}", with_context(layer(f"send{step}", state), state))
    return layer("output", state)


def is_rectified(layer: str) -> bool:
    return layer.startswith(("input", "update"))


class Network:
    """`weights` holds each layer's `_weight` of the shape (inputs, outputs), and its `_bias`."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self.weights = weights
        self._layers = {}
        for name in (key.removesuffix("_weight") for key in weights if key.endswith("_weight")):
            matrix, bias = weights[f"{name}_weight"].T, weights[f"{name}_bias"]
            whole = np.arange(max(BLOCK, len(matrix))) % len(matrix)  # a layer fills whole vectors
            self._layers[name] = Layer(matrix[whole, None, None], bias[whole], rectified=is_rectified(name))

    def __call__(self, inputs: Floats, groups: Indices, sizes: Floats) -> Floats:
        """`inputs` are squashed rows, and each row of `groups` parts the units in one way."""
        weights = np.sqrt(sizes)

        def with_context(messages: Floats, state: Floats) -> Floats:
            count, width = messages.shape
            joined = np.empty((count, (2 + len(groups)) * width + state.shape[1]), np.float32)
            add_context(messages, groups, weights, np.zeros((groups.size, width + 1), np.float32), joined)
            joined[:, -state.shape[1] :] = state
            return joined

        return np.asarray(forward(inputs, self._apply, with_context)[:, 0])

    def _apply(self, name: str, rows: Floats) -> Floats:
        layer = self._layers[name]
        out = np.empty((len(rows), layer.outputs), np.float32)
        layer.fill(out[None], 0, rows[None], 0)
        return out
