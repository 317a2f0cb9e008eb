"""Fit the network that maps a page's cells."""

import random
from collections import deque
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from imgfilter.pictures.features import measure_pixels
from imgfilter.pictures.network import (
    COARSE_DEPTH,
    COARSE_OUTPUT,
    FINE_OUTPUT,
    GATE_ODDS,
    HAS_TEXT,
    NEAR_PICTURE,
    SCALE,
    u_net,
)
from imgfilter_kernels.cells import CELL, MEASURES
from imgfilter_kernels.convolution import MAP_UNIT
from imgfilter_kernels.maps import CORE, CORE_INSET, PICTURE, REACH, SIDES, TEXT
from training.pictures.layers import LIMIT, Layers
from training.pictures.pages import Page, alter

SHAPES = {
    "enter": (16, 1, 1, MEASURES),
    "halve1": (32, 2, 2, MEASURES),
    "down1": (32, 3, 3, 32),
    "halve2": (48, 2, 2, 32),
    "down2": (48, 3, 3, 48),
    "halve3": (64, 2, 2, 48),
    "down3": (64, 3, 3, 64),
    "halve4": (96, 2, 2, 64),
    "down4": (96, 3, 3, 96),
    "halve5": (96, 2, 2, 96),
    "down5": (96, 3, 3, 96),
    "bottom": (96, 3, 3, 96),
    "mix4": (96, 3, 3, 96),
    "up4": (64, 3, 3, 96),
    "mix3": (64, 3, 3, 64),
    "up3": (48, 3, 3, 64),
    "up2": (32, 3, 3, 48),
    COARSE_OUTPUT: (16, 1, 1, 32),
    "up1": (16, 3, 3, 32),
    "up0": (16, 3, 3, 16),
    FINE_OUTPUT: (16, 1, 1, 16),
}
# A batch's crops have one size in cells. Few sizes keep PyTorch's convolutions compiled. Some are odd, as pages are.
CROP_ROWS, CROP_COLUMNS, BATCH_CELLS = (50, 99, 168), (45, 93, 128, 144, 160, 240), 64_000
POOL = 300  # pages
GATE_MARGIN = 2  # cells around a picture in which the fine layers run
# A target's planes after those of the network's output: a cell's weight in the losses of the odds and of the distances,
# whether it is ignored, and the page's scale.
WEIGHT, REACH_WEIGHT, IGNORED, PAGE_SCALE, PLANES = range(REACH + 4, REACH + 9)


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


def sample_of(page: Page, dice: random.Random) -> Sample:
    altered, pixels = alter(page, page.pixels(), dice)
    cells = measure_pixels(pixels).cells[1:-1, 1:-1]
    return Sample(altered, cells, _painted(altered.text, cells.shape), _painted(altered.ignore, cells.shape))


def _crop(sample: Sample, size: tuple[int, int], dice: random.Random, cells: np.ndarray, target: np.ndarray) -> None:
    # Drawn past the ends and clipped, so that a page's borders are seen as often as its middle.
    top, left = (
        max(0, min(whole - part, dice.randint(-part // 4, max(0, whole - part) + part // 4)))
        for whole, part in zip(sample.cells.shape, size, strict=False)
    )
    window = np.s_[top : top + size[0], left : left + size[1]]
    rows, columns = size
    cells[:] = sample.cells[window]
    target[TEXT], target[IGNORED] = sample.text[window], sample.ignored[window]
    target[WEIGHT], target[PAGE_SCALE] = 1 - 0.95 * target[IGNORED], np.log2(sample.page.scale)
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
            near[WEIGHT][depth > -1] = 0
            continue
        inside, area = depth > 0, (x1 - x0) * (y1 - y0)
        near[CORE] = np.where(depth > -CORE_INSET, (depth - CORE_INSET + 0.5).clip(0, 1), near[CORE])
        near[PICTURE] = np.maximum(near[PICTURE], (depth + 0.5).clip(0, 1))
        for side in range(4):
            beside = np.minimum(reach[(side + 1) % 4], reach[(side + 3) % 4]) > 0
            near[SIDES + side] = np.maximum(near[SIDES + side], (1 - abs(reach[side])).clip(0) * beside)
        near[REACH : REACH + 4] = np.where(inside, reach, near[REACH : REACH + 4])
        near[REACH_WEIGHT][inside] = area**-0.75
        # A small picture counts as one, like a large one.
        near[WEIGHT] = np.where(depth > -1.5, np.clip(25 / area**0.5, 0.6, 3), near[WEIGHT])


def _coarsened(plane: torch.Tensor, pool=functional.avg_pool2d) -> torch.Tensor:
    return pool(plane, 1 << COARSE_DEPTH, ceil_mode=True)


def _enlarged(maps: torch.Tensor, times: int, like: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(maps, scale_factor=times)[..., : like.shape[2], : like.shape[3]]


class _Batch:
    """The operations of `u_net` on some crops, and their loss. The gate is also held open wherever it should be."""

    def __init__(self, layers: Layers, target: torch.Tensor) -> None:
        self.layer, self.target = layers, target
        near = functional.max_pool2d(target[:, PICTURE, None], (2 * GATE_MARGIN + 1, 1), 1, (GATE_MARGIN, 0))
        near = functional.max_pool2d(near, (1, 2 * GATE_MARGIN + 1), 1, (0, GATE_MARGIN))
        self.near = _coarsened(near, functional.max_pool2d) > 0.3

    def is_open(self, coarse: torch.Tensor, shift: int, like: torch.Tensor) -> torch.Tensor:
        return _enlarged((self.near | (coarse[:, NEAR_PICTURE, None] > GATE_ODDS)).to(like.dtype), 1 << shift, like)

    def add(self, one, other):
        return functional.hardtanh_(one + other, -1, LIMIT)

    def merge(self, fine, coarse, gate=None, shift=0):
        merged = self.add(fine, _enlarged(coarse, 2, fine))
        return merged if gate is None else merged * self.is_open(gate, shift, fine)

    def coarse_loss(self, coarse: torch.Tensor) -> torch.Tensor:
        text, ignored, scale = _coarsened(self.target[:, [TEXT, IGNORED, PAGE_SCALE]]).unbind(1)
        # Icons are ignored, but a user may ask for pictures that small, so the gate leans towards opening for them.
        near = torch.maximum(self.near[:, 0].float(), 0.3 * (ignored > 0.3))
        loss = 2 * functional.binary_cross_entropy_with_logits(coarse[:, NEAR_PICTURE], near)
        loss += 0.3 * functional.binary_cross_entropy_with_logits(coarse[:, HAS_TEXT], (text > 0.3).float())
        return loss + ((coarse[:, SCALE] - scale).square() * text).mean()

    def fine_loss(self, fine: torch.Tensor, coarse: torch.Tensor) -> torch.Tensor:
        odds, reach = fine[:, : REACH + 4].contiguous().float().split([REACH, 4], dim=1)
        target = self.target
        target[:, TEXT] *= self.is_open(coarse, COARSE_DEPTH, odds)[:, 0]
        weights = torch.tensor([3, 2, 3, 3, 3, 3, 0.5]).view(1, -1, 1, 1) * target[:, WEIGHT, None]
        loss = functional.binary_cross_entropy_with_logits(odds, target[:, :REACH], weights) * REACH
        inside = target[:, REACH_WEIGHT] > 0
        found = reach.permute(0, 2, 3, 1)[inside].clamp(max=6).exp()
        true = target[:, REACH : REACH + 4].permute(0, 2, 3, 1)[inside] + 0.01

        def area(distances):
            left, top, right, bottom = distances.unbind(1)
            return (left + right) * (top + bottom)

        common = area(torch.minimum(found, true))
        misses = -(common / (area(found) + area(true) - common)).log()
        return loss + 48 * (misses * target[:, REACH_WEIGHT][inside]).sum() / inside.numel()


def fit_mapping(pages: list[Page], mix: dict[str, float], steps: int, rate: float, start=None) -> dict:
    """`mix` is each kind of page's share. Crops come from a pool of altered pages that is renewed all the time."""
    torch.manual_seed(0)
    dice, layers, pool = random.Random(steps), Layers(SHAPES, start), deque[Sample](maxlen=POOL)
    kinds = {kind: some for kind in mix if (some := [page for page in pages if page.kind == kind])}

    def renew(count: int) -> None:
        while count:
            sample = sample_of(dice.choice(*dice.choices([*kinds.values()], [mix[kind] for kind in kinds])), dice)
            if len(sample.cells) >= CROP_ROWS[0] and sample.cells.shape[1] >= CROP_COLUMNS[0]:
                pool.append(sample)
                count -= 1

    def next_loss():
        renew(1 if pool else POOL)
        first = dice.choice(pool)
        rows = dice.choice([rows for rows in CROP_ROWS if rows <= len(first.cells)][-2:])
        columns = max(columns for columns in CROP_COLUMNS if columns <= first.cells.shape[1])
        fitting = [each for each in pool if len(each.cells) >= rows and columns <= each.cells.shape[1] <= 1.8 * columns]
        samples = [first, *dice.choices(fitting or [first], k=round(BATCH_CELLS / (rows * columns)) - 1)]
        cells = np.zeros((len(samples), rows, columns, MEASURES), np.int8)
        target = np.zeros((len(samples), PLANES, rows, columns), np.float32)
        for sample, own_cells, own_target in zip(samples, cells, target, strict=True):
            _crop(sample, (rows, columns), dice, own_cells, own_target)
        batch = _Batch(layers, torch.from_numpy(target))
        with torch.autocast("cpu", torch.bfloat16):
            coarse, hidden = u_net(torch.from_numpy(cells).permute(0, 3, 1, 2).bfloat16() / MAP_UNIT, batch)
            fine = layers(FINE_OUTPUT, hidden)
        return batch.coarse_loss(coarse.float()) + batch.fine_loss(fine, coarse)

    layers.fit(next_loss, steps, rate)
    return layers.arrays()
