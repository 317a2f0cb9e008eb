"""Samples of any depth and with any channels, turned into RGB pixels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter.errors import ArgumentError
from imgfilter.model import Pixels

_STRIP_ROWS = 256


def to_pixels(samples: NDArray[Any]) -> Pixels:
    """From grey, RGB or RGBA. Types other than uint8 and uint16 run from 0 to 1, or from 0 to 255."""
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] > 4 or samples.size == 0:
        raise ArgumentError(
            f"an image array has the shape (height, width) or (height, width, 3 or 4), not {samples.shape}"
        )
    if samples.dtype.str[1:] == "u2":
        samples = (samples >> 8).astype(np.uint8)
    elif samples.dtype != np.uint8:
        if samples.dtype.kind not in "biuf" or not 0 <= samples.min() <= samples.max() <= 255:
            raise ArgumentError(f"an image array of {samples.dtype} must run from 0 to 1, or from 0 to 255")
        samples = np.rint(samples * (255.0 if samples.max() <= 1 else 1.0)).astype(np.uint8)
    samples = flatten(samples)
    return np.ascontiguousarray(samples) if samples.shape[2] == 3 else samples.repeat(3, axis=2)


def displayable(samples: NDArray[Any]) -> NDArray[Any]:
    """A file's floats and wide integers have no fixed white. Those past 0 to 255 are stretched, and NaN is white."""
    if samples.dtype.str[1:] in ("u1", "u2"):
        return samples
    finite = samples[np.isfinite(samples)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    if low >= 0 and high <= 255:
        low, high = 0, 1 if high <= 1 else 255
    shares = (np.nan_to_num(samples.astype(float), nan=high, posinf=high, neginf=low) - low) / (high - low or 1)
    return np.asarray(np.rint(255 * shares), np.uint8)


def flatten(samples: NDArray[Any]) -> NDArray[Any]:
    """Lay integer samples that have alpha on white, as a browser shows them."""
    if samples.ndim == 2 or samples.shape[2] in (1, 3):
        return samples
    white = np.iinfo(samples.dtype).max
    flat = np.empty((*samples.shape[:2], samples.shape[2] - 1), samples.dtype)
    for top in range(0, len(samples), _STRIP_ROWS):
        strip = samples[top : top + _STRIP_ROWS]
        for channel in range(flat.shape[2]):
            flat[top : top + _STRIP_ROWS, :, channel] = strip[..., channel]
        if strip[..., -1].min() < white:
            ink = (white - strip[..., :-1]).astype(np.uint32) * strip[..., -1:]
            flat[top : top + _STRIP_ROWS] = white - (ink + white // 2) // white
    return flat
