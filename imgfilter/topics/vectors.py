"""Documents as TF-IDF vectors, and the link step."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import chain, compress, count, pairwise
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
_FOLDER_PAGE = re.compile(r"/([^/]{1,40})/(?:\1|home|homepage|welcome)\.html?$", re.IGNORECASE)  # stands for its folder
_MANY_PAGES = 200  # from here on, a term that one page alone holds is not worth its column


@dataclass(frozen=True)
class Vocabulary:
    """The terms of one field, each with its `log(N / n_t + 0.0001)`."""

    terms: list[str]
    idf: Floats

    @classmethod
    def learn(cls, pages: Iterable[Iterable[str]]) -> tuple[Self, Matrix]:
        """The vocabulary of these pages' terms, and their counts in it."""
        columns: dict[str, int] = defaultdict(count().__next__)
        counts = _counted([list(map(columns.__getitem__, page)) for page in pages], len(columns))
        holders = np.bincount(counts.indices, minlength=len(columns))
        is_kept = holders >= (2 if counts.shape[0] >= _MANY_PAGES else 1)
        idf = np.log(counts.shape[0] / holders[is_kept] + 0.0001)
        return cls(list(compress(columns, is_kept)), idf), counts[:, is_kept]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def count(self, pages: Iterable[Iterable[str]]) -> Matrix:
        known = ([column for column in map(self._columns.get, page) if column is not None] for page in pages)
        return _counted(list(known), len(self.terms))


def _counted(pages: list[list[int]], width: int) -> Matrix:
    """How often each page has each column."""
    ends = np.cumsum([0, *map(len, pages)])
    columns = np.fromiter(chain.from_iterable(pages), np.int32, ends[-1])
    # A transposition sorts each row's entries by counting, and then equal ones are neighbours.
    by_column = sparse.csr_matrix((np.ones(len(columns), np.float32), columns, ends), (len(pages), width)).tocsc()
    by_column.sum_duplicates()
    return by_column.tocsr()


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
    def related(self) -> list[list[int]]:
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
                part = unit_rows(link_step(part, self._on_topic(part) if self.drift_guard else self.related))
            parts.append(part * length)
        return unit_rows(sparse.hstack(parts, format="csr"))

    def _weighted(self, field: str, log_counts: bool) -> Matrix:
        if field not in self._counts:
            if field in self.vocabularies:
                self._counts[field] = self.vocabularies[field].count(self._terms(field))
            else:
                self.vocabularies[field], self._counts[field] = Vocabulary.learn(self._terms(field))
        counts = self._counts[field]
        frequencies = 1 + np.log(counts.data, dtype=float) if log_counts else counts.data
        return unit_rows(with_values(counts, frequencies * self.vocabularies[field].idf[counts.indices]))

    def _terms(self, field: str) -> Iterable[Iterable[str]]:
        if field not in _LINK_FIELDS:
            return (document.terms(field) for document in self.documents)
        referrers: list[list[Document]] = [[] for _ in self.documents]
        for document, targets in zip(self.documents, self.linked, strict=True):
            for target in targets:
                referrers[target].append(document)
        return map(_LINK_FIELDS[field], self.documents, referrers)

    def _on_topic(self, vectors: Matrix) -> Iterable[Sequence[int]]:
        """For each page, the few of its linked pages that are most like it."""
        own = np.zeros(vectors.shape[1])
        spans = [slice(*pair) for pair in pairwise(vectors.indptr.tolist())]
        for span, targets in zip(spans, self.related, strict=True):
            if not targets or span.stop - span.start < _FEW_TERMS:
                yield targets
                continue
            own[vectors.indices[span]] = vectors.data[span]
            likeness = {at: own[vectors.indices[spans[at]]] @ vectors.data[spans[at]] for at in targets}
            own[vectors.indices[span]] = 0
            yield [
                at for at in nlargest(MAX_LINKED, targets, key=likeness.__getitem__) if likeness[at] >= LEAST_LIKENESS
            ]


def _anchor_terms(page: Document, referrers: list[Document]) -> Iterable[str]:
    return words("\n".join(referrer.links[page.address] for referrer in referrers))


def _referrer_terms(_: Document, referrers: list[Document]) -> Iterable[str]:
    for referrer in referrers:
        yield from [*dict.fromkeys(referrer.title), *dict.fromkeys(referrer.headings)][:_REFERRER_WORDS]


def _position_terms(page: Document, referrers: list[Document]) -> Iterable[str]:
    """Where the pages that link to it lie in the site. Local files get none, as their folders may be the classes."""
    ours = _FOLDER_PAGE.sub(r"/\1", page.address.replace("/~", "/"))
    for referrer in referrers if page.site else ():
        theirs = _FOLDER_PAGE.sub(r"/\1", referrer.address.replace("/~", "/"))
        if ours.startswith(theirs):
            yield f"above by {min(ours.count('/', len(theirs)), 2)}"
        elif theirs.startswith(ours):
            yield "below"
        elif ours.rpartition("/")[0] == theirs.rpartition("/")[0]:
            yield "beside"
        else:
            yield "same site" if page.site == referrer.site else "other site"


# The fields of a page that come from the pages that link to it.
_LINK_FIELDS = {"anchors": _anchor_terms, "referrers": _referrer_terms, "position": _position_terms}


def link_step(vectors: Matrix, linked: Iterable[Sequence[int]]) -> Matrix:
    """Replace each row `V0` by `V0 + |V| * V / |V0 + V|`, where `V` is the centroid of the rows that it links to."""
    targets = list(linked)
    counts = np.array([len(each) for each in targets])
    shares = np.repeat(1 / np.maximum(counts, 1), counts)
    columns = np.fromiter(chain.from_iterable(targets), np.int32)
    centroids = sparse.csr_matrix((shares, columns, np.append(0, counts.cumsum())), (len(counts),) * 2) @ vectors
    return vectors + _scale_rows(centroids, _lengths(centroids) / _divisors(vectors + centroids))


def scale_columns(matrix: Matrix, scales: Floats) -> Matrix:
    return with_values(matrix, matrix.data * scales[matrix.indices])


def unit_rows(matrix: Matrix) -> Matrix:
    return _scale_rows(matrix, 1 / _divisors(matrix))


def _lengths(matrix: Matrix) -> Floats:
    return np.asarray(np.sqrt(with_values(matrix, matrix.data**2) @ np.ones(matrix.shape[1])))


def _divisors(matrix: Matrix) -> Floats:
    return np.maximum(_lengths(matrix), 1e-12)


def _scale_rows(matrix: Matrix, scales: Floats) -> Matrix:
    return with_values(matrix, matrix.data * np.repeat(scales, np.diff(matrix.indptr)))


def with_values(matrix: Matrix, values: Floats) -> Matrix:
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)
