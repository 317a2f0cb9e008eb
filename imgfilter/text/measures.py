"""A tree's counts and hashed words, as arrays."""

import re
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from imgfilter.text.hashing import character_kinds, code_points, words_in, words_of
from imgfilter.text.tree import Tree
from imgfilter.text.vocabulary import NAMES
from imgfilter_kernels import markup

Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int64]

TAG_GROUPS = {
    "link": "a",
    "bold": "b strong",
    "italic": "i em small cite",
    "heading": "h1 h2 h3 h4 h5 h6",
    "h1": "h1",
    "paragraph": "p",
    "item": "li dd dt",
    "cell": "td th",
    "code": "pre code",
    "quote": "blockquote",
    "figure": "figure figcaption",
    "article": "article",
    "main": "main",
    "nav": "nav menu",
    "aside": "aside dialog",
    "header": "header",
    "footer": "footer",
    "form": "form",
    "control": "button input label select textarea",
    "picture": "img video iframe",
    "icon": "svg",
    "time": "time",
    "break": "br",
}
GROUP = {name: column for column, name in enumerate(TAG_GROUPS)}
_TAGS = {tag: row for row, tag in enumerate(dict.fromkeys(" ".join(TAG_GROUPS.values()).split()), 1)}
_MEMBERSHIP = np.array([[tag in group.split() for group in TAG_GROUPS.values()] for tag in ("", *_TAGS)], np.float32)
_ROWS = np.array([_TAGS.get(name, 0) for name in NAMES])
_TYPE = re.compile(r'"@type": ?"(\w+)')
_DESCRIPTION = re.compile(r'"(?:description|articleBody|text)": ?"([^"]*)')
_ESCAPE = re.compile(r"\\(?:u....|.)")
_LINKED_DATA_LENGTH = 30_000
_SYLLABLE_WEIGHT = 0.6  # a Chinese character says about this much of an English word


@cache
def year_word() -> int:
    """The hash of every number of four digits."""
    return int(words_of(["2000"])[1][0])


class Measures:
    """Arrays over a tree's elements, and over those of its blocks that have text, which `blocks` numbers."""

    def __init__(self, tree: Tree) -> None:
        flow, markup_ = tree.flow, tree.markup
        self.parents, self.elements = tree.elements.parents, len(tree.elements.parents)
        self.tags = _ROWS[tree.elements.tags] * flow.is_shown
        self.groups = _MEMBERSHIP[self.tags]
        """For each element, whether it is in each of the `TAG_GROUPS`."""
        linked_data = " ".join(tree.linked_data)[:_LINKED_DATA_LENGTH]
        # What the page says that it is, as words that no class name can be confused with.
        kinds = sorted({_meta(tree, "og:type"), *_TYPE.findall(linked_data)})
        stated, is_shown = (
            words_of([" ".join(f"is{kind.lower()}" for kind in kinds)])[1],
            flow.is_shown[markup_.name_owners],
        )
        self.name_words = np.concatenate([stated, markup_.name_words[is_shown]])
        self.name_owners = np.concatenate([np.zeros_like(stated), markup_.name_owners[is_shown]])
        self.signatures = markup_.signatures

        codes, ends = code_points(flow.text), flow.edges[1:]
        counts, words, word_runs, _ = words_in(codes, flow.edges[:-1], ends)
        owners, starts = flow.owners, flow.starts
        run_blocks = np.bincount(starts, minlength=len(owners)).cumsum() - 1
        by_block = markup.sum_groups(counts, run_blocks, len(starts))
        has_text = by_block.any(axis=1)
        self.blocks = np.flatnonzero(has_text)
        self.counts = by_block[has_text]
        """For each block, its words and its characters of each kind."""
        self.words, self.word_blocks = words, (has_text.cumsum() - 1)[run_blocks[word_runs]]
        self.boxes = flow.boxes[has_text]

        run_sizes = counts[:, markup.SPACE] - (1 - _SYLLABLE_WEIGHT) * counts[:, markup.SYLLABLE]
        inside = markup.max_paths(self.parents, self.groups)[owners] * run_sizes[:, None]
        self.sizes = np.maximum(np.bincount(run_blocks, run_sizes, len(starts))[has_text], 0.5).astype(np.float32)
        """For each block, its length in words."""
        self.shares = markup.sum_groups(inside, run_blocks, len(starts))[has_text] / self.sizes[:, None]
        """For each block, the share of its words that each of the `TAG_GROUPS` encloses."""
        self.run_counts = np.bincount(run_blocks, minlength=len(starts))[has_text]
        self.owners = owners[np.lexsort((-run_sizes, run_blocks))[starts]][has_text]
        """For each block, the element that holds its longest run."""
        last = np.maximum.reduceat(markup.last_printed(codes, ends, character_kinds()), starts)[has_text]
        endings = codes.take(last[:, None] - np.arange(3), mode="clip")
        self.last_kinds = character_kinds().take(endings[:, 0], mode="clip")
        self.trails_off = (endings == ord(".")).all(axis=1) | (endings[:, :2] == ord("…")).any(axis=1)
        self.title_words = words_of([tree.title])[1]
        described = [_meta(tree, "description", "og:description"), *_DESCRIPTION.findall(linked_data)]
        self.description_words = words_of([_ESCAPE.sub(" ", " ".join(described))])[1]

    def gather(self, by_block: Floats) -> Floats:
        """For each element, the sum of the rows of the blocks that it holds."""
        return markup.sum_subtrees(self.parents, markup.sum_groups(by_block, self.boxes, self.elements))


def _meta(tree: Tree, *names: str) -> str:
    stated = (meta for meta in tree.metas if (meta.get("name") or meta.get("property")) in names)
    return " ".join(meta.get("content") or "" for meta in stated)
