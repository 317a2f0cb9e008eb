"""The six visual features, and how unlike they make two blocks."""

import numpy as np
from numpy.typing import NDArray

from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.styles import Ints, channels

Floats = NDArray[np.float32]

POSITION, SIZE, BACKGROUND, TEXT_COLOUR, FONT, TREE_DISTANCE = 0.3, 0.1, 0.15, 0.1, 0.15, 0.2
"""The weights. Each feature's difference runs from 0 to about 1, and similarity is 1 less their weighted sum."""
_FAR_PIXELS, _FAR_LEVELS = 2000, 20


class Appearance:
    """Blocks that have these `boxes` and are styled as these atoms, which may come in any order."""

    def __init__(self, atoms: Atoms, samples: Ints, boxes: Ints) -> None:
        styles, owners = atoms.styles, atoms.owners[samples]
        sides = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
        font = np.stack([styles.sizes[owners] / 32, styles.weights[owners] / 1000], axis=1)
        features = [
            POSITION * (boxes[:, :2] + boxes[:, 2:]) / 2 / _FAR_PIXELS,
            SIZE * np.log(sides) / np.log(_FAR_PIXELS) / 2,
            BACKGROUND * channels(styles.backgrounds[owners]) / 3,
            TEXT_COLOUR * channels(styles.colours[owners]) / 3,
            FONT * font / 3,
        ]
        self._features = np.ascontiguousarray(np.hstack(features).T, np.float32)
        self._families = styles.families[owners]
        # Two atoms' common ancestor is the shallowest of those at the gaps between them.
        order = np.argsort(samples)
        self._ranks, self._depths = np.argsort(order), atoms.depths[owners].astype(np.float32)
        fork_depths = np.append(atoms.depths[atoms.forks[:, 0]], 0)
        self._forks = np.minimum.reduceat(fork_depths, samples[order])[:-1].astype(np.float32)

    def __len__(self) -> int:
        return len(self._ranks)

    def differences(self, block: int) -> Floats:
        """From one block to each."""
        rank = self._ranks[block]
        before, after = np.minimum.accumulate(self._forks[:rank][::-1]), np.minimum.accumulate(self._forks[rank:])
        common = np.concatenate([before[::-1], self._depths[block : block + 1], after])[self._ranks]
        total = np.abs(self._features - self._features[:, block, None]).sum(axis=0)
        total += (self._families != self._families[block]) * np.float32(FONT / 3)
        total += (self._depths + self._depths[block] - 2 * common) * np.float32(TREE_DISTANCE / _FAR_LEVELS)
        return np.asarray(total)

    def neighbour_differences(self) -> Floats:
        """From each block to the next, by position, size, colours and font."""
        return np.asarray(np.abs(np.diff(self._features)).sum(axis=0) + (np.diff(self._families) != 0) * FONT / 3)
