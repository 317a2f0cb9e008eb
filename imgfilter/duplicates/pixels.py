"""Whether two pictures show the same: one is laid exactly over the other, and then no small block may differ.

The numbers here were tuned with `python -m bench.duplicates --half 0`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from imgfilter.model import Pixels
from imgfilter_kernels import comparing
from imgfilter_kernels.comparing import BLOCK, BLOCK_MEASURES, COLOUR, DARKEST, LIGHTEST, PEAK, SHIFT, TERMS, Floats
from imgfilter_kernels.thumbnails import as_rows

Sides = NDArray[np.float64]
"""How far the left, right, top and bottom sides of a picture are moved, as shares of its width or height."""

# Both pictures are resampled to one grid, and the lengths below are in that grid's pixels.
_SIGMA = 0.8  # a blur that hides how each was resized, and leaves small digits legible
_MARGIN = 4  # left out all round, since two crops differ there
_LEAST_SIDE = 2 * _MARGIN + 2 * BLOCK
_USUAL_AREA, _MOST_REDUCTION = 200_000, 2  # larger pictures are reduced for speed, but not until digits blur

# Alignment starts on a coarser grid, where a shift of a few pixels is a small one.
_COARSE_TIMES, _LEAST_COARSE_SIDE = 3, 24
_ROUNDS, _SETTLED_SHIFT, _MOST_SHIFT = 3, 0.1, 4
_FIT_SAMPLES = 12_000
_DAMPING = 50  # keeps a picture without edges where it is
_MOST_SOFTENING = 0.6

# What a block may differ by: levels, plus a multiple of the pair's noise, plus a share of the contrast around it.
_LUMA_LEVELS, _LUMA_PER_NOISE = 4.7, 0.8
_CHROMA_LEVELS, _CHROMA_PER_NOISE = 4.0, 0.4
_CLEAN_SHARE, _SHARE_PER_NOISE, _NOISY_SHARE, _CHROMA_SHARE_TIMES = 0.09, 0.1, 0.17, 1.55
_NOISE_QUANTILE = 0.05  # low, so that two tables in which most digits differ do not pass for noisy
_EDGE_LEVELS = 15  # noise is measured in blocks with this much contrast, since compression leaves flat ones alone
_MOST_NOISE = 10  # levels; JPEG of quality 30 stays below it


def show_the_same(one: Pixels, other: Pixels) -> bool:
    """The answer may depend on the order, by rounding."""
    height, width = min(len(one), len(other)), min(one.shape[1], other.shape[1])
    reduction = min(max(math.sqrt(height * width / _USUAL_AREA), 1), _MOST_REDUCTION)
    grid = round(height / reduction), round(width / reduction)
    if min(grid) < _LEAST_SIDE:
        return False
    times = max(1, min(_COARSE_TIMES, min(grid) / _LEAST_COARSE_SIDE))
    sides, limit = np.zeros(4), _MOST_SHIFT / np.repeat([width, height], 2)
    for shape in (round(grid[0] / times), round(grid[1] / times)), grid:
        fixed, moved = np.empty((2, 3, *shape), np.float32)
        _resample(one, np.zeros(4), fixed)
        for _ in range(_ROUNDS):
            _resample(other, sides, moved)
            shifts, softening = np.split(_fit(fixed[0], moved[0]), [4])
            if np.abs(shifts).max() < _SETTLED_SHIFT:
                break
            sides = (sides + shifts / np.repeat(shape[::-1], 2)).clip(-limit, limit)
    blocks = np.empty((BLOCK_MEASURES, *((side - 2 * _MARGIN) // BLOCK for side in grid)), np.float32)
    across, down = softening.clip(-_MOST_SOFTENING, _MOST_SOFTENING).tolist()
    comparing.block_differences(fixed, moved, _MARGIN, (across, down), blocks)
    return _is_only_noise(blocks)


def _resample(pixels: Pixels, sides: Sides, planes: Floats) -> None:
    height, width = pixels.shape[:2]
    left, right, top, bottom = sides.tolist()
    down = comparing.gaussian_taps(height, top * height, (1 + bottom) * height, planes.shape[1], _SIGMA)
    across = comparing.gaussian_taps(width, left * width, (1 + right) * width, planes.shape[2], _SIGMA)
    comparing.resample(as_rows(pixels), *down, *across, planes)


def _fit(one: Floats, other: Floats) -> NDArray[np.float64]:
    """The TERMS that best turn one luma plane into the other: a Lucas-Kanade step."""
    step = 1 + int(math.sqrt(one.size / _FIT_SAMPLES))
    rows, columns = (math.ceil((side - 2 * _MARGIN) / step) for side in one.shape)
    terms = np.empty((TERMS + 1, rows * columns), np.float32)
    comparing.fit_terms(one, other, _MARGIN, step, terms.reshape(-1, rows, columns))
    products = (terms @ terms.T).astype(float)
    return np.asarray(np.linalg.solve(products[:TERMS, :TERMS] + _DAMPING * np.eye(TERMS), products[:TERMS, TERMS]))


def _is_only_noise(blocks: Floats) -> bool:
    """Compression disturbs every edge a little. An edit disturbs a few blocks by as much as their own contrast."""
    peaks = blocks[PEAK]
    on_edges = peaks[blocks[LIGHTEST] - blocks[DARKEST] > _EDGE_LEVELS]
    typical = on_edges if on_edges.size else peaks.ravel()
    rank = int(_NOISE_QUANTILE * typical.size)
    noise = min(float(np.partition(typical, rank)[rank]), _MOST_NOISE)
    share = min(_CLEAN_SHARE + _SHARE_PER_NOISE * noise, _NOISY_SHARE)
    contrast = _range_around(blocks[DARKEST], blocks[LIGHTEST], 5)
    if (peaks > _LUMA_LEVELS + _LUMA_PER_NOISE * noise + share * contrast).any():
        return False
    # Files keep chroma at half the resolution, so it is compared over two blocks each way.
    pairs = blocks[SHIFT:COLOUR, 1:] + blocks[SHIFT:COLOUR, :-1]
    shifts = np.linalg.norm(pairs[..., 1:] + pairs[..., :-1], axis=0) / 4
    contrast = np.linalg.norm(_range_around(blocks[COLOUR:], blocks[COLOUR:], 4), axis=0)[1:, 1:]
    return not (shifts > _CHROMA_LEVELS + _CHROMA_PER_NOISE * noise + _CHROMA_SHARE_TIMES * share * contrast).any()


def _range_around(least: Floats, greatest: Floats, side: int) -> Floats:
    """The greatest less the least in a square of `side` blocks around each, over the last two axes."""
    both = np.stack([greatest, -least])
    for _ in range(2):
        source = both.copy()
        for reach in range(1, side // 2 + 1):
            np.maximum(both[..., reach:, :], source[..., :-reach, :], out=both[..., reach:, :])
            if 2 * reach < side:
                np.maximum(both[..., :-reach, :], source[..., reach:, :], out=both[..., :-reach, :])
        both = np.ascontiguousarray(both.swapaxes(-1, -2))
    return np.asarray(both[0] + both[1])
