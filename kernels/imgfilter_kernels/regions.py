"""Connected regions of a mask."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, inlined

_X0, _Y0, _X1, _Y1, _AREA = range(5)


def region_boxes(mask: NDArray[np.bool_]) -> NDArray[np.int64]:
    """(x0, y0, x1, y1, area) for each 4-connected region, from the top."""
    pitch = mask.shape[1] + 1
    padded = np.zeros(len(mask) * pitch + 1, np.bool_)
    padded[1:].reshape(-1, pitch)[:, :-1] = mask
    changes = np.flatnonzero(padded[1:] != padded[:-1]).astype(np.int64, copy=False)
    runs = np.empty((len(changes) // 2, 5), np.int64)
    return runs[: _join_runs(changes, pitch, runs, np.arange(len(runs), dtype=np.int64))]


@inlined
def _root(parents: NDArray[np.int64], run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@bare_kernel
def _join_runs(changes: NDArray[np.int64], pitch: int, runs: NDArray[np.int64], parents: NDArray[np.int64]) -> int:
    """Union-find over the runs that start and end at `changes`. It puts the regions in `runs`, and counts them."""
    above = count = 0
    for run in range(runs.shape[0]):
        start, end = changes[2 * run] - pitch, changes[2 * run + 1] - pitch
        while changes[2 * above + 1] <= start:
            above += 1
        touching = above
        while changes[2 * touching] < end:
            one, other = _root(parents, touching), _root(parents, run)
            parents[max(one, other)] = min(one, other)
            touching += 1
    # A run's parent comes before it, and by then holds its region's number.
    for run in range(runs.shape[0]):
        y, length = changes[2 * run] // pitch, changes[2 * run + 1] - changes[2 * run]
        x, region = changes[2 * run] - y * pitch, parents[parents[run]]
        if parents[run] == run:
            region, count = count, count + 1
            runs[region, _X0], runs[region, _Y0], runs[region, _X1], runs[region, _AREA] = x, y, x, 0
        parents[run] = region
        runs[region, _X0], runs[region, _X1] = min(runs[region, _X0], x), max(runs[region, _X1], x + length)
        runs[region, _Y1] = y + 1
        runs[region, _AREA] += length
    return count
