"""Macro-F1 of the topic classifier on the "test" parts of WebKB and Sogou, step by step, and its training time."""

import json
import lzma
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from bench.measuring import corpus_parser, print_table
from imgfilter import Classifier, clean
from imgfilter.text.words import words
from imgfilter.topics.steps import STEPS
from imgfilter.topics.terms import read_document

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


def rows(corpus: Path, name: str) -> Iterator[tuple[str, ...]]:
    (train, labels), (test, truth) = read_set(corpus, name, "train"), read_set(corpus, name, "test")
    start = time.perf_counter()
    known = [read_document(clean(page["html"], page["url"])) for page in train]
    default = Classifier().fit(known, labels)
    took = time.perf_counter() - start
    unknown = [read_document(clean(page["html"], page["url"])) for page in test]

    def row(title: str, found: Sequence[Any], seconds: str = "") -> tuple[str, ...]:
        categories = [each.category for each in found]
        error = calibration_error([each.confidence for each in found], np.equal(categories, truth).tolist())
        return title, f"{f1_score(truth, categories, average='macro'):.3f}", f"{error:.3f}", seconds

    start = time.perf_counter()
    peer = make_pipeline(
        TfidfVectorizer(analyzer=lambda page: words(clean(page["html"]).page_text), sublinear_tf=True), LinearSVC()
    ).fit(train, labels)
    peer_took = time.perf_counter() - start
    yield "TF-IDF and LinearSVC", f"{f1_score(truth, peer.predict(test), average='macro'):.3f}", "", f"{peer_took:.1f}"
    for title, settings in _STATED.items():
        yield row(title, Classifier(**settings).fit(known, labels).explain(unknown))
    yield row("default", default.explain(unknown), f"{took:.1f} ({took / peer_took:.1f}x)")
    yield row("default, each page alone", [default.explain([page])[0] for page in unknown])
    kept = {step: step in default.steps_ for step in STEPS}
    for step, is_kept in kept.items():
        title = f"default {'without' if is_kept else 'with'} {step}"
        yield row(title, Classifier(**kept | {step: not is_kept}).fit(known, labels).explain(unknown))


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--only", choices=SETS)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else SETS:
        print_table([name, "macro-F1", "calibration error", "training, s"], rows(arguments.corpus, name))


if __name__ == "__main__":
    main()
