"""Select features, and fit one SVM for each class."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import chi2
from sklearn.svm import LinearSVC

from imgfilter.topics.model import Head
from imgfilter.topics.steps import Steps
from imgfilter.topics.vectors import Floats, Matrix, scale_columns, unit_rows

# Tuned on the training parts of WebKB and Sogou.
_COST = 3
_CONCENTRATION_POWER, _CONCENTRATION_PRIOR = 0.75, 0.3
_CONTRAST_POWER = 0.5
_TOLERANCE = 0.1  # LIBLINEAR's own default; a finer one changes no prediction


def fit_head(vectors: Matrix, labels: NDArray[np.intp], steps: Steps, max_features: int) -> Head:
    """`labels` number the classes from 0, and each class has a page."""
    members = np.eye(labels.max() + 1)[labels]
    presence = vectors.copy()
    presence.data[:] = 1
    holders = presence.T @ members
    scales = _selected(vectors, labels, max_features)
    if "concentration" in steps:
        scales = scales * _concentration(holders, members.sum(axis=0))
    inputs = unit_rows(scale_columns(vectors, scales))
    weights, biases = np.zeros(holders.shape, np.float32), np.zeros(members.shape[1])
    for label, is_member in enumerate(members.T):
        contrast = _contrast(holders, label, is_member.mean()) if "contrast" in steps else np.ones(len(scales))
        svm = LinearSVC(C=_COST, dual=True, tol=_TOLERANCE, random_state=0)
        # A class counts as much as an average one, however few its pages.
        svm.set_params(class_weight={1: 1 / (is_member.mean() * len(biases))})
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(scale_columns(inputs, contrast), is_member.astype(int))
        weights[:, label], biases[label] = svm.coef_[0] * contrast, svm.intercept_[0]
    return Head(steps, scales.astype(np.float32), weights, biases)


def _selected(vectors: Matrix, labels: NDArray[np.intp], count: int) -> Floats:
    """1 for the columns that depend most on the class, by chi-squared, and 0 for the rest."""
    kept = np.ones(vectors.shape[1])
    if len(kept) > count:
        kept[np.argsort(-np.nan_to_num(chi2(vectors, labels)[0]), kind="stable")[count:]] = 0
    return kept


def _concentration(holders: Floats, sizes: Floats) -> Floats:
    """For each term, 1 less the entropy of its spread over the classes."""
    shares = holders * (sizes.mean() / sizes) + _CONCENTRATION_PRIOR
    shares /= shares.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log(shares)).sum(axis=1) / np.log(len(sizes))
    return np.asarray(np.maximum(1 - entropy, 0) ** _CONCENTRATION_POWER)


def _contrast(holders: Floats, label: int, share: float) -> Floats:
    """For each term, how far its rate in one class is from its rate in the others, as in Wang and Manning's NBSVM."""
    inside = holders[:, label] + 1
    outside = holders @ np.ones(holders.shape[1]) - holders[:, label] + (1 - share) / share
    return np.asarray(np.abs(np.log(inside / inside.sum() * outside.sum() / outside)) ** _CONTRAST_POWER)
