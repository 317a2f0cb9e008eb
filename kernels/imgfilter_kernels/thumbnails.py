"""Shrinking a picture to a few cells."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import kernel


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
