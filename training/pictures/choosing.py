"""Fit what follows the map: the network that places sides, and the trees that judge boxes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from bench.picture_scores import areas, intersections, overlaps
from imgfilter.learned.forest import Forest
from imgfilter.pictures.box_features import describe
from imgfilter.pictures.candidates import place, profiles_of, propose
from imgfilter.pictures.detector import LEAST_PROPOSAL
from imgfilter.pictures.features import PixelFeatures
from imgfilter.pictures.network import SIDE_LAYERS, Networks
from imgfilter_kernels.convolution import MAP_UNIT
from imgfilter_kernels.maps import CHANNELS, PROFILE
from training.boosting import fit_forest
from training.pictures.layers import Layers
from training.pictures.pages import Page

SIDE_WINDOWS = 5, 5, 5, 1
PLACES = PROFILE - sum(width - 1 for width in SIDE_WINDOWS)
BEST_ODDS = 4
WORTH = {"corpus": 1.0, "site": 0.8, "manual": 1.0, "generated": 0.4, "grids": 0.4}


@dataclass(frozen=True)
class Mapped:
    """A page, mapped by a network that has not seen its site if the corpus has that site."""

    page: Page
    features: PixelFeatures
    maps: np.ndarray


def side_examples(mapped: Mapped) -> tuple[np.ndarray, np.ndarray]:
    """The profiles of rough sides that have their true side in reach, and its place."""
    rough = propose(mapped.features, mapped.maps, LEAST_PROPOSAL).boxes
    truth = np.vstack([mapped.page.pictures, [0, 0, 1, 1]])
    likeness = overlaps(rough, truth)
    rough, nearest = rough[likeness.max(axis=1) > 0.55], truth[likeness.argmax(axis=1)[likeness.max(axis=1) > 0.55]]
    places = ((nearest - rough) * [1, 1, -1, -1]).astype(int) + PLACES // 2
    reached = (places >= 0) & (places < PLACES)
    return profiles_of(mapped.features, mapped.maps, rough)[reached.ravel()], places[reached]


def fit_sides(examples: list[tuple[Page, np.ndarray, np.ndarray]], steps: int) -> dict:
    torch.manual_seed(0)
    profiles, places = (torch.from_numpy(np.concatenate([example[k] for example in examples])) for k in (1, 2))
    worth = torch.cat([torch.full((len(some),), WORTH[page.kind]) for page, _, some in examples])
    order = iter(torch.multinomial(worth, steps * 256, replacement=True).view(steps, -1))
    layers = Layers(
        {name: (CHANNELS, 1, width, CHANNELS) for name, width in zip(SIDE_LAYERS, SIDE_WINDOWS, strict=True)}
    )

    def next_loss():
        batch = next(order)
        odds = profiles[batch][None].permute(0, 3, 1, 2) / MAP_UNIT
        for name in SIDE_LAYERS:
            odds = layers(name, odds)
        # A side that is one pixel off is nearly as good.
        near = (torch.arange(PLACES) - places[batch, None]).abs() <= 1
        nearly = -odds[0, 0].log_softmax(dim=1).masked_fill(~near, -1e4).logsumexp(dim=1).mean()
        # Only the differences between the odds count, so their level is held where int8 has room for them.
        drift = (odds[0, 0].logsumexp(dim=1) - BEST_ODDS).square().mean()
        return functional.cross_entropy(odds[0, 0], places[batch]) + nearly + 0.01 * drift

    layers.fit(next_loss, steps, 6e-3)
    return layers.arrays()


@dataclass(frozen=True)
class Described:
    page: Page
    boxes: np.ndarray
    rows: np.ndarray


def box_examples(mapped: Mapped, networks: Networks) -> Described:
    features, maps, scale = mapped.features, mapped.maps, mapped.page.scale
    placed, side_features = place(features, maps, propose(features, maps, LEAST_PROPOSAL), networks)
    return Described(mapped.page, placed.boxes, describe(features, maps, placed, side_features, scale))


def fit_judges(examples: list[Described]) -> tuple[Forest, Forest]:
    """The trees for "is a picture" and "is exact". Boxes in doubtful areas teach little."""
    likeness, worth = [], []
    for example in examples:
        page, boxes = example.page, example.boxes
        likeness.append(overlaps(boxes, page.pictures).max(axis=1, initial=0))
        doubtful = (intersections(boxes, page.ignore).sum(axis=1) > 0.7 * areas(boxes)) & (likeness[-1] < 0.5)
        worth.append(np.where(doubtful, 0.02, 1) * WORTH[page.kind])
    rows, likeness, worth = map(np.concatenate, ([example.rows for example in examples], likeness, worth))
    settings = {"learning_rate": 0.06, "feature_fraction": 0.15, "min_data_in_leaf": 40, "lambda_l2": 10, "max_bin": 63}
    return (
        fit_forest(rows, ((likeness - 0.45) / 0.25).clip(0, 1), worth, trees=350, depth=7, **settings),
        fit_forest(rows, ((likeness - 0.8) / 0.18).clip(0, 1), worth, trees=350, depth=7, **settings),
    )
