"""How a classifier fares on pages that were kept out of its training."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imgfilter.errors import ArgumentError
from imgfilter.topics.classifier import Classifier, number_classes
from imgfilter.topics.steps import STEPS
from imgfilter.topics.terms import Document
from imgfilter.topics.training import split_pages

_PARTS = 5  # one of which is kept out
_CELL, _LETTER = 48, 9  # pixels
_SVG_START = '<svg xmlns="http://www.w3.org/2000/svg" class="imgfilter-confusion"'


@dataclass(frozen=True)
class Report:
    """`confusion[i, j]` counts the kept-out pages of class `i` that were taken for class `j`."""

    classes: list[str]
    confusion: NDArray[np.int64]
    gains: dict[str, float]

    @property
    def f1(self) -> dict[str, float]:
        """Of each class that has kept-out pages."""
        true, predicted = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        return {
            name: float(2 * self.confusion[at, at] / (true[at] + predicted[at]))
            for at, name in enumerate(self.classes)
            if true[at]
        }

    @property
    def macro_f1(self) -> float:
        return float(np.mean(list(self.f1.values())))

    def draw(self, path: Path) -> None:
        """Write the confusion matrix as SVG, which needs no font for the classes' names. It replaces only its like."""
        if path.exists() and not (path.is_file() and path.read_bytes().startswith(_SVG_START.encode())):
            raise ArgumentError(f"{path} exists and is not a confusion matrix, so none was drawn")
        names = ["".join(filter(str.isprintable, name))[:40] for name in self.classes]
        margin = _CELL + _LETTER * max(len(name.encode("gbk", "replace")) for name in names)
        side = margin + _CELL * len(names) + _LETTER
        parts = [
            f'{_SVG_START} width="{side}" height="{side}" font-family="sans-serif" font-size="14"',
            ' dominant-baseline="middle"><rect width="100%" height="100%" fill="white"/>',
            '<text x="8" y="16">true ↓</text><text x="8" y="36">taken for →</text>',
        ]
        for row, counts in enumerate(self.confusion):
            at, name = margin + _CELL * row + _CELL // 2, escape(names[row])
            parts.append(f'<text x="{margin - 8}" y="{at}" text-anchor="end">{name}</text>')
            parts.append(f'<text transform="translate({at} {margin - 8}) rotate(-90)">{name}</text>')
            for column, count in enumerate(counts):
                x, share = margin + _CELL * column, count / max(counts.sum(), 1)
                parts.append(
                    f'<rect x="{x}" y="{at - _CELL // 2}" width="{_CELL}" height="{_CELL}" fill="#0b4f9e" '
                    f'fill-opacity="{share:.2f}" stroke="#ddd"/><text x="{x + _CELL // 2}" y="{at}" '
                    f'text-anchor="middle" fill="{"white" if share > 0.55 else "black"}">{count}</text>'
                )
        path.write_text("".join(parts) + "</svg>\n", encoding="utf-8")


def fit_and_report(classifier: Classifier, documents: Sequence[Document], labels: Sequence[str]) -> Report | None:
    """Fit without a fifth of the pages, judge on that fifth, and then fit the same steps to all pages.

    With too few pages to keep any out, there is no report.
    """
    classes, numbers = number_classes(labels, len(documents))
    report = None
    for known, kept_out in split_pages(documents, numbers, _PARTS)[:1]:
        classifier.fit([documents[at] for at in known], numbers[known])
        confusion = np.zeros((len(classes), len(classes)), np.int64)
        np.add.at(confusion, (numbers[kept_out], classifier.predict(documents)[kept_out]), 1)
        report = Report(list(map(str, classes)), confusion, classifier.gains_)
        classifier.set_params(**{step: step in classifier.steps_ for step in STEPS})
    classifier.fit(documents, labels)
    return report
