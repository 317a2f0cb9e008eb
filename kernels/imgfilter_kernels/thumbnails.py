"""Small summaries of a picture, which comes as rows of RGB bytes in the shape (height, 3 * width)."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel


def as_rows(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The shape in which kernels take a picture. Always read-only, or numba would compile them for each kind."""
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1)
    rows.flags.writeable = False
    return rows


@bare_kernel
def sum_bands(rows: NDArray[np.uint8], bands: NDArray[np.float32]) -> None:
    """Add the rows to `bands`, which share the height equally. A row on the border of two is divided between them."""
    tall = rows.shape[0] / bands.shape[0]
    for band in range(bands.shape[0]):
        for y in range(np.int64(band * tall), min(np.int64((band + 1) * tall) + 1, rows.shape[0])):
            share = np.float32(min(y + 1.0, (band + 1) * tall) - max(y + 0.0, band * tall))
            for at in range(rows.shape[1]):
                bands[band, at] += share * np.float32(rows[y, at])


def shrink(pixels: NDArray[np.uint8], side: int) -> NDArray[np.float32]:
    """The mean colours of `side` x `side` equal areas."""
    height, width = pixels.shape[:2]
    sum_bands(as_rows(pixels), bands := np.zeros((side, 3 * width), np.float32))
    borders, columns = (
        np.arange(side + 1, dtype=np.float32)[:, None] * (width / side),
        np.arange(width, dtype=np.float32),
    )
    shares = np.diff(np.minimum(np.maximum(borders - columns, 0), 1), axis=0) * (side**2 / (height * width))
    return np.asarray(shares @ bands.reshape(side, width, 3), np.float32)


@bare_kernel
def edge_loss(flat: NDArray[np.uint8], count: int, apart: int, length: int, along: int, step: int, noise: int) -> float:
    """The share of the Sobel gradient along one axis that a blur of three pixels takes away, in the green channel.

    The picture is `count` lines `apart` bytes from each other, each of `length` pixels `along` bytes from each other.
    Every `step`th line is read. Of each pixel's loss, `noise` twenty-fourths of a level per pixel do not count.
    """
    lost = total = 0
    for line in range(2 + (step - 1) // 2, count - 1, step):
        at = line * apart + 1
        a = b = c = d = 0
        for place in range(length):
            e = int(np.int64(flat[at - apart]) + 2 * np.int64(flat[at]) + np.int64(flat[at + apart]))
            if place >= 4:
                total += 3 * abs(d - b)
                lost += max(3 * abs(d - b) - abs(e + d - b - a) - noise, 0)
            a, b, c, d = b, c, d, e
            at += along
    return lost / max(total, 1)
