"""Fit the block network with torch."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from imgfilter.text.document import Floats
from imgfilter.text.network import ROUNDS, Network, forward, is_rectified, squash
from training.text.examples import Example

WIDTH, MESSAGE = 64, 16
EPOCHS, PAGES_PER_STEP, BLOCKS_PER_PAGE = 7, 8, 300
LEARNING_RATE, WEIGHT_DECAY = 2.5e-3, 0.08
PAGE_TYPES = "article", "documentation", "service", "forum", "listing", "collection", "product"
F1_LOSS = 2
TYPE_LOSS = 0.5  # the network also learns to tell the type of page, on which so much depends
# A page's features are all shifted, and some dropped, alike for its units, which are too alike for noise on each to
# matter. This keeps the network from knowing the training sites by heart. The shift is in standard deviations.
NOISE, DROPOUT = 0.55, 0.1


def _initial(features: int, groupings: int) -> dict[str, torch.Tensor]:
    shapes = {"input": (features, WIDTH), "output": (WIDTH, 1 + len(PAGE_TYPES))}
    for step in range(ROUNDS):
        shapes |= {f"send{step}": (WIDTH, MESSAGE), f"update{step}": ((2 + groupings) * MESSAGE + WIDTH, WIDTH)}
    weights = {f"{name}_weight": (2 * torch.rand(shape) - 1) / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights |= {f"{name}_bias": torch.zeros(shape[1]) for name, shape in shapes.items()}
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def _layer(weights: dict[str, torch.Tensor], name: str, values: torch.Tensor) -> torch.Tensor:
    sums = values @ weights[f"{name}_weight"] + weights[f"{name}_bias"]
    return sums.relu() if is_rectified(name) else sums


def _sums(values: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    return torch.zeros(int(groups.max()) + 1, *values.shape[1:]).index_add(0, groups, values)


def with_context(
    groups: torch.Tensor, weights: torch.Tensor, messages: torch.Tensor, state: torch.Tensor
) -> torch.Tensor:
    """`add_context`, with gradients."""
    weighted = messages * weights[:, None]
    means = [(_sums(weighted, way) / (_sums(weights, way)[:, None] + 1e-6)).index_select(0, way) for way in groups]
    return torch.cat([messages.roll(1, 0), messages.roll(-1, 0), *means, state], 1)


def _loss(odds: torch.Tensor, labels: torch.Tensor, sizes: torch.Tensor, pages: torch.Tensor) -> torch.Tensor:
    """Cross-entropy in which pages weigh alike, less their mean soft F1."""
    weights = sizes + 2
    weights = weights / torch.maximum(_sums(weights * labels, pages), 0.1 * _sums(weights, pages))[pages]
    entropy = torch.nn.functional.binary_cross_entropy_with_logits(odds, labels, weights, reduction="sum")
    kept = odds.sigmoid() * sizes
    f1 = 2 * _sums(kept * labels, pages) / (_sums(kept + labels * sizes, pages) + 1)
    return entropy / PAGES_PER_STEP - F1_LOSS * f1.mean()


def fit_network(examples: Sequence[Example], tables: Sequence[Floats], seed: int) -> Network:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    sample = squash(np.concatenate([table[:: 1 + len(table) // 30] for table in tables]))
    mean, spread = sample.mean(axis=0), sample.std(axis=0) + 0.05
    inputs = [(squash(table) - mean) / spread for table in tables]

    labels = [example.unit_labels for example in examples]

    def batch(chosen: Sequence[int]) -> list[torch.Tensor]:
        parts, offset = [], 0
        for page, at in enumerate(chosen):
            example, count = examples[at], len(inputs[at])
            rows = np.sort(random.permutation(count)[:BLOCKS_PER_PAGE])
            shift = NOISE * random.standard_normal(len(mean), np.float32)
            mask = (random.random(len(mean)) > DROPOUT) / np.float32(1 - DROPOUT)
            groups = np.stack([np.unique(way, return_inverse=True)[1] for way in example.features.groups[:, rows]], 1)
            sizes, pages = example.features.sizes[rows], np.full(len(rows), page)
            parts.append(((inputs[at][rows] + shift) * mask, groups + offset, labels[at][rows], sizes, pages))
            offset += len(rows)
        return [torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True)]

    weights = _initial(len(mean), len(examples[0].features.groups))
    epoch = np.repeat(np.arange(len(examples)), [example.weight for example in examples])
    order = np.concatenate([random.permutation(epoch) for _ in range(EPOCHS)])
    steps = np.array_split(order, len(order) // PAGES_PER_STEP)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, len(steps), pct_start=0.15)
    for chosen in steps:
        rows, groups, targets, sizes, pages = batch(chosen)
        odds = forward(rows, partial(_layer, weights), partial(with_context, groups.T.contiguous(), sizes.sqrt()))
        optimiser.zero_grad()
        types = torch.tensor([PAGE_TYPES.index(examples[at].page_type) for at in chosen])
        guessed = _sums(odds[:, 1:], pages) / _sums(torch.ones(len(pages), 1), pages)
        loss = _loss(odds[:, 0], targets, sizes, pages) + TYPE_LOSS * torch.nn.functional.cross_entropy(guessed, types)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()

    fitted = {name: tensor.detach().numpy() for name, tensor in weights.items()}
    # The first layer takes over the standardising.
    fitted["input_weight"] /= spread[:, None]
    fitted["input_bias"] -= mean @ fitted["input_weight"]
    return Network(fitted)
