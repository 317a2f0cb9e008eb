"""Comparing pictures. A fingerprint proposes candidates, and the pixels confirm them."""

import base64
import hashlib
import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from imgfilter.model import Pixels

SIDE = 16
"""A picture's fingerprint is SIDE x SIDE grey cells, and then 4 x 4 RGB cells."""

_GREY = np.array([0.299, 0.587, 0.114], np.float32)
# A hash is the signs of this many projections of a picture. A copy may differ where they are nearest to zero.
_HASH_BITS, _DOUBTFUL_BITS = 24, 5
_FLIPS = (np.arange(1 << _DOUBTFUL_BITS)[:, None] >> np.arange(_DOUBTFUL_BITS)) & 1
# How far a copy may be from its original. They were set on every other screenshot and article of the corpus.
_SHAPE_GAP = 0.06  # of the logarithm of width over height
_CELL_GAP, _COLOUR_GAP = 28, 12  # levels, in the worst cell
_MEAN_GAP = 0.15  # of the picture's contrast
_SPOT_LEVELS, _SPOT_TIMES = 5, 6  # a cell that differs by this much more than the mean shows an edit, not noise


def picture_fingerprint(pixels: Pixels) -> str:
    from imgfilter_kernels.thumbnails import shrink

    cells = np.empty((SIDE, SIDE, 3), np.float32)
    shrink(np.require(pixels, requirements=("C", "W")).reshape(len(pixels), -1), cells)
    colours = np.empty((4, 4, 3), np.float32)
    shrink(cells.astype(np.uint8).reshape(SIDE, -1), colours)
    levels = np.concatenate([(cells @ _GREY).ravel(), colours.ravel()]) + 0.5
    return base64.b64encode(levels.astype(np.uint8).tobytes()).decode()


def lookup_hashes(fingerprint: str) -> list[int]:
    """The hash to index the picture under, and then the others under which a copy may be indexed."""
    projected = _levels(fingerprint)[: SIDE**2] @ _projections()
    own = (projected > 1e-3) @ (1 << np.arange(_HASH_BITS))
    doubtful = 1 << np.abs(projected).argsort()[:_DOUBTFUL_BITS]
    hashes: list[int] = (own ^ (_FLIPS @ doubtful)).tolist()
    return hashes


def likely_copies(fingerprint: str, size: tuple[int, int], others: Sequence[tuple[str, tuple[int, int]]]) -> list[int]:
    """Which of the others, each a fingerprint and a (width, height), are worth comparing by pixels, likeliest first."""
    return [
        index
        for index, (theirs, (width, height)) in enumerate(others)
        if abs(np.log(size[0] * height / (size[1] * width))) <= _SHAPE_GAP
        and _look_alike(_levels(fingerprint), _levels(theirs))
    ]


def is_same_picture(one: Pixels, other: Pixels) -> bool:
    """Whether the two differ only by size and compression."""
    return _look_alike(_levels(picture_fingerprint(one)), _levels(picture_fingerprint(other)))


def sharpness(pixels: Pixels) -> float:
    """From 0 for a blur to 1 for crisp edges."""
    from skimage.measure import blur_effect

    return round(1 - float(np.nan_to_num(blur_effect(pixels[..., 1]), nan=1)), 3)


def quality(size: tuple[int, int], natural_size: tuple[int, int] | None, sharpness: float | None) -> int:
    """Ranks the copies of one picture: larger and sharper is higher. Copies that are about as good tie."""
    area = min(size[0] * size[1], natural_size[0] * natural_size[1]) if natural_size else size[0] * size[1]
    return round(4 * math.log2(max(area, 1) * max(sharpness or 0.5, 0.01) ** 2))


def _levels(fingerprint: str) -> NDArray[np.uint8]:
    return np.frombuffer(base64.b64decode(fingerprint), np.uint8)


@cache
def _projections() -> NDArray[np.float64]:
    """Random mixes of the cosine waves up to the eighth. Short waves weigh more, as pictures have less of them."""
    order = np.arange(8)
    waves = np.cos(np.pi * order[:, None] * (np.arange(SIDE) + 0.5) / SIDE)
    noise = np.frombuffer(hashlib.shake_128().digest(_HASH_BITS * 64), np.int8)  # numpy.random is slow to import
    weights = noise.reshape(_HASH_BITS, 8, 8) * np.hypot(order, order[:, None])
    return np.asarray(waves.T @ weights @ waves, float).reshape(_HASH_BITS, -1).T


def _look_alike(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> bool:
    gaps = np.abs(one.astype(np.int16) - other)
    grey, colour = gaps[: SIDE**2], gaps[SIDE**2 :]
    if grey.max() > _CELL_GAP or colour.max() > _COLOUR_GAP:
        return False
    mean = np.sqrt(grey @ grey.astype(float) / SIDE**2)
    return bool(grey.max() <= _SPOT_LEVELS + _SPOT_TIMES * mean and mean <= _MEAN_GAP * one[: SIDE**2].std())
