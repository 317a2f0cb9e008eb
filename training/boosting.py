"""Fit a `Forest` with LightGBM."""

from typing import Any

import lightgbm
import numpy as np
from numpy.typing import ArrayLike

from imgfilter.learned.forest import Forest


def fit_forest(
    rows: ArrayLike, targets: ArrayLike, weights: ArrayLike | None = None, *, trees: int, depth: int, **settings: Any
) -> Forest:
    """By default the trees give the log-odds of targets between 0 and 1. `settings` are LightGBM's."""
    defaults = {"objective": "cross_entropy", "num_leaves": 2**depth, "num_threads": 1, "seed": 0, "verbose": -1}
    data = lightgbm.Dataset(np.asarray(rows, np.float32), targets, weight=weights)
    booster = lightgbm.train({**defaults, "max_depth": depth, "use_missing": False, **settings}, data, trees)
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    shape = len(roots), 2**depth
    forest = Forest(np.zeros(shape, np.uint16), np.zeros(shape, np.float32), np.zeros(shape, np.float32))

    def place(tree: int, node: dict[str, Any], index: int) -> None:
        if index >= shape[1]:
            forest.leaves[tree, index - shape[1]] = node["leaf_value"]
            return
        if "split_feature" in node:
            forest.features[tree, index] = node["split_feature"]
            nearest = np.float32(node["threshold"])
            # Rounding up would send a value just above the threshold to the wrong side.
            rounded_up = float(nearest) > node["threshold"]
            forest.thresholds[tree, index] = np.nextafter(nearest, -np.inf) if rounded_up else nearest
        # A shallow leaf stands for all the leaves below it.
        place(tree, node.get("left_child", node), 2 * index)
        place(tree, node.get("right_child", node), 2 * index + 1)

    for tree, root in enumerate(roots):
        place(tree, root, 1)
    return forest
