"""The scikit-learn estimator."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from imgfilter.errors import ArgumentError, SetupError
from imgfilter.text import ParsedArticle, clean
from imgfilter.topics.model import Prediction, TopicModel
from imgfilter.topics.steps import STATED_STEPS, STEPS
from imgfilter.topics.storage import load_model, save_model
from imgfilter.topics.terms import Document, read_document
from imgfilter.topics.vectors import Collection

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise SetupError("training a topic model needs scikit-learn: pip install 'imgfilter[topics]'") from error

PageLike: TypeAlias = Mapping[str, Any] | ParsedArticle | Document | str | bytes
Switch: TypeAlias = bool | Literal["auto"]


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Sorts pages by topic with a linear SVM. A page is `{"url": ..., "html": ...}`, a `ParsedArticle`, or HTML.

    Each step is on (True), off (False), or "auto". That leaves out `tag_weights`, `phrases` and `concentration`, takes
    `links` if cross-validation shows a clear gain, and takes the others wherever the pages have what they read.
    With `method="classic"`, "auto" means the method of Guo and Jiang instead: tag weights and the link step alone.

    Args:
        tag_weights: count a word 10 times in the title, and 5 to 3 times in headings and bold.
        links: move a page's vector towards those of the pages that its body links to.
        anchors: read the text of the links that lead to the page.
        referrers: read the titles and headings of the pages that link to it.
        position: read whether the pages that link to it lie above it in the site, below it, beside it or elsewhere.
        fields: also read the title, the headings and the opening words, each apart from the body.
        url: read the words and the shape of the URL's path.
        phrases: read pairs of words, and single Chinese characters.
        log_counts: take `1 + log(tf)` for `tf`.
        concentration: favour the terms that gather in few classes.
        contrast: in each class's SVM, favour the terms that set it apart from the rest.
        drift_guard: let the link step follow only the few linked pages that are most like the page.
        max_features: how many terms chi-squared selection keeps.

    After `fit`, `steps_` names the steps that were taken, and `gains_` gives what a tried link step added to macro-F1.
    """

    def __init__(
        self,
        *,
        method: Literal["default", "classic"] = "default",
        tag_weights: Switch = "auto",
        links: Switch = "auto",
        anchors: Switch = "auto",
        referrers: Switch = "auto",
        position: Switch = "auto",
        fields: Switch = "auto",
        url: Switch = "auto",
        phrases: Switch = "auto",
        log_counts: Switch = "auto",
        concentration: Switch = "auto",
        contrast: Switch = "auto",
        drift_guard: bool = True,
        max_features: int = 300_000,
    ) -> None:
        self.method, self.drift_guard, self.max_features = method, drift_guard, max_features
        self.tag_weights, self.links, self.anchors, self.referrers = tag_weights, links, anchors, referrers
        self.position, self.fields, self.url, self.phrases = position, fields, url, phrases
        self.log_counts, self.concentration, self.contrast = log_counts, concentration, contrast

    def fit(self, pages: Iterable[PageLike], labels: Iterable[Any], *, collection: Iterable[PageLike] = ()) -> Self:
        """Learn the classes. Links are followed among `pages` and the further pages of `collection`, never online."""
        from imgfilter.topics.training import Training

        switches, documents = self._switches(), _documents(pages)
        classes, numbers = number_classes(labels, len(documents))
        worded = {
            number for number, document in zip(numbers, documents, strict=True) if document.title or document.body
        }
        if empty := [str(name) for number, name in enumerate(classes) if number not in worded]:
            raise ArgumentError(f"the class {empty[0]!r} is empty: its pages have no words")
        known = Collection(documents + _documents(collection), drift_guard=self.drift_guard)
        training = Training(known, numbers, self.max_features)
        self._adopt(training.run(list(map(str, classes)), switches), classes)
        self.gains_ = training.gains
        return self

    def explain(self, pages: Iterable[PageLike], *, collection: Iterable[PageLike] = ()) -> list[Prediction]:
        """Each page's category, with its calibrated confidence and its top terms."""
        check_is_fitted(self)
        documents = _documents(pages)
        return self.model_.predict(documents + _documents(collection))[: len(documents)]

    def predict_proba(self, pages: Iterable[PageLike], *, collection: Iterable[PageLike] = ()) -> NDArray[np.float64]:
        """A row for each page, and a column for each of `classes_`."""
        chances = [prediction.chances for prediction in self.explain(pages, collection=collection)]
        return np.array(chances).reshape(-1, len(self.classes_))

    def predict(self, pages: Iterable[PageLike], *, collection: Iterable[PageLike] = ()) -> NDArray[Any]:
        best = self.predict_proba(pages, collection=collection).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def save(self, path: str | os.PathLike[str]) -> None:
        check_is_fitted(self)
        save_model(self.model_, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A fitted classifier. Its classes are strings."""
        model = load_model(path)
        classifier = cls(drift_guard=model.drift_guard)
        classifier._adopt(model, np.array(model.classes))
        return classifier

    def _adopt(self, model: TopicModel, classes: NDArray[Any]) -> None:
        self.model_, self.classes_ = model, classes
        self.steps_ = [step for step in STEPS if step in model.steps]

    def _switches(self) -> dict[str, bool | None]:
        if self.method not in ("default", "classic"):
            raise ArgumentError(f"method must be 'default' or 'classic', not {self.method!r}")
        if not isinstance(self.max_features, int | np.integer) or self.max_features < 1:
            raise ArgumentError(f"max_features must be a whole number above 0, not {self.max_features!r}")
        switches: dict[str, bool | None] = {}
        for step in STEPS:
            if (switch := getattr(self, step)) not in (True, False, "auto"):
                raise ArgumentError(f"{step} must be True, False or 'auto', not {switch!r}")
            unless_set = step in STATED_STEPS if self.method == "classic" else None
            switches[step] = unless_set if switch == "auto" else bool(switch)
        return switches


def number_classes(labels: Iterable[Any], pages: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The classes in order, and the number of each label's."""
    given = list(labels)
    if len(given) != pages:
        raise ArgumentError(f"there are {pages} pages but {len(given)} labels")
    for at, label in enumerate(given):
        if label is None or label != label or not str(label).strip():  # NaN differs from itself
            raise ArgumentError(f"page {at} has an empty label")
    classes, numbers = np.unique(given, return_inverse=True)
    if len(classes) < 2:
        found = f"there is only one class, {str(classes[0])!r}" if given else "there are no pages"
        raise ArgumentError(f"training needs pages of at least two classes, and {found}")
    return classes, numbers


def _documents(pages: Any) -> list[Document]:
    if isinstance(pages, str | bytes | Mapping | ParsedArticle):
        raise ArgumentError("pages must be a list of pages; write [page] for one")
    rows = pages.to_dict("records") if hasattr(pages, "columns") else pages  # a DataFrame iterates over its names
    return [page if isinstance(page, Document) else read_document(_article(page, at)) for at, page in enumerate(rows)]


def _article(page: object, at: int) -> ParsedArticle:
    if isinstance(page, ParsedArticle):
        return page
    if isinstance(page, str | bytes):
        return clean(page)
    if isinstance(page, Mapping) and isinstance(page.get("html"), str | bytes):
        return clean(page["html"], url if isinstance(url := page.get("url"), str) and url else None)
    raise ArgumentError(f'page {at} must be {{"url": ..., "html": ...}}, an Article or a string of HTML')
