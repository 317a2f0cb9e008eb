"""Fit a model, and use cross-validation to calibrate its confidence and to decide on the link step."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from imgfilter.errors import ArgumentError
from imgfilter.topics.model import Head, TopicModel
from imgfilter.topics.steps import COLLECTION_STEPS, USUAL_STEPS, Steps, fields_of
from imgfilter.topics.svm import fit_head
from imgfilter.topics.terms import Document
from imgfilter.topics.vectors import Collection, Floats, Matrix

Indices: TypeAlias = NDArray[np.intp]

_FOLDS = 3
_SCORE_FACTORS = np.geomspace(0.1, 30, 60)  # those that calibration tries
_CLEAR_GAIN = 0.02  # of macro-F1; a small class moves it by almost as much by luck
_SITE_SHARE = 0.5  # of a class; if one site holds more, folds by site would leave too little to learn it from


class Trial(NamedTuple):
    """Some steps, their vectors, and the scores that they gave the kept-out pages."""

    steps: Steps
    vectors: Matrix
    scores: Floats


def split_pages(documents: Sequence[Document], labels: Indices, parts: int) -> list[tuple[Indices, Indices]]:
    """Pairs of pages to learn from and pages kept out. Every class is left something to learn from.

    Sites stay whole where the classes are spread over enough of them, and copies of a page always stay together.
    """
    sites = [document.site for document in documents]
    sizes = np.bincount(labels)
    shares = Counter(zip(labels.tolist(), sites, strict=True))
    by_site = all(count <= _SITE_SHARE * sizes[label] for (label, _), count in shares.items())
    keys = sites if by_site else [hash(tuple(document.body)) for document in documents]
    numbers: dict[object, int] = {}
    groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    if (parts := min(parts, len(numbers), sizes.max())) < 2:
        return []
    # The largest group first, each goes to the part that has the least of its classes.
    holdings, filled = np.zeros((len(numbers), len(sizes))), np.zeros((parts, len(sizes)))
    np.add.at(holdings, (groups, labels), 1 / sizes[labels])
    part_of = np.empty(len(numbers), np.intp)
    for group in np.argsort(-np.bincount(groups), kind="stable"):
        part_of[group] = part = (filled @ holdings[group]).argmin()
        filled[part] += holdings[group]
    folds = []
    for part in range(parts):
        is_out = part_of[groups] == part
        is_out &= np.isin(labels, labels[~is_out])
        if is_out.any():
            folds.append((np.flatnonzero(~is_out), np.flatnonzero(is_out)))
    return folds


def macro_f1(truth: Indices, found: Indices) -> float:
    """The mean F1 of the classes that occur in either."""
    both = np.bincount(np.append(truth, found))
    return float(np.mean(2 * np.bincount(truth[truth == found], minlength=len(both))[both > 0] / both[both > 0]))


class Training:
    """`labels` number the classes of the collection's first pages. Any later pages only lend their links."""

    def __init__(self, collection: Collection, labels: Indices, max_features: int) -> None:
        self._collection, self._labels, self._max_features = collection, labels, max_features
        self._folds = split_pages(collection.documents[: len(labels)], labels, _FOLDS)
        self._truth = labels[np.concatenate([np.zeros(0, np.intp), *(kept_out for _, kept_out in self._folds)])]
        self.gains: dict[str, float] = {}
        """What the link step added to the cross-validated macro-F1, if it was tried."""

    def run(self, classes: list[str], switches: Mapping[str, bool | None]) -> TopicModel:
        """A switch of None takes a usual step where the pages have what it reads, and the link step where it helps."""
        steps = frozenset(step for step, on in switches.items() if on or (on is None and self._is_usual(step)))
        trials = [self._try(steps.difference(COLLECTION_STEPS))]
        best = trials[0] if steps == trials[0].steps else self._try(steps)
        if switches["links"] is None and self._folds and any(self._collection.related):
            linked = self._try(steps | {"links"})
            with_links, without = (macro_f1(self._truth, each.scores.argmax(axis=1)) for each in (linked, best))
            self.gains["links"] = with_links - without
            best = linked if self.gains["links"] > _CLEAR_GAIN else best
        heads = [self._fit(trial) for trial in (trials if best is trials[0] else [*trials, best])]
        vocabularies = {field: self._collection.vocabularies[field] for field in fields_of(best.steps)}
        return TopicModel(classes, vocabularies, heads, self._collection.drift_guard)

    def _is_usual(self, step: str) -> bool:
        if step not in USUAL_STEPS:
            return False
        if step in COLLECTION_STEPS:
            return bool(self._collection.is_connected.any())
        return step != "url" or any(document.site for document in self._collection.documents)

    def _try(self, steps: Steps) -> Trial:
        vectors = self._collection.vectors(steps)[: len(self._labels)]
        if not vectors.nnz:
            raise ArgumentError("the pages have no words to learn from")
        scores: list[Floats] = [np.zeros((0, self._labels.max() + 1))]
        for known, kept_out in self._folds:
            head = fit_head(vectors[known], self._labels[known], steps, self._max_features)
            scores.append(head.scores(head.inputs(vectors[kept_out])))
        return Trial(steps, vectors, np.concatenate(scores))

    def _fit(self, trial: Trial) -> Head:
        head = fit_head(trial.vectors, self._labels, trial.steps, self._max_features)
        factor = _calibrating_factor(trial.scores, self._truth) if self._folds else 1.0
        return replace(head, weights=head.weights * factor, biases=head.biases * factor)


def _calibrating_factor(scores: Floats, truth: Indices) -> float:
    """The factor for the scores that makes the softmax of the top one the chance that it is right."""
    # As in Platt's scaling, a few pages that are all right do not prove certainty.
    is_right = np.where(scores.argmax(axis=1) == truth, len(truth) + 1, 1) / (len(truth) + 2)
    behind = scores - scores.max(axis=1, keepdims=True)

    def loss(factor: float) -> float:
        chances = np.minimum(1 / np.exp(behind * factor).sum(axis=1), 1 - 1e-9)
        return float(-(is_right * np.log(chances) + (1 - is_right) * np.log1p(-chances)).mean())

    return min(_SCORE_FACTORS.tolist(), key=loss)  # type: ignore[no-any-return]
