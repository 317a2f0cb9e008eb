"""Sums of decision trees."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel

BATCH = 32


@bare_kernel
def add_trees(
    rows: NDArray[np.float32],
    features: NDArray[np.uint16],
    thresholds: NDArray[np.float32],
    leaves: NDArray[np.float32],
    out: NDArray[np.float32],
    nodes: NDArray[np.uint32],
) -> None:
    """Add each tree's leaf to `out`. Trees are complete: node i has the children 2i and 2i + 1, and the root is 1.

    `nodes` is BATCH ones, as scratch space.
    """
    width = leaves.shape[1]
    for start in range(0, rows.shape[0], BATCH):
        count = min(rows.shape[0] - start, BATCH)
        for tree in range(leaves.shape[0]):
            level = 1
            while level < width:
                # A batch descends level by level, so that no row waits for its own previous load.
                for i in range(count):
                    node = nodes[i]
                    nodes[i] = 2 * node + (rows[np.uintp(start + i), features[tree, node]] > thresholds[tree, node])
                level *= 2
            for i in range(count):
                out[start + i] += leaves[tree, nodes[i] - width]
                nodes[i] = 1
