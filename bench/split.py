"""Splitting: its blocks against those that people marked, cross-validated, and its time against capture."""

import time
import tracemalloc
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

from bench.measuring import corpus_parser, print_table, seconds
from bench.segment_scores import segment_score, segments_of
from imgfilter.capture import Opener
from imgfilter.options import Options
from imgfilter.sources import as_source
from imgfilter.subpages import SubPage, split_page
from imgfilter.subpages.parts import least_area
from training.segments import SCREEN, MarkedPage, examples_of, fit, marked_pages

_FOLDS = 5
_METHODS = "default", "classic"


def in_range(splits: Sequence[Sequence[SubPage]]) -> float:
    """The share of sub-pages, last remainders aside, whose area is in [St, 2 St)."""
    sizes = [page.area / least_area(SCREEN) for pages in splits for page in pages[:-1]]
    return fmean(1 <= size < 2 for size in sizes)


def whole_share(subpages: Sequence[SubPage], label: dict[str, Any]) -> float:
    """The share of a page's marked blocks that lie on one sub-page."""
    homes = defaultdict(set)
    places = segments_of([run["text"] for run in label["runs"]], [page.text for page in subpages])
    for run, place in zip(label["runs"], places, strict=True):
        if run["fine"] is not None and place is not None:
            homes[run["fine"]].add(place)
    return fmean(len(places) == 1 for places in homes.values())


def accuracy(pages: Sequence[MarkedPage]) -> Iterator[list[str]]:
    examples = list(map(examples_of, pages))
    forests = [fit([each for at, each in enumerate(examples) if at % _FOLDS != fold]) for fold in range(_FOLDS)]
    for method in _METHODS:
        splits = [
            split_page(page.layout, page.url, page, SCREEN, method, forests[at % _FOLDS])
            for at, page in enumerate(pages)
        ]
        labelled = [(subpages, page.label) for subpages, page in zip(splits, pages, strict=True)]
        scores = [
            segment_score([block.text for page in subpages for block in page.blocks], label)
            for subpages, label in labelled
        ]
        *shares, segments = map(fmean, zip(*scores, strict=True))
        yield [
            method,
            *(f"{share:.3f}" for share in shares),
            f"{segments:.1f}",
            f"{fmean(map(len, splits)):.1f}",
            f"{fmean(whole_share(*pair) for pair in labelled):.1%}",
            f"{in_range(splits):.1%}",
        ]


def many_blocks(count: int) -> str:
    card = (
        '<div style="float:left;width:240px;margin:8px;background:#e{0}e"><h3>Card {1}</h3><p>Words of {1}.</p></div>'
    )
    return "".join(card.format(at % 10, at) for at in range(count // 2))


def speed(corpus: Path) -> Iterator[list[str]]:
    """Capture is loading, the layout and the screenshot. Splitting is all the rest, the second survey included."""
    options = Options(offline=True, timeout=120, max_height=2_000_000)
    inputs = {"corpus pages, median": sorted(corpus.glob("pages/*.mhtml"))}
    inputs |= {f"{count:,} blocks": [many_blocks(count)] for count in (500, 5000)}
    with Opener(options) as opener:
        for name, sources in inputs.items():
            rows, splits = [], []
            for source in sources:
                start = time.perf_counter()
                with opener.open("page", as_source(source, options).open()) as capture:
                    capture.screenshot()
                    loading = time.perf_counter() - start
                    times = [
                        seconds(lambda m=m, c=capture: split_page(c.styled_layout(), c.url, c, SCREEN, m), 1)
                        for m in _METHODS
                    ]
                    layout = capture.styled_layout()
                    tracemalloc.start()
                    splits.append(split_page(layout, capture.url, capture, SCREEN))
                    split_page(layout, capture.url, capture, SCREEN, "classic")
                    rows.append([loading, *times, times[0] / loading, tracemalloc.get_traced_memory()[1] / 2**20])
                    tracemalloc.stop()
            *figures, memory = map(median, zip(*rows, strict=True))
            yield [name, *(f"{figure:.2f}" for figure in figures), f"{memory:.0f}", f"{in_range(splits):.1%}"]


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--only", choices=("accuracy", "speed"))
    arguments = parser.parse_args()
    if arguments.only != "speed":
        head = ["method", "F1", "precision", "recall", "text covered", "blocks", "sub-pages", "stay whole", "in range"]
        print_table(head, accuracy([*marked_pages(arguments.corpus)]))
    if arguments.only != "accuracy":
        head = ["input", "capture, s", "split, s", "classic, s", "split / capture", "peak MB", "in range"]
        print_table(head, speed(arguments.corpus))


if __name__ == "__main__":
    main()
