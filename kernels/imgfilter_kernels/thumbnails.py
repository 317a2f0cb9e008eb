"""Small summaries of a picture, which comes as rows of RGB bytes in the shape (height, 3 * width)."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, inlined


def as_rows(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The shape in which kernels take a picture. Always read-only, or numba would compile them for each kind."""
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1)
    rows.flags.writeable = False
    return rows


@inlined
def _overlap(place: int, part: int, length: float) -> np.float32:
    """How much of the pixel at `place` lies in that one of the parts of this length."""
    return np.float32(min(place + 1.0, (part + 1) * length) - max(place + 0.0, part * length))


@bare_kernel
def sum_areas(rows: NDArray[np.uint8], band: NDArray[np.float32], cells: NDArray[np.float32]) -> None:
    """Fill `cells`, which share the picture equally, with their pixels' sums. `band` is scratch space for a row."""
    height, width = rows.shape[0], rows.shape[1] // 3
    tall, wide = height / cells.shape[0], width / cells.shape[1]
    for row in range(cells.shape[0]):
        for at in range(3 * width):
            band[at] = 0
        for y in range(np.int64(row * tall), min(np.int64((row + 1) * tall) + 1, height)):
            share = _overlap(y, row, tall)
            for at in range(3 * width):
                band[at] += share * np.float32(rows[y, at])
        for column in range(cells.shape[1]):
            red = green = blue = np.float32(0)
            for x in range(np.int64(column * wide), min(np.int64((column + 1) * wide) + 1, width)):
                share, at = _overlap(x, column, wide), 3 * x
                red, green, blue = red + share * band[at], green + share * band[at + 1], blue + share * band[at + 2]
            cells[row, column, 0], cells[row, column, 1], cells[row, column, 2] = red, green, blue


def shrink(pixels: NDArray[np.uint8], side: int) -> NDArray[np.float32]:
    """The mean colours of `side` x `side` equal areas."""
    height, width = pixels.shape[:2]
    sum_areas(as_rows(pixels), np.empty(3 * width, np.float32), cells := np.empty((side, side, 3), np.float32))
    return cells * np.float32(side**2 / (height * width))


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
