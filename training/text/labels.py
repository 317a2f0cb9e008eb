"""From a page's main text to a label for each of its blocks."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from imgfilter.text.document import Floats
from imgfilter.text.words import GAP, tokens

SHINGLE = 4


def _words(text: str) -> tuple[str, ...]:
    return tuple(token for token in tokens(text) if token not in (GAP, "."))


def _shingles(words: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(SHINGLE)), strict=False))


def label_blocks(blocks: Sequence[str], truth: str) -> tuple[Floats, float]:
    """Return the share of each block that is in `truth`, and the share of `truth` that the page holds."""
    words = [_words(block) for block in blocks]
    shingles = _shingles([word for block in words for word in block])
    unspent = Counter(_shingles(_words(truth)))
    wanted = unspent.total()
    stretches = [list(run) for found, run in groupby(range(len(shingles)), lambda at: shingles[at] in unspent) if found]
    covered = np.zeros(sum(map(len, words)))
    # Where the page repeats a text, the copy within the longest matching stretch is the one that was meant.
    for stretch in sorted(stretches, key=len, reverse=True):
        for at in stretch:
            if unspent[shingles[at]]:
                unspent[shingles[at]] -= 1
                covered[at : at + SHINGLE] = 1
    lengths = np.array([len(block) for block in words])
    labels = np.bincount(np.repeat(np.arange(len(words)), lengths), covered, len(words)) / np.maximum(lengths, 1)

    # A block too short for a shingle counts if it is a line of the truth that no other block has claimed.
    lines = Counter(map(_words, truth.splitlines()))
    lines.subtract(block for block, label in zip(words, labels, strict=True) if label > 0.5)
    nearness = np.convolve(labels, np.hanning(15))[7:-7]
    for at in np.argsort(-nearness):
        if 0 < lengths[at] < SHINGLE and labels[at] <= 0.5 and lines[words[at]] > 0 and nearness[at] > 0:
            lines[words[at]] -= 1
            labels[at] = 1
    return labels.astype(np.float32), 1 - unspent.total() / max(wanted, 1)
