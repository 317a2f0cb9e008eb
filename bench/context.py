"""How often a picture's `context` and `role` agree with the corpus's labels: `python -m bench.context CORPUS`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bench.measuring import corpus_parser, print_table
from bench.picture_scores import as_boxes, overlaps
from bench.text_scores import letters
from imgfilter import Extractor, Picture

Label = dict[str, Any]

_SAME_BOX = 0.5
# A text may hold the label's and as much again, with a few letters to spare, or be this share of the label's.
_SPARE_LETTERS, _LEAST_SHARE = 8, 0.6


class Answer(NamedTuple):
    is_wanted: bool
    is_given: bool
    is_right: bool


def read_labels(corpus: Path) -> dict[Path, list[Label]]:
    """The labels of each page, without the doubtful ones."""
    labels = defaultdict(list)
    for label in map(json.loads, (corpus / "picture-labels.jsonl").read_text(encoding="utf-8").splitlines()):
        if label["sure"]:
            labels[corpus / "pages" / label["page"]].append(label)
    return labels


def accuracy(labels: dict[Path, list[Label]]) -> dict[str, tuple[float, float]]:
    """The precision and recall of "context", and of the role "content"."""
    pairs = list(_labelled_pictures(labels))
    return {
        "context": _precision_and_recall(_context_answer(*pair) for pair in pairs),
        "content": _precision_and_recall(_role_answer(*pair) for pair in pairs),
    }


def _labelled_pictures(labels: dict[Path, list[Label]]) -> Iterator[tuple[Label, Picture | None]]:
    with Extractor(offline=True) as extractor:
        for page, of_page in labels.items():
            pictures = [picture for picture in extractor.extract(page).pictures if picture.box]
            yield from ((label, _picture_at(label["box"], pictures)) for label in of_page)


def _picture_at(box: Sequence[int], pictures: Sequence[Picture]) -> Picture | None:
    shares = overlaps(as_boxes([box]), as_boxes([picture.box for picture in pictures]))[0]
    return next((picture for picture, share in zip(pictures, shares, strict=True) if share >= _SAME_BOX), None)


def _context_answer(label: Label, picture: Picture | None) -> Answer:
    wanted, given = letters(label["text"]), letters(picture.context) if picture else ""
    if picture and not wanted and given == letters(picture.alt):
        given = ""
    holds_it = wanted in given and len(given) < 2 * len(wanted) + _SPARE_LETTERS
    is_most_of_it = given in wanted and len(given) > _LEAST_SHARE * len(wanted)
    return Answer(bool(wanted), bool(given), bool(wanted) and (holds_it or is_most_of_it))


def _role_answer(label: Label, picture: Picture | None) -> Answer:
    is_wanted, is_given = label["role"] == "content", picture is not None and picture.role == "content"
    return Answer(is_wanted, is_given, is_wanted and is_given)


def _precision_and_recall(answers: Iterable[Answer]) -> tuple[float, float]:
    wanted, given, right = map(sum, zip(*answers, strict=True))
    return right / given, right / wanted


def main() -> None:
    scores = accuracy(read_labels(corpus_parser(__doc__).parse_args().corpus))
    print_table(["field", "precision", "recall"], ([name, f"{p:.3f}", f"{r:.3f}"] for name, (p, r) in scores.items()))


if __name__ == "__main__":
    main()
