"""Select features, and fit one SVM for each class."""

import numpy as np
from numpy.typing import NDArray

from imgfilter.topics.model import Head
from imgfilter.topics.steps import Steps
from imgfilter.topics.vectors import Floats, Matrix, scale_columns, unit_rows, with_values
from imgfilter_kernels.lanes import aligned_empty
from imgfilter_kernels.svm import CLASSES, descend

# Tuned on WebKB and Sogou.
_COST = 2
_CONCENTRATION_POWER, _CONCENTRATION_PRIOR = 0.75, 0.3
_CONTRAST_POWER = 0.5
_RARE_CLASS_BOOST = 0.1  # weights alone still leave a rare class too seldom chosen on unseen sites
_TOLERANCE, _MOST_PASSES = 0.2, 200  # of the gradient; a finer one gains no accuracy


def fit_head(vectors: Matrix, labels: NDArray[np.intp], steps: Steps, max_features: int) -> Head:
    """`labels` number the classes from 0, and each class has a page."""
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    holders = with_values(vectors, np.ones_like(vectors.data)).T @ members
    scales = _selected(vectors, members, max_features)
    if "concentration" in steps:
        scales = scales * _concentration(holders, members.sum(axis=0))
    inputs = vectors if (scales == 1).all() else unit_rows(scale_columns(vectors, scales))
    contrast = _contrast(holders, members.mean(axis=0)) if "contrast" in steps else np.ones_like(holders)
    # A class counts as much as an average one, however few its pages.
    costs = _COST * np.where(members, 1 / (members.mean(axis=0) * members.shape[1]), 1)
    groups = (np.s_[:, first : first + CLASSES] for first in range(0, members.shape[1], CLASSES))
    weights = np.hstack([fit_svms(inputs, members[group], costs[group], contrast[group]) for group in groups])
    biases = weights[-1] - _RARE_CLASS_BOOST * np.log(members.mean(axis=0))
    return Head(steps, scales.astype(np.float32), weights[:-1], biases)


def fit_svms(inputs: Matrix, members: Floats, costs: Floats, scales: Floats) -> Floats:
    """The weights of each column, and last the bias, for up to CLASSES classes.

    `members` and `costs` have a row for each page. `scales` has one for each column, as that class's SVM sees it.
    """

    def filled(array: Floats) -> NDArray[np.float32]:
        whole = aligned_empty((len(array), CLASSES), np.float32)
        whole[:, : array.shape[1]], whole[:, array.shape[1] :] = array, array[:, :1]
        return whole

    rows = inputs.data.astype(np.float32), inputs.indices.astype(np.int32), inputs.indptr.astype(np.int32)
    signs, slack, squared_scales = filled(2 * members - 1), filled(0.5 / costs), filled(np.square(scales))
    curvature = with_values(inputs, np.square(rows[0])) @ squared_scales + 1 + slack
    duals, weights, dice = np.zeros_like(signs), filled(np.zeros((len(scales) + 1, 1))), np.random.default_rng(0)
    for _ in range(_MOST_PASSES):
        order = dice.permutation(len(signs))
        if descend(rows, order, signs, slack, curvature, squared_scales, _TOLERANCE, duals, weights):
            break
    return weights[:, : members.shape[1]]


def _selected(vectors: Matrix, members: Floats, count: int) -> Floats:
    """1 for the columns that depend most on the class, by chi-squared, and 0 for the rest."""
    kept = np.ones(vectors.shape[1], np.float32)
    if len(kept) > count:
        observed = vectors.T @ members
        expected = observed.sum(axis=1, keepdims=True) * members.mean(axis=0) + 1e-12
        kept[np.argsort(-(np.square(observed - expected) / expected).sum(axis=1), kind="stable")[count:]] = 0
    return kept


def _concentration(holders: Floats, sizes: Floats) -> Floats:
    """For each term, 1 less the entropy of its spread over the classes."""
    shares = holders * (sizes.mean() / sizes) + _CONCENTRATION_PRIOR
    shares /= shares.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log(shares)).sum(axis=1) / np.log(len(sizes))
    return np.asarray(np.maximum(1 - entropy, 0) ** _CONCENTRATION_POWER)


def _contrast(holders: Floats, shares: Floats) -> Floats:
    """How far each term's rate in each class is from its rate in the others, as in Wang and Manning's NBSVM."""
    inside = holders + 1
    outside = (holders @ np.ones_like(shares))[:, None] - holders + (1 - shares) / shares
    return np.asarray(np.abs(np.log(inside / outside * (outside.sum(axis=0) / inside.sum(axis=0)))) ** _CONTRAST_POWER)
