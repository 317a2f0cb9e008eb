"""Fit the block network with torch."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from imgfilter.text.measures import Floats
from imgfilter.text.network import ROUNDS, Network, forward, squash
from training.text.examples import Example

WIDTH, MESSAGE = 64, 16
EPOCHS, PAGES_PER_STEP, BLOCKS_PER_PAGE = 9, 8, 300
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.08
DROPOUT = 0.2  # of features, for a whole page at once: a page's blocks are too alike for noise on each to matter


def _initial(features: int, groupings: int) -> dict[str, torch.Tensor]:
    shapes = {"input": (features, WIDTH), "output": (WIDTH, 1)}
    for step in range(ROUNDS):
        shapes |= {f"say{step}": (WIDTH, MESSAGE), f"keep{step}": (WIDTH, WIDTH)}
        shapes[f"hear{step}"] = (2 + groupings) * MESSAGE, WIDTH
    weights = {f"{name}_weight": (2 * torch.rand(shape) - 1) / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights |= {f"{name}_bias": torch.zeros(shape[1]) for name, shape in shapes.items() if "hear" not in name}
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def _layer(weights: dict[str, torch.Tensor], name: str, values: torch.Tensor) -> torch.Tensor:
    return values @ weights[f"{name}_weight"] + weights.get(f"{name}_bias", 0)


def _sums(values: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    return torch.zeros(int(groups.max()) + 1, *values.shape[1:]).index_add(0, groups, values)


def context(groups: torch.Tensor, voices: torch.Tensor, said: torch.Tensor) -> torch.Tensor:
    """`add_context`, with gradients."""
    spoken = said * voices[:, None]
    means = [(_sums(spoken, way) / (_sums(voices, way)[:, None] + 1e-6)).index_select(0, way) for way in groups]
    return torch.cat([said.roll(1, 0), said.roll(-1, 0), *means], 1)


def _loss(odds: torch.Tensor, labels: torch.Tensor, sizes: torch.Tensor, pages: torch.Tensor) -> torch.Tensor:
    """Cross-entropy in which pages weigh alike, less their mean soft F1."""
    weights = sizes + 2
    weights = weights / torch.maximum(_sums(weights * labels, pages), 0.1 * _sums(weights, pages))[pages]
    entropy = torch.nn.functional.binary_cross_entropy_with_logits(odds, labels, weights, reduction="sum")
    kept = odds.sigmoid() * sizes
    f1 = 2 * _sums(kept * labels, pages) / (_sums(kept + labels * sizes, pages) + 1)
    return entropy / PAGES_PER_STEP - f1.mean()


def fit_network(examples: Sequence[Example], tables: Sequence[Floats], seed: int) -> Network:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    sample = squash(np.concatenate([table[:: 1 + len(table) // 30] for table in tables]))
    mean, spread = sample.mean(axis=0), sample.std(axis=0) + 0.05
    inputs = [(squash(table) - mean) / spread for table in tables]

    def batch(chosen: Sequence[int]) -> list[torch.Tensor]:
        parts, offset = [], 0
        for page, at in enumerate(chosen):
            example, count = examples[at], len(inputs[at])
            rows = np.sort(random.permutation(count)[:BLOCKS_PER_PAGE])
            mask = (random.random(len(mean)) > DROPOUT) / np.float32(1 - DROPOUT)
            groups = np.stack([np.unique(way, return_inverse=True)[1] for way in example.features.groups[:, rows]], 1)
            sizes, pages = example.features.page.sizes[rows], np.full(len(rows), page)
            parts.append((inputs[at][rows] * mask, groups + offset, example.labels[rows], sizes, pages))
            offset += len(rows)
        return [torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True)]

    weights = _initial(len(mean), len(examples[0].features.groups))
    order = np.concatenate([random.permutation(len(examples)) for _ in range(EPOCHS)])
    steps = np.array_split(order, len(order) // PAGES_PER_STEP)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, len(steps), pct_start=0.15)
    for chosen in steps:
        rows, groups, labels, sizes, pages = batch(chosen)
        odds = forward(rows, partial(_layer, weights), partial(context, groups.T.contiguous(), sizes.sqrt()))
        optimiser.zero_grad()
        _loss(odds, labels, sizes, pages).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()

    fitted = {name: tensor.detach().numpy() for name, tensor in weights.items()}
    # The first layer takes over the standardising.
    fitted["input_weight"] /= spread[:, None]
    fitted["input_bias"] -= mean @ fitted["input_weight"]
    return Network(fitted)
