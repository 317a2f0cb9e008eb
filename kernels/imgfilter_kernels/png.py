"""Undoing the row filters of a PNG file with 8 bits to a sample (PNG specification, section 9)."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, inlined
from imgfilter_kernels.lanes import any_lane, convert, load, store, view, where

Bytes = NDArray[np.uint8]

GAP = 64
"""The spare bytes that `unfilter` needs before and after the filtered rows."""

_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)
_RUN = 8  # pixels that are checked at once for a shortcut
_RUN_BYTES = 32


@inlined
def _unfilter_row(data: Bytes, kind: int, source: int, out: int, length: int, channels: int) -> None:
    """For the filters that depend on the pixel to the left. Each vector holds one pixel."""
    corner = convert(load(data, out, 4) & 0, np.int16)
    left = corner
    for start in range(0, length, _RUN * channels):
        # Where Paeth's left and corner pixels are equal it predicts the pixel above, and a page mostly is that.
        if kind == _PAETH and not (any_lane(load(data, source + start, _RUN_BYTES) != 0) or any_lane(left != corner)):
            store(data, out + start, load(data, out - length + start, _RUN_BYTES))
            left = corner = convert(load(data, out - length + start + (_RUN - 1) * channels, 4), np.int16)
            continue
        for at in range(start, min(start + _RUN * channels, length), channels):
            above = convert(load(data, out - length + at, 4), np.int16)
            if kind == _PAETH:
                # The nearest of the three to left + above - corner, with fewer steps that wait for `left`.
                pivot, low, high = corner * 3 - above - left, min(left, above), max(left, above)
                left = where(pivot > low, where(high > pivot, corner, low), high)
            elif kind == _AVERAGE:
                left = (left + above) >> 1
            # Added as bytes, the sum wraps around by itself, which saves another step that the next pixel waits for.
            change = convert(load(data, source + at, 4), np.int16)
            left, corner = view(view(left, np.uint8) + view(change, np.uint8), np.int16), above
            store(data, out + at, convert(left, np.uint8))


@bare_kernel
def unfilter(data: Bytes, height: int, length: int, channels: int) -> bool:
    """Turn the filtered rows into rows of `length` bytes, in place. It says whether all filter types were known.

    `data` holds a row of zeros, GAP bytes, the filtered rows, and GAP bytes. The result follows the row of zeros.
    """
    for y in range(height):
        source, out = length + GAP + y * (length + 1) + 1, (y + 1) * length
        kind = data[source - 1]
        if kind > _PAETH:
            return False
        if kind == _UP or kind == _NONE:  # noqa: SIM109 (a tuple takes longer to compile)
            for at in range(0, length, _RUN_BYTES):
                above = load(data, out - length + at, _RUN_BYTES) & (255 if kind == _UP else 0)
                store(data, out + at, load(data, source + at, _RUN_BYTES) + above)
        else:
            _unfilter_row(data, kind, source, out, length, channels)
    return True


@bare_kernel
def drop_alpha(samples: Bytes, out: Bytes) -> bool:
    """Copy flat RGBA samples to RGB ones, and say whether all were opaque."""
    alphas = 255
    for pixel in range(len(out) // 3):
        source, target = np.uintp(4 * pixel), np.uintp(3 * pixel)
        for channel in range(3):
            out[target + np.uintp(channel)] = samples[source + np.uintp(channel)]
        alphas &= samples[source + np.uintp(3)]
    return alphas == 255
