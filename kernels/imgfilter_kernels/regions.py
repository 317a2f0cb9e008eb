"""Connected regions of a mask."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import inlined, kernel

_PARENT, _X0, _Y0, _X1, _Y1, _AREA = range(6)


@inlined
def _root(runs: NDArray[np.int64], run: int) -> int:
    while runs[run, _PARENT] != run:
        runs[run, _PARENT] = runs[runs[run, _PARENT], _PARENT]
        run = runs[run, _PARENT]
    return run


@kernel
def region_boxes(mask: NDArray[np.bool_]) -> NDArray[np.int64]:
    """(x0, y0, x1, y1, area) for each 4-connected region, from the top. Memory goes by runs, not by pixels."""
    height, width = mask.shape
    count = 0
    for y in range(height):
        row = mask[y]
        count += row[0]
        for x in range(width - 1):
            count += row[x + 1] > row[x]
    runs = np.empty((count, 6), np.int64)
    count = above = 0
    for y in range(height):
        row, first, x = mask[y], count, 0
        while x < width:
            start = x
            while x < width and row[x]:
                x += 1
            if x > start:
                runs[count] = count, start, y, x, y + 1, x - start
                while above < first and runs[above, _X1] <= start:
                    above += 1
                for touching in range(above, first):
                    if runs[touching, _X0] >= x:
                        break
                    one, other = _root(runs, touching), _root(runs, count)
                    runs[max(one, other), _PARENT] = min(one, other)
                count += 1
            x += 1
        above = first
    for run in range(count):
        root = _root(runs, run)
        if root != run:
            runs[root, _X0] = min(runs[root, _X0], runs[run, _X0])
            runs[root, _X1] = max(runs[root, _X1], runs[run, _X1])
            runs[root, _Y1] = runs[run, _Y1]
            runs[root, _AREA] += runs[run, _AREA]
    return runs[runs[:, _PARENT] == np.arange(count), _X0:]
