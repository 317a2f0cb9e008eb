"""Boosted trees, as the picture detector and the page cleaner run them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Forest:
    """Complete binary trees of one depth. Each array has the shape (trees, 2 ** depth)."""

    features: NDArray[np.uint16]
    thresholds: NDArray[np.float32]
    leaves: NDArray[np.float32]

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, features=self.features, thresholds=self.thresholds, leaves=self.leaves)

    def predict(self, rows: ArrayLike) -> NDArray[np.float32]:
        """The sum over all trees for each row of finite features."""
        from imgfilter_kernels.trees import BATCH, add_trees

        table = np.ascontiguousarray(rows, np.float32)
        sums = np.zeros(len(table), np.float32)
        add_trees(table, self.features, self.thresholds, self.leaves, sums, np.ones(BATCH, np.uint32))
        return sums

    def probability(self, rows: ArrayLike) -> NDArray[np.float32]:
        """`predict` for trees that were fitted to log-odds."""
        return (0.5 + 0.5 * np.tanh(self.predict(rows) / 2)).astype(np.float32)
