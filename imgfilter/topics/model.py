"""A trained topic model, and its predictions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from imgfilter.text import ParsedArticle
from imgfilter.topics.steps import Steps, fields_of
from imgfilter.topics.terms import Document, read_document
from imgfilter.topics.vectors import Collection, Floats, Matrix, Vocabulary, scale_columns, unit_rows

TOP_TERMS = 5
_WORDLESS_FIELDS = frozenset({"url", "characters", "referrers", "position"})  # their terms would only puzzle a reader


@dataclass(frozen=True)
class Prediction:
    """`confidence` is the chance that `category` is right, and `terms` are the words that spoke most for it.

    `chances` has one value for each of the model's classes.
    """

    category: str
    confidence: float
    terms: tuple[str, ...]
    chances: tuple[float, ...] = field(repr=False)


@dataclass(frozen=True)
class Head:
    """A linear classifier over the fields of its steps. `weights` has a row for each column of the vectors."""

    steps: Steps
    scales: Floats
    weights: Floats
    biases: Floats

    def inputs(self, vectors: Matrix) -> Matrix:
        return unit_rows(scale_columns(vectors, self.scales))

    def scores(self, inputs: Matrix) -> Floats:
        return np.asarray(inputs @ self.weights + self.biases)


@dataclass(frozen=True)
class TopicModel:
    """Safe to share between threads.

    The first head reads a page alone. A second one, if there is one, serves pages that are linked with others of
    their collection, so that the confidence holds with and without that knowledge.
    """

    classes: list[str]
    vocabularies: dict[str, Vocabulary] = field(repr=False)
    heads: list[Head] = field(repr=False)
    drift_guard: bool = True

    @property
    def steps(self) -> Steps:
        return self.heads[-1].steps

    @property
    def reads_links(self) -> bool:
        return len(self.heads) > 1

    def categorize(self, article: ParsedArticle) -> Prediction:
        return self.predict([read_document(article, is_alone=True)])[0]

    def predict(self, documents: Sequence[Document]) -> list[Prediction]:
        """The category of each page of a collection."""
        collection = Collection(documents, self.vocabularies, drift_guard=self.drift_guard)
        chosen = collection.is_connected * (len(self.heads) - 1)
        found: dict[int, Prediction] = {}
        for number in np.unique(chosen):
            head, pages = self.heads[number], np.flatnonzero(chosen == number)
            inputs = head.inputs(collection.vectors(head.steps)[pages])
            for row, chances in enumerate(softmax(head.scores(inputs))):
                best, entries = int(chances.argmax()), slice(*inputs.indptr[row : row + 2])
                columns = inputs.indices[entries]
                terms = self._top_terms(head.steps, columns, inputs.data[entries] * head.weights[columns, best])
                found[pages[row]] = Prediction(self.classes[best], float(chances[best]), terms, tuple(chances.tolist()))
        return [found[page] for page in range(len(documents))]

    def _top_terms(self, steps: Steps, columns: Floats, pulls: Floats) -> tuple[str, ...]:
        totals: dict[str, float] = defaultdict(float)
        start = 0
        for name in fields_of(steps):
            terms = self.vocabularies[name].terms
            if name not in _WORDLESS_FIELDS:
                own = np.flatnonzero((columns >= start) & (columns < start + len(terms)) & (pulls > 0))
                for entry in own[np.argsort(-pulls[own])[: 2 * TOP_TERMS]]:
                    totals[terms[columns[entry] - start]] += pulls[entry]
            start += len(terms)
        return tuple(sorted(totals, key=totals.__getitem__, reverse=True)[:TOP_TERMS])


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
