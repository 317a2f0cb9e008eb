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
_HASH_BITS, _DOUBTFUL_BITS = 24, 6
_FLIPS = (np.arange(1 << _DOUBTFUL_BITS)[:, None] >> np.arange(_DOUBTFUL_BITS)) & 1
_WAVES = 6

# Limits on a candidate. They are wide, as they only save comparing pixels in vain.
_MOST_STRETCH = 1.25  # between the shapes of two copies
_THUMBNAIL_SIDE, _THUMBNAIL_STRETCH = 160, 4  # a thumbnail is often squeezed into a fixed shape
_GREY_GAP, _GREY_GAP_SHARE = 4, 0.7  # the root mean square over the cells: levels, and a share of the contrast
_COLOUR_GAP = 24  # levels, in the mean over the colour cells
_PLAIN_GAP_WEIGHT = 0.01

_SHARPNESS_LINES = 24  # read along each axis
_ROUNDING_NOISE = 6  # without it, the steps of one level in a smooth gradient would count as crisp edges
_USUAL_SHARPNESS = 0.3
_LEAST_SHARPNESS = 0.06  # so that a large picture of fog still beats its thumbnail
_SHARPNESS_POWER = 1.75  # at which neither enlarging nor shrinking a picture raises its quality
_STEPS_PER_DOUBLING = 3


def picture_fingerprint(pixels: Pixels) -> str:
    from imgfilter_kernels.thumbnails import shrink

    cells = shrink(pixels, SIDE)
    colours = np.floor(cells + 1e-3).reshape(4, SIDE // 4, 4, SIDE // 4, 3).sum(axis=(1, 3)) / (SIDE // 4) ** 2
    levels = np.concatenate([(cells @ _GREY).ravel(), colours.ravel()]) + 0.5
    return base64.b64encode(levels.astype(np.uint8).tobytes()).decode()


def lookup_hashes(fingerprint: str) -> list[int]:
    """The hash to index the picture under, and then the others under which a copy may be indexed."""
    projected = _levels([fingerprint])[0, : SIDE**2] @ _projections()
    own = (projected > 1e-3) @ (1 << np.arange(_HASH_BITS))
    doubtful = 1 << np.abs(projected).argsort()[:_DOUBTFUL_BITS]
    hashes: list[int] = (own ^ (_FLIPS @ doubtful)).tolist()
    return hashes


def likely_copies(fingerprint: str, size: tuple[int, int], others: Sequence[tuple[str, tuple[int, int]]]) -> list[int]:
    """Which of the others, each a fingerprint and a (width, height), are worth comparing by pixels, likeliest first."""
    fitting = np.flatnonzero([_shapes_agree(size, theirs) for _, theirs in others])
    if not len(fitting):
        return []
    levels = _levels([fingerprint, *(others[index][0] for index in fitting.tolist())]).astype(np.float32)
    # The outermost cells change most with the crop.
    grey = levels[:, : SIDE**2].reshape(-1, SIDE, SIDE)[:, 1:-1, 1:-1]
    gaps, colour_gaps = grey[1:] - grey[0], np.abs(levels[1:, SIDE**2 :] - levels[0, SIDE**2 :]).mean(axis=1)
    plain = np.square(gaps).mean(axis=(1, 2))
    near = (np.sqrt(plain) <= _GREY_GAP + _GREY_GAP_SHARE * grey[0].std()) & (colour_gaps <= _COLOUR_GAP)
    # Another crop moves a title bar or a rule, which changes whole rows or columns of cells. That counts for little.
    gaps -= gaps.mean(axis=1, keepdims=True)
    gaps -= gaps.mean(axis=2, keepdims=True)
    order = np.argsort(np.square(gaps).mean(axis=(1, 2)) + _PLAIN_GAP_WEIGHT * (plain + colour_gaps**2), kind="stable")
    likely: list[int] = fitting[order[near[order]]].tolist()
    return likely


def is_same_picture(one: Pixels, other: Pixels) -> bool:
    """Whether the two differ only by size, compression, and a pixel or two of their crops. Their order does not matter.

    This is not transitive: a thumbnail is too small to show a digit, so it matches two tables that differ in one.
    """
    from imgfilter.duplicates.pixels import show_the_same

    if one.shape == other.shape:
        ours, theirs = one.tobytes(), other.tobytes()
        if ours == theirs:
            return True
        is_first = ours < theirs
    else:
        is_first = (one.size, one.shape) < (other.size, other.shape)
    if not _shapes_agree((one.shape[1], len(one)), (other.shape[1], len(other))):
        return False
    return show_the_same(one, other) if is_first else show_the_same(other, one)


def sharpness(pixels: Pixels) -> float:
    """From 0 for a blur towards 1 for the finest detail. Sharp photos have about 0.3, and text 0.5.

    It is the share of the picture's gradients that a slight blur takes away: one less scikit-image's `blur_effect`
    (Crete et al., 2007) with `h_size=3`, averaged over both axes, on a sample of the rows and columns.
    """
    from imgfilter_kernels.thumbnails import as_rows, edge_loss

    flat, (height, width) = as_rows(pixels).ravel(), pixels.shape[:2]
    across = edge_loss(flat, height, 3 * width, width, 3, max(1, height // _SHARPNESS_LINES), _ROUNDING_NOISE)
    down = edge_loss(flat, width, 3, height, 3 * width, max(1, width // _SHARPNESS_LINES), _ROUNDING_NOISE)
    return round((across + down) / 2, 3)


def quality(size: tuple[int, int], natural_size: tuple[int, int] | None, sharpness: float | None) -> int:
    """Ranks the copies of one picture by the detail that they hold. Copies that are about as good mostly tie.

    `size` is the crop's, and `natural_size` that of the picture's own file.
    """
    sharpness = _USUAL_SHARPNESS if sharpness is None else max(sharpness, _LEAST_SHARPNESS)
    detail = math.sqrt(max(math.prod(size), 1)) * sharpness**_SHARPNESS_POWER
    if natural_size and math.prod(natural_size):
        # However a page enlarges a file, it shows no more than a sharp picture of the file's size.
        detail = min(detail, math.sqrt(math.prod(natural_size)) * max(sharpness, _USUAL_SHARPNESS) ** _SHARPNESS_POWER)
    return round(_STEPS_PER_DOUBLING * math.log2(detail))


def _shapes_agree(one: tuple[int, int], other: tuple[int, int]) -> bool:
    smaller, larger = sorted((max(one), max(other)))
    is_thumbnail = smaller <= _THUMBNAIL_SIDE and smaller < larger
    narrower, wider = sorted((one[0] * other[1], one[1] * other[0]))
    return wider <= narrower * (_THUMBNAIL_STRETCH if is_thumbnail else _MOST_STRETCH)


def _levels(fingerprints: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(map(base64.b64decode, fingerprints)), np.uint8).reshape(len(fingerprints), -1)


@cache
def _projections() -> NDArray[np.float64]:
    """Random mixes of long cosine waves, faded towards the borders, where crops differ. Each sums to zero.

    Shorter waves weigh more, as pictures have less of them.
    """
    order, places = np.arange(_WAVES), np.pi * (np.arange(SIDE) + 0.5) / SIDE
    waves, fade = np.cos(order[:, None] * places), np.outer(np.sin(places), np.sin(places)).ravel()
    # numpy.random is slow to import, and does not promise the same numbers in every release.
    noise = np.frombuffer(hashlib.shake_128().digest(_HASH_BITS * _WAVES**2), np.int8)
    weights = noise.reshape(_HASH_BITS, _WAVES, _WAVES) * np.hypot(order, order[:, None])
    mixes = (waves.T @ weights @ waves).reshape(_HASH_BITS, -1) * fade
    mixes -= mixes.sum(axis=1, keepdims=True) * fade / fade.sum()
    return np.asarray(mixes.T / np.linalg.norm(mixes, axis=1))
