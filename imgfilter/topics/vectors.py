"""Documents as TF-IDF vectors, and the link step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from imgfilter.text.words import words
from imgfilter.topics.steps import Steps, body_field, fields_of
from imgfilter.topics.terms import Document

Matrix: TypeAlias = Any
"""A sparse CSR matrix with a row for each page."""
Floats: TypeAlias = NDArray[np.floating[Any]]

MAX_LINKED = 10
LEAST_LIKENESS = 0.05  # the cosine below which a linked page is taken to be about something else
_FEW_TERMS = 10  # a page that says less cannot judge its links
_REFERRER_WORDS = 20
_MANY_PAGES = 200  # from here on, a term that one page alone holds is not worth its column


@dataclass(frozen=True)
class Vocabulary:
    """The terms of one field, each with its `log(N / n_t + 0.0001)`."""

    terms: list[str]
    idf: Floats

    @classmethod
    def learn(cls, pages: Sequence[Mapping[str, int]]) -> Self:
        holders = Counter(chain.from_iterable(pages))
        least = 2 if len(pages) >= _MANY_PAGES else 1
        terms = [term for term, count in holders.items() if count >= least]
        return cls(terms, np.log(len(pages) / np.array([holders[term] for term in terms], float) + 0.0001))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def count(self, pages: Sequence[Mapping[str, int]]) -> Matrix:
        columns = np.fromiter(map(self._columns.get, chain.from_iterable(pages), repeat(-1)), np.int32)
        counts = np.fromiter(chain.from_iterable(page.values() for page in pages), float)
        known = columns >= 0
        ends = np.append(0, known.cumsum())[np.cumsum([0, *map(len, pages)])]
        return sparse.csr_matrix((counts[known], columns[known], ends), shape=(len(pages), len(self.terms)))


class Collection:
    """Pages that may link to each other. With no `vocabularies` given, it learns its own as they are needed."""

    def __init__(
        self, documents: Sequence[Document], vocabularies: dict[str, Vocabulary] | None = None, *, drift_guard: bool
    ) -> None:
        self.documents, self.drift_guard = documents, drift_guard
        self.vocabularies = {} if vocabularies is None else vocabularies
        self._counts: dict[str, Matrix] = {}
        places = {document.address: at for at, document in enumerate(documents) if document.address}
        self.linked = [
            [places[address] for address in document.links if address in places and address != document.address]
            for document in documents
        ]

    @cached_property
    def is_connected(self) -> NDArray[np.bool_]:
        """For each page, whether it links to another of the collection, or another to it."""
        connected = np.array([bool(targets) for targets in self.linked], np.bool_)
        connected[list(chain.from_iterable(self.linked))] = True
        return connected

    @cached_property
    def _related(self) -> list[list[int]]:
        """For each page, those that its body links to."""
        return [
            [target for target in targets if self.documents[target].address in document.related]
            for document, targets in zip(self.documents, self.linked, strict=True)
        ]

    def vectors(self, steps: Steps) -> Matrix:
        """The steps' fields side by side, in rows of length 1."""
        parts = []
        for field, length in fields_of(steps).items():
            part = self._weighted(field, "log_counts" in steps)
            if "links" in steps and field == body_field(steps):
                part = unit_rows(link_step(part, self._on_topic(part) if self.drift_guard else self._related))
            parts.append(part * length)
        return unit_rows(sparse.hstack(parts, format="csr"))

    def _weighted(self, field: str, log_counts: bool) -> Matrix:
        if field not in self._counts:
            pages = self._terms(field)
            if field not in self.vocabularies:
                self.vocabularies[field] = Vocabulary.learn(pages)
            self._counts[field] = self.vocabularies[field].count(pages)
        counts = self._counts[field]
        frequencies = 1 + np.log(counts.data) if log_counts else counts.data
        return unit_rows(_with_values(counts, frequencies * self.vocabularies[field].idf[counts.indices]))

    def _terms(self, field: str) -> list[Counter[str]]:
        """A page's "anchors" are the words of the links to it, and its "referrers" the headings of their pages."""
        if field not in ("anchors", "referrers"):
            return [document.fields[field] for document in self.documents]
        inbound: list[Counter[str]] = [Counter() for _ in self.documents]
        for document, targets in zip(self.documents, self.linked, strict=True):
            headings = [*document.fields["title"], *document.fields["headings"]][:_REFERRER_WORDS]
            for target in targets:
                inbound[target].update(
                    words(document.links[self.documents[target].address]) if field == "anchors" else headings
                )
        return inbound

    def _on_topic(self, vectors: Matrix) -> Iterable[Sequence[int]]:
        """For each page, the few of its linked pages that are most like it."""
        for page, targets in enumerate(self._related):
            if targets and (own := vectors[page]).nnz >= _FEW_TERMS:
                likeness = (vectors[targets] @ own.T).toarray().ravel()
                best = np.argsort(-likeness, kind="stable")[:MAX_LINKED]
                yield [targets[at] for at in best if likeness[at] >= LEAST_LIKENESS]
            else:
                yield targets


def link_step(vectors: Matrix, linked: Iterable[Sequence[int]]) -> Matrix:
    """Replace each row `V0` by `V0 + |V| * V / |V0 + V|`, where `V` is the centroid of the rows that it links to."""
    targets = list(linked)
    counts = np.array([len(each) for each in targets])
    shares = np.repeat(1 / np.maximum(counts, 1), counts)
    columns = np.fromiter(chain.from_iterable(targets), np.int32)
    centroids = sparse.csr_matrix((shares, columns, np.append(0, counts.cumsum())), (len(counts),) * 2) @ vectors
    return vectors + _scale_rows(centroids, _lengths(centroids) / _divisors(vectors + centroids))


def scale_columns(matrix: Matrix, scales: Floats) -> Matrix:
    return _with_values(matrix, matrix.data * scales[matrix.indices])


def unit_rows(matrix: Matrix) -> Matrix:
    return _scale_rows(matrix, 1 / _divisors(matrix))


def _lengths(matrix: Matrix) -> Floats:
    return np.asarray(np.sqrt(_with_values(matrix, matrix.data**2) @ np.ones(matrix.shape[1])))


def _divisors(matrix: Matrix) -> Floats:
    return np.maximum(_lengths(matrix), 1e-12)


def _scale_rows(matrix: Matrix, scales: Floats) -> Matrix:
    return _with_values(matrix, matrix.data * np.repeat(scales, np.diff(matrix.indptr)))


def _with_values(matrix: Matrix, values: Floats) -> Matrix:
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)
