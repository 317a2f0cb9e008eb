"""Train the trees that tell where a semantic block ends, on the pages of `segments` in the corpus.

python -m training.segments CORPUS
"""

import argparse
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter.capture import Opener
from imgfilter.learned.forest import Forest
from imgfilter.model import Layout, Pixels, Resource
from imgfilter.options import Options
from imgfilter.sources import as_source
from imgfilter.subpages.assembly import read_atoms
from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.features import gap_features
from imgfilter.subpages.frame import find_frame
from imgfilter.subpages.parts import least_area
from imgfilter.subpages.pictures import wanted_files
from imgfilter.subpages.segments import WEIGHTS
from imgfilter.text import clean

SCREEN = 360, 640
_LEAST_STAKE = 0.002  # of a page's text, so that the gaps of small blocks still count

Examples = tuple[NDArray[np.float32], NDArray[np.float64], NDArray[np.float64]]


@dataclass(frozen=True)
class MarkedPage:
    """A captured page with its labels. Its pictures' pixels do not bear on its blocks, so they are left blank."""

    layout: Layout
    url: str | None
    loaded: Mapping[str, Resource]
    label: dict[str, Any]

    def screenshot(self) -> Pixels:
        return np.zeros((self.layout.height, self.layout.width, 3), np.uint8)

    def files(self, urls: Iterable[str]) -> Mapping[str, Resource]:
        return self.loaded


def marked_pages(corpus: Path) -> Iterator[MarkedPage]:
    options = Options(offline=True)
    with Opener(options) as opener:
        for path in sorted(corpus.glob("segments/*.json")):
            with opener.open("page", as_source(path.with_suffix(".mhtml"), options).open()) as capture:
                layout = capture.styled_layout()
                files = capture.files(wanted_files(clean(layout.html, capture.url), layout).values())
                yield MarkedPage(layout, capture.url, files, json.loads(path.read_bytes()))


def examples_of(page: MarkedPage) -> Examples:
    """Each gap's features, whether a marked block ends there, and its weight: how much text a mistake would cost."""
    atoms, _ = read_atoms(page.layout, page.url, page, least_area(SCREEN))
    marks = _marked_blocks(atoms, page.label)
    marked = np.flatnonzero(marks >= 0)
    sums = np.append(0, (atoms.characters * (marks >= 0)).cumsum())
    edges = np.array([0, *marked[1:][np.diff(marks[marked]) != 0], len(atoms)])
    depths = atoms.depths[atoms.forks[:, 0]]
    targets, weights = np.zeros((2, len(atoms) - 1))
    for before, after in pairwise(marked):
        edge = np.searchsorted(edges, before, "right")
        is_end = marks[before] != marks[after]
        # Among pictures and unmarked text, a block is taken to end where the tree forks highest.
        gaps = before + depths[before:after].argmin() if is_end else slice(before, after)
        left, right = sums[after] - sums[edges[edge - 1]], sums[edges[edge + is_end]] - sums[after]
        targets[gaps], weights[gaps] = (
            is_end,
            np.sqrt(2 * left * right / max(left + right, 1) / sums[-1] + _LEAST_STAKE),
        )
    return gap_features(atoms, find_frame(atoms)), targets, 100 * weights / weights.sum()


def fit(pages: Sequence[Examples]) -> Forest:
    from training.boosting import fit_forest

    rows, targets, weights = map(np.concatenate, zip(*pages, strict=True))
    settings = {"learning_rate": 0.04, "feature_fraction": 0.3, "extra_trees": True, "min_data_in_leaf": 10}
    return fit_forest(rows, targets, weights, trees=300, depth=6, **settings)


def _marked_blocks(atoms: Atoms, label: dict[str, Any]) -> NDArray[np.intp]:
    """For each atom, the marked block that holds most of its text, or -1."""
    own = [(atom, text) for atom, runs in enumerate(atoms.runs) for run in runs if (text := "".join(run.text.split()))]
    theirs = ["".join(run["text"].split()) for run in label["runs"]]
    votes = np.zeros((len(atoms), len(label["blocks"]) + 1))
    for a, b, size in SequenceMatcher(None, [text for _, text in own], theirs, autojunk=False).get_matching_blocks():
        for (atom, text), run in zip(own[a : a + size], label["runs"][b : b + size], strict=True):
            votes[atom, 0 if run["fine"] is None else run["fine"] + 1] += len(text)
    return votes.argmax(axis=1) - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    fit(list(map(examples_of, marked_pages(parser.parse_args().corpus)))).save(WEIGHTS)


if __name__ == "__main__":
    main()
