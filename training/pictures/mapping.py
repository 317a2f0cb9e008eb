"""Fit the network that maps a page's cells."""

import random
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from imgfilter.pictures.features import measure_pixels
from imgfilter.pictures.network import LAST_LAYER, u_net
from imgfilter_kernels.cells import CELL, MEASURES
from imgfilter_kernels.maps import CORE, CORE_INSET, PICTURE, REACH, SCALE, SIDES, TEXT
from training.pictures.layers import Layers
from training.pictures.pages import Page, alter

SHAPES = {
    "enter": (16, 1, 1, MEASURES),
    "halve1": (32, 2, 2, MEASURES),
    "see1": (32, 3, 3, 32),
    "halve2": (48, 2, 2, 32),
    "see2": (48, 3, 3, 48),
    "halve3": (64, 2, 2, 48),
    "see3": (64, 3, 3, 64),
    "halve4": (64, 2, 2, 64),
    "see4": (64, 3, 3, 64),
    "bottom": (64, 3, 3, 64),
    "join3": (48, 3, 3, 64),
    "join2": (32, 3, 3, 48),
    "join1": (16, 3, 3, 32),
    "join0": (16, 3, 3, 16),
    LAST_LAYER: (16, 1, 1, 16),
}
COPIES = {"corpus": 10, "real": 4, "generated": 3}
CROPS = [(96, 96), (96, 96), (64, 160), (144, 64)]
BATCH = 5
# The planes of a target, after those that the network tells.
COUNTS, SHARE = 12, 13


@dataclass(frozen=True)
class Sample:
    page: Page
    cells: np.ndarray
    text: np.ndarray
    ignored: np.ndarray


def _painted(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape[:2], bool)
    for x0, y0, x1, y1 in (boxes / CELL).round().astype(int):
        mask[y0:y1, x0:x1] = True
    return mask


def samples_of(page: Page) -> list[Sample]:
    dice, pixels, samples = random.Random(page.path.name), page.pixels(), []
    for copy in range(COPIES[page.kind]):
        altered, changed = alter(page, pixels, dice) if copy else (page, pixels)
        cells = (measure_pixels(changed).cells[1:-1, 1:-1] >> 1).astype(np.uint8)
        samples.append(
            Sample(altered, cells, _painted(altered.text, cells.shape), _painted(altered.ignore, cells.shape))
        )
    return samples


def _crop(sample: Sample, size: tuple[int, int], dice: random.Random, cells: np.ndarray, target: np.ndarray) -> None:
    # Drawn past the ends and clipped, so that a page's borders are seen as often as its middle.
    top, left = (
        max(0, min(whole - part, dice.randint(-part // 4, max(0, whole - part) + part // 4)))
        for whole, part in zip(sample.cells.shape, size, strict=False)
    )
    window = np.s_[top : top + size[0], left : left + size[1]]
    rows, columns, _ = sample.cells[window].shape
    cells[:rows, :columns] = sample.cells[window]
    target = target[:, :rows, :columns]
    target[TEXT], target[COUNTS] = sample.text[window], np.where(sample.ignored[window], 0.05, 1)
    target[SCALE] = np.log2(sample.page.scale)
    boxes = (sample.page.pictures / CELL - [left, top] * 2).clip(0, [columns, rows] * 2)
    for x0, y0, x1, y1 in sorted(boxes.tolist(), key=lambda box: (box[0] - box[2]) * (box[3] - box[1])):
        if min(x1 - x0, y1 - y0) <= 0:
            continue
        ys, xs = (
            np.arange(max(0, int(y0) - 2), min(rows, int(y1) + 3)),
            np.arange(max(0, int(x0) - 2), min(columns, int(x1) + 3)),
        )
        near, x, y = target[:, ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1], xs + 0.5, ys[:, None] + 0.5
        reach = np.array(np.broadcast_arrays(x - x0, y - y0, x1 - x, y1 - y), np.float32)
        depth = reach.min(axis=0)
        if min(x1 - x0, y1 - y0) < 4:  # the crop left too little to tell
            near[COUNTS][depth > -1] = 0
            continue
        inside, area = depth > 0, (x1 - x0) * (y1 - y0)
        near[CORE] = np.where(depth > -CORE_INSET, (depth - CORE_INSET + 0.5).clip(0, 1), near[CORE])
        near[PICTURE] = np.maximum(near[PICTURE], (depth + 0.5).clip(0, 1))
        for side in range(4):
            beside = np.minimum(reach[(side + 1) % 4], reach[(side + 3) % 4]) > 0
            near[SIDES + side] = np.maximum(near[SIDES + side], (1 - abs(reach[side])).clip(0) * beside)
        near[REACH : REACH + 4] = np.where(inside, reach, near[REACH : REACH + 4])
        near[SHARE][inside] = area**-0.75
        # A small picture counts as one, like a large one.
        near[COUNTS] = np.where(depth > -1.5, np.clip(25 / area**0.5, 0.6, 3), near[COUNTS])


def _loss(said: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    odds, reach, scale, _ = said.split([REACH, 4, 1, said.shape[1] - SCALE - 1], dim=1)
    worth = torch.tensor([3, 2, 3, 3, 3, 3, 0.5]).view(1, -1, 1, 1) * target[:, COUNTS : COUNTS + 1]
    loss = functional.binary_cross_entropy_with_logits(odds, target[:, :REACH], worth) * REACH
    found, true = reach.clamp(max=6).exp(), target[:, REACH : REACH + 4] + 0.01

    def area(distances):
        left, top, right, bottom = distances.unbind(1)
        return (left + right) * (top + bottom)

    common = area(torch.minimum(found, true))
    loss += 48 * (-(common / (area(found) + area(true) - common)).log() * target[:, SHARE]).mean()
    return loss + 1.5 * ((scale[:, 0] - target[:, SCALE]).square() * target[:, TEXT]).mean()


def fit_mapping(samples: list[Sample], mix: dict[str, float], steps: int, rate: float, start=None) -> dict:
    """`mix` is each kind of page's share of the crops."""
    torch.manual_seed(0)
    dice, layers = random.Random(steps), Layers(SHAPES, start)
    pools = {kind: [sample for sample in samples if sample.page.kind == kind] for kind in mix}
    kinds = [kind for kind in mix if pools[kind]]

    def next_loss():
        size = dice.choice(CROPS)
        cells, target = np.zeros((BATCH, *size, MEASURES), np.uint8), np.zeros((BATCH, SHARE + 1, *size), np.float32)
        for k, kind in enumerate(dice.choices(kinds, [mix[kind] for kind in kinds], k=BATCH)):
            _crop(dice.choice(pools[kind]), size, dice, cells[k], target[k])
        with torch.autocast("cpu", torch.bfloat16):
            maps = torch.from_numpy(cells).permute(0, 3, 1, 2).bfloat16() / 128
            seen = u_net(maps, layers, lambda fine, coarse: fine + functional.interpolate(coarse, scale_factor=2))
            said = layers(LAST_LAYER, seen)
        return _loss(said.contiguous().float(), torch.from_numpy(target))

    layers.fit(next_loss, steps, rate)
    return layers.arrays()
