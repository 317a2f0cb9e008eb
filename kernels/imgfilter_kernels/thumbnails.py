"""Small summaries of a picture, which comes as rows of RGB bytes in the shape (height, 3 * width)."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import kernel


def as_rows(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The shape in which kernels take a picture. Always read-only, or numba would compile them for each kind."""
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1)
    rows.flags.writeable = False
    return rows


@kernel
def shrink(rows: NDArray[np.uint8], cells: NDArray[np.float32]) -> None:
    """Fill `cells`, of shape (side, side, 3), with the mean colours of equal areas of `rows`, (height, 3 * width)."""
    side, height, width = len(cells), rows.shape[0], rows.shape[1] // 3
    tall, wide = height / side, width / side
    band = np.empty(3 * width, np.float32)
    for down in range(side):
        band[:] = 0
        for y in range(int(down * tall), min(int((down + 1) * tall) + 1, height)):
            share, row = np.float32(min(y + 1, (down + 1) * tall) - max(y, down * tall)), rows[y]
            for at in range(3 * width):
                band[at] += share * np.float32(row[at])
        for across in range(side):
            red = green = blue = 0.0
            for x in range(int(across * wide), min(int((across + 1) * wide) + 1, width)):
                part = (min(x + 1, (across + 1) * wide) - max(x, across * wide)) / (tall * wide)
                red += part * band[3 * x]
                green += part * band[3 * x + 1]
                blue += part * band[3 * x + 2]
            cells[down, across, 0], cells[down, across, 1], cells[down, across, 2] = red, green, blue


@kernel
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
