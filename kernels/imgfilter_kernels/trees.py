"""Sums of decision trees."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import kernel

_BATCH = 32


@kernel
def add_trees(
    rows: NDArray[np.float32],
    features: NDArray[np.uint16],
    thresholds: NDArray[np.float32],
    leaves: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Add each tree's leaf to `out`. Trees are complete: node i has the children 2i and 2i + 1, and the root is 1."""
    width = leaves.shape[1]
    nodes = np.empty(_BATCH, np.uint32)
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        for tree in range(len(leaves)):
            feature, threshold = features[tree], thresholds[tree]
            nodes[:] = 1
            level = 1
            while level < width:
                # A batch descends level by level, so that no row waits for its own previous load.
                for i in range(len(batch)):
                    node = nodes[i]
                    nodes[i] = 2 * node + (batch[i, feature[node]] > threshold[node])
                level *= 2
            for i in range(len(batch)):
                out[start + i] += leaves[tree, nodes[i] - width]
