"""How well a page's segments agree with the blocks that people marked: BCubed, over characters."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np


class SegmentScore(NamedTuple):
    """`covered` is the share of the marked characters that lie in some segment."""

    f1: float
    precision: float
    recall: float
    covered: float
    segments: int


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()


def segments_of(runs: Sequence[str], segments: Sequence[str]) -> list[int | None]:
    """For each of the page's text nodes, the segment that holds it, or None.

    A segment's text is matched only once. Texts that just one segment holds are placed first, the longest first.
    Any other text goes to the segment of its nearest neighbour that could hold it.
    """
    texts, unmatched = [_squeezed(run) for run in runs], [_squeezed(segment) for segment in segments]

    def holders(text: str) -> list[int]:
        return [number for number, rest in enumerate(unmatched) if text in rest]

    homes: dict[int, int] = {}
    for _, _, run in sorted((len(holders(text)) > 1, -len(text), run) for run, text in enumerate(texts)):
        if choices := holders(texts[run]):
            nearest = min((at for at in homes if homes[at] in choices), key=lambda at: abs(at - run), default=None)
            home = homes[run] = choices[0] if nearest is None else homes[nearest]
            unmatched[home] = unmatched[home].replace(texts[run], " ", 1)
    return [homes.get(run) for run in range(len(runs))]


def segment_score(segments: Sequence[str], label: Mapping[str, Any]) -> SegmentScore:
    """Score the segments' texts against the innermost marked blocks."""
    runs = label["runs"]
    table = np.zeros((len(segments) + 1, len(label["blocks"])))  # characters; the last row is for those in no segment
    for run, home in zip(runs, segments_of([run["text"] for run in runs], segments), strict=True):
        if run["fine"] is not None:
            table[-1 if home is None else home, run["fine"]] += len(_squeezed(run["text"]))
    placed, sizes = table[:-1], table[:-1].sum(axis=1, keepdims=True)
    precision = (placed**2 / np.maximum(sizes, 1)).sum() / max(placed.sum(), 1)
    recall = (placed**2 / np.maximum(table.sum(axis=0), 1)).sum() / table.sum()
    f1 = 2 * precision * recall / (precision + recall or 1)
    return SegmentScore(f1, precision, recall, placed.sum() / table.sum(), np.count_nonzero(sizes))
