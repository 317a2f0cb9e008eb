"""Linear SVMs with the squared hinge loss, by dual coordinate descent (Hsieh et al., 2008), several at once."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel
from imgfilter_kernels.lanes import any_lane, dot, load, store, where

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]

CLASSES = 16
"""How many SVMs share a pass over the rows. It is the last axis of all the dense arrays."""


@bare_kernel
def descend(
    rows: tuple[Floats, Indices, Indices],
    order: NDArray[np.int64],
    signs: Floats,
    slack: Floats,
    curvature: Floats,
    squared_scales: Floats,
    tolerance: float,
    duals: Floats,
    weights: Floats,
) -> bool:
    """One pass over a CSR matrix's (data, indices, indptr), which says whether all gradients were within `tolerance`.

    For each row, `signs` is 1 or -1, `slack` is 1 / (2 C), and `curvature` is that plus its squared length. Each SVM
    sees the columns at scales of its own, and `weights` apply to the unscaled ones. Its last row is the bias.
    """
    values, columns, ends = rows
    last, has_settled = (weights.shape[0] - 1) * CLASSES, True
    for turn in range(order.shape[0]):
        row = order[turn]
        scores = load(weights, last, CLASSES)
        for at in range(ends[row], ends[row + 1]):
            scores = dot(load(weights, columns[np.uintp(at)] * CLASSES, CLASSES), values, at, scores)
        sign, old = load(signs, row * CLASSES, CLASSES), load(duals, row * CLASSES, CLASSES)
        gradient = sign * scores - 1 + old * load(slack, row * CLASSES, CLASSES)
        if any_lane(where(old > 0, max(gradient, gradient * -1), gradient * -1) > tolerance):
            has_settled = False
        new = max(old - gradient / load(curvature, row * CLASSES, CLASSES), 0)
        if any_lane(new != old):
            store(duals, row * CLASSES, new)
            step = (new - old) * sign
            store(weights, last, load(weights, last, CLASSES) + step)
            for at in range(ends[row], ends[row + 1]):
                place = columns[np.uintp(at)] * CLASSES
                scaled = step * load(squared_scales, place, CLASSES)
                store(weights, place, dot(scaled, values, at, load(weights, place, CLASSES)))
    return has_settled
