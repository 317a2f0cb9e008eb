"""A small network in which each block hears from its neighbours and from the groups that it belongs to."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from imgfilter.text.measures import Floats, Indices
from imgfilter_kernels.markup import add_context

ROUNDS = 2
_BATCH = 16  # rows in one product: BLAS starts no threads for so few, and threads would fight other workers


def squash(rows: Floats) -> Floats:
    """Bring counts and shares to one scale."""
    return np.arcsinh(4 * rows)


def forward(weights: Mapping[str, Any], inputs: Any, context: Callable[[Any], Any]) -> Any:
    """The log-odds of each block. Written for numpy and torch alike, since training runs it too."""

    def layer(name: str, values: Any) -> Any:
        return values @ weights[f"{name}_weight"] + weights[f"{name}_bias"]

    state = layer("input", inputs).clip(min=0)
    for step in range(ROUNDS):
        heard = context(layer(f"say{step}", state)) @ weights[f"hear{step}_weight"]
        state = state + (layer(f"keep{step}", state) + heard).clip(min=0)
    return layer("output", state)[..., 0]


def run_network(weights: Mapping[str, Floats], inputs: Floats, groups: Indices, sizes: Floats) -> Floats:
    """`inputs` are squashed rows, and each row of `groups` parts the blocks in one way."""
    count, voices = len(inputs), np.sqrt(sizes)
    batches = np.zeros((-(-count // _BATCH), _BATCH, inputs.shape[1]), np.float32)
    batches.reshape(-1, inputs.shape[1])[:count] = inputs

    def context(said: Floats) -> Floats:
        width = said.shape[-1]
        heard = np.zeros((len(said) * _BATCH, 2 + len(groups), width), np.float32)
        add_context(said.reshape(-1, width)[:count], groups, voices, heard)
        return heard.reshape(len(said), _BATCH, -1)

    return np.asarray(forward(weights, batches, context).reshape(-1)[:count])
