"""Macro-F1 of the topic classifier on WebKB and Sogou, step by step, and its training time beside a peer's.

WebKB is also scored on folds by university, with steps that are fixed and with steps that inner folds choose.
"""

import json
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from bench.measuring import corpus_parser, cpu_seconds, print_table
from imgfilter import Classifier, clean
from imgfilter.topics.steps import STEPS
from imgfilter.topics.terms import Document, read_document

SETS = ("webkb", "sogou")
_OFF = dict.fromkeys(STEPS, False)
_STATED = {
    "words alone": _OFF,
    "tag weights": _OFF | {"tag_weights": True},
    "tag weights and links, unguarded": {"method": "classic", "drift_guard": False},
    "tag weights and links (classic)": {"method": "classic"},
}


def read_set(corpus: Path, name: str, part: str) -> tuple[list[dict[str, Any]], list[str]]:
    with lzma.open(corpus / f"topics-{name}.jsonl.xz") as lines:
        pages = [row for row in map(json.loads, lines) if row["split"] == part]
    return pages, [page["label"] for page in pages]


def calibration_error(confidences: Sequence[float], is_right: Sequence[bool]) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    gaps = np.bincount((np.array(confidences) * 10).astype(int), np.array(confidences) - is_right)
    return float(np.abs(gaps).sum() / len(confidences))


def macro_f1(truth, found) -> str:
    return f"{f1_score(truth, found, average='macro'):.3f}"


def read_documents(pages: Sequence[dict[str, Any]]) -> list[Document]:
    return [read_document(clean(page["html"], page["url"])) for page in pages]


def fit_peer(pages: Sequence[dict[str, Any]], labels: Sequence[str]):
    """trafilatura's text, cut into words by jieba where it is Chinese, with TF-IDF and an SVM."""
    import rjieba
    from trafilatura import extract

    def text_of(page: dict[str, Any]) -> str:
        text = (extract(page["html"]) or "").lower()
        return " ".join(rjieba.cut(text)) if re.search("[\u4e00-\u9fff]", text) else text

    return make_pipeline(TfidfVectorizer(preprocessor=text_of, sublinear_tf=True), LinearSVC()).fit(pages, labels)


def speed_row(corpus: Path, name: str) -> list[str]:
    pages, labels = read_set(corpus, name, "train")
    ours, theirs = cpu_seconds(partial(Classifier().fit, pages, labels), partial(fit_peer, pages, labels), repeats=2)
    return [f"{name}, {len(pages):,} pages", f"{ours:.1f}", f"{theirs / ours:.2f}x"]


def rows(corpus: Path, name: str) -> Iterator[tuple[str, ...]]:
    (train, labels), (test, truth) = read_set(corpus, name, "train"), read_set(corpus, name, "test")
    known, unknown = read_documents(train), read_documents(test)

    def row(title: str, found: Sequence[Any]) -> tuple[str, ...]:
        categories = [each.category for each in found]
        error = calibration_error([each.confidence for each in found], np.equal(categories, truth).tolist())
        return title, macro_f1(truth, categories), f"{error:.3f}"

    yield "trafilatura, TF-IDF and LinearSVC", macro_f1(truth, fit_peer(train, labels).predict(test)), ""
    for title, settings in _STATED.items():
        yield row(title, Classifier(**settings).fit(known, labels).explain(unknown))
    default = Classifier().fit(known, labels)
    yield row("default", default.explain(unknown))
    yield row("default, each page alone", [default.explain([page])[0] for page in unknown])
    taken = {step: step in default.steps_ for step in STEPS}
    for step, is_taken in taken.items():
        title = f"default {'without' if is_taken else 'with'} {step}"
        yield row(title, Classifier(**taken | {step: not is_taken}).fit(known, labels).explain(unknown))


def university_folds(documents: Sequence[Document]) -> np.ndarray:
    """Each of the three large universities has a fold, and the small ones are dealt out among these."""
    names = [".".join(document.site.split(".")[-2:]) for document in documents]
    large = {name: fold for fold, (name, _) in enumerate(Counter(names).most_common(3))}
    return np.array([large.get(name, zlib.crc32(name.encode()) % 3) for name in names])


def nested_rows(corpus: Path) -> Iterator[list[str]]:
    (train, labels), (test, truth) = read_set(corpus, "webkb", "train"), read_set(corpus, "webkb", "test")
    documents, classes = np.array(read_documents(train + test)), np.array(labels + truth)
    folds = university_folds(documents)

    def predicted(among: np.ndarray, fold: int, switches: dict[str, bool]) -> np.ndarray:
        known = among & (folds != fold)
        return Classifier(**switches).fit(documents[known], classes[known]).predict(documents[folds == fold])

    def chosen_without(outer: int) -> dict[str, bool]:
        """Each step in turn is kept if it raises macro-F1 on the other two folds."""
        best, switches, inner = 0.0, _OFF, [fold for fold in range(3) if fold != outer]
        for step in STEPS:
            trial = switches | {step: True}
            found = np.concatenate([predicted(folds != outer, fold, trial) for fold in inner])
            score = f1_score(np.concatenate([classes[folds == fold] for fold in inner]), found, average="macro")
            best, switches = (score, trial) if score > best else (best, switches)
        return switches

    for title, choose in ("the default steps", lambda _: {}), ("steps chosen by inner folds", chosen_without):
        found = [predicted(folds >= 0, fold, choose(fold)) for fold in range(3)]
        parts = [classes[folds == fold] for fold in range(3)]
        yield [title, *map(macro_f1, parts, found), macro_f1(np.concatenate(parts), np.concatenate(found))]


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--speed", action="store_true", help="only the training time")
    arguments = parser.parse_args()
    corpus = arguments.corpus
    print_table(["training", "CPU seconds", "speed to the peer's"], (speed_row(corpus, name) for name in SETS))
    if not arguments.speed:
        for name in SETS:
            print_table([name, "macro-F1", "calibration error"], rows(corpus, name))
        print_table(["WebKB by university", "fold 1", "fold 2", "fold 3", "all"], nested_rows(corpus))


if __name__ == "__main__":
    main()
