"""Choose the steps by cross-validation, fit them, and calibrate the confidence."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedGroupKFold

from imgfilter.errors import ArgumentError
from imgfilter.topics.model import Head, TopicModel, softmax
from imgfilter.topics.steps import COLLECTION_STEPS, PAGE_STEPS, Steps, fields_of
from imgfilter.topics.svm import fit_head
from imgfilter.topics.terms import Document
from imgfilter.topics.vectors import Collection, Floats

Indices: TypeAlias = NDArray[np.intp]

_FOLDS, _FOLDS_OF_MANY, _MANY_PAGES = 5, 3, 2500
_SHARPNESS_RANGE, _UNCHECKED_SHARPNESS = (0.01, 30), 1.0
_CLEAR_GAIN = 0.02  # of macro-F1
_SITE_SHARE = 0.5  # of a class; if one site holds more, folds by site would leave too little to learn it from


class Trial(NamedTuple):
    """How some steps fared on kept-out pages."""

    steps: Steps
    f1: float
    right: int
    scores: Floats


def split_pages(documents: Sequence[Document], labels: Indices, parts: int) -> list[tuple[Indices, Indices]]:
    """Pairs of pages to learn from and pages kept out. Every class is left something to learn from.

    Sites stay whole where the classes are spread over enough of them, and copies of a page always stay together.
    """
    sites = [document.site for document in documents]
    sizes = np.bincount(labels)
    shares = Counter(zip(labels.tolist(), sites, strict=True))
    by_site = all(count <= _SITE_SHARE * sizes[label] for (label, _), count in shares.items())
    keys = sites if by_site else [hash(frozenset(document.fields["words"].items())) for document in documents]
    numbers: dict[object, int] = {}
    groups = [numbers.setdefault(key, len(numbers)) for key in keys]
    if (parts := min(parts, len(numbers), sizes.max())) < 2:
        return []
    folds = []
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of classes with fewer pages than parts
        for known, kept_out in StratifiedGroupKFold(parts).split(labels, labels, groups):
            is_needed = ~np.isin(labels[kept_out], labels[known])
            if not is_needed.all():
                folds.append((np.append(known, kept_out[is_needed]), kept_out[~is_needed]))
    return folds


class Training:
    """`labels` number the classes of the collection's first pages. Any later pages only lend their links."""

    def __init__(self, collection: Collection, labels: Indices, max_features: int) -> None:
        self._collection, self._labels, self._max_features = collection, labels, max_features
        parts = _FOLDS if len(labels) < _MANY_PAGES else _FOLDS_OF_MANY
        self._folds = split_pages(collection.documents[: len(labels)], labels, parts)
        self._truth = labels[np.concatenate([np.zeros(0, np.intp), *(kept_out for _, kept_out in self._folds)])]
        self.gains: dict[str, float] = {}
        """For each step that was tried, what it added to the cross-validated macro-F1."""

    def run(self, classes: list[str], switches: Mapping[str, bool | None]) -> TopicModel:
        """A step whose switch is None is kept only if it helps."""
        forced = frozenset(step for step, switch in switches.items() if switch)
        trials = [self._search(self._try(forced.difference(COLLECTION_STEPS)), PAGE_STEPS, switches)]
        if self._collection.is_connected.any():
            start = trials[0] if forced <= trials[0].steps else self._try(trials[0].steps | forced)
            trials.append(self._search(start, COLLECTION_STEPS, switches))
        elif not forced <= trials[0].steps:
            trials.append(trials[0]._replace(steps=trials[0].steps | forced))
        heads = list(map(self._fit, {trial.steps: trial for trial in trials}.values()))
        vocabularies = {field: self._collection.vocabularies[field] for field in fields_of(heads[-1].steps)}
        return TopicModel(classes, vocabularies, heads, self._collection.drift_guard)

    def _search(self, best: Trial, steps: Sequence[str], switches: Mapping[str, bool | None]) -> Trial:
        for step in steps:
            if switches[step] is None and self._folds and self._can_tell(step):
                trial = self._try(best.steps | {step})
                self.gains[step] = trial.f1 - best.f1
                # A small class moves macro-F1 by luck, so a small gain must not cost right answers.
                least = _CLEAR_GAIN if trial.right < best.right else 0
                best = trial if self.gains[step] > least else best
        return best

    def _can_tell(self, step: str) -> bool:
        """Plain texts have neither URLs nor tags, so trying those steps would only take time."""
        fields = (document.fields for document in self._collection.documents)
        if step == "tag_weights":
            return any(page["tagged"].total() > page["words"].total() for page in fields)
        return step != "url" or any(page["url"] for page in fields)

    def _try(self, steps: Steps) -> Trial:
        vectors = self._collection.vectors(steps)
        if not vectors.nnz:
            raise ArgumentError("the pages have no words to learn from")
        if not self._folds:
            return Trial(steps, 0, 0, np.zeros(0))
        parts = []
        for known, kept_out in self._folds:
            head = fit_head(vectors[known], self._labels[known], steps, self._max_features)
            parts.append(head.scores(head.inputs(vectors[kept_out])))
        scores = np.concatenate(parts)
        found = scores.argmax(axis=1)
        f1 = float(f1_score(self._truth, found, average="macro"))
        return Trial(steps, f1, int((found == self._truth).sum()), scores)

    def _fit(self, trial: Trial) -> Head:
        vectors = self._collection.vectors(trial.steps)[: len(self._labels)]
        head = fit_head(vectors, self._labels, trial.steps, self._max_features)
        sharpness = _sharpness(trial.scores, self._truth) if self._folds else _UNCHECKED_SHARPNESS
        return replace(head, weights=head.weights * sharpness, biases=head.biases * sharpness)


def _sharpness(scores: Floats, truth: Indices) -> float:
    """The factor that makes the softmax of the top score the chance that it is right."""
    # As in Platt's scaling, a few pages that are all right do not prove certainty.
    is_right = np.where(scores.argmax(axis=1) == truth, len(truth) + 1, 1) / (len(truth) + 2)

    def loss(factor: float) -> float:
        chances = softmax(scores * factor).max(axis=1).clip(max=1 - 1e-9)
        return float(-(is_right * np.log(chances) + (1 - is_right) * np.log1p(-chances)).mean())

    return float(minimize_scalar(loss, bounds=_SHARPNESS_RANGE).x)
