"""A tree's counts and hashed words, as arrays."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from imgfilter.text.tree import Tree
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
_NAMING = frozenset({"id", "role", "itemprop", "data-testid", "aria-hidden", "rel", "slot"})
_TYPE = re.compile(r'"@type": ?"(\w+)')
_DESCRIPTION = re.compile(r'"(?:description|articleBody|text)": ?"([^"]*)')
_ESCAPE = re.compile(r"\\(?:u....|.)")
_LINKED_DATA_LENGTH = 30_000
_SYLLABLE_WEIGHT = 0.6  # a Chinese character says about this much of an English word


@cache
def _character_kinds() -> NDArray[np.uint8]:
    kinds = np.full(0x10000, markup.LOWER, np.uint8)
    by_category = {"Lu": markup.UPPER, "Nd": markup.DIGIT}
    by_class = {"Z": markup.SPACE, "C": markup.SPACE, "P": markup.SYMBOL, "S": markup.SYMBOL}
    for code in (*range(0x3040), *range(0xE000, 0xF900), *range(0xFE00, 0x10000)):
        category = unicodedata.category(chr(code))
        kinds[code] = by_category.get(category, by_class.get(category[0], markup.LOWER))
    kinds[0x3040:0xD7A4] = kinds[0x0E00:0x0E80] = markup.SYLLABLE
    kinds[list(map(ord, ",;，、；"))] = markup.COMMA
    kinds[list(map(ord, ".!?。！？"))] = markup.STOP
    kinds[-1] = markup.SYMBOL  # stands for all higher code points, which are mostly emoji
    return kinds


def _indices(numbers: Iterable[int]) -> Indices:
    return np.fromiter(numbers, np.int64)


def _codes(strings: Sequence[str]) -> tuple[NDArray[np.uint32], Indices]:
    """All the characters, and where each string ends."""
    codes = np.frombuffer("".join(strings).encode("utf-32-le"), np.uint32)
    return codes, _indices(map(len, strings)).cumsum()


def _scan(strings: Sequence[str], split_case: bool = False) -> tuple[Floats, Indices, Indices]:
    return markup.scan_words(*_codes(strings), _character_kinds(), split_case)


@cache
def year_word() -> int:
    """The hash of every number of four digits."""
    return int(_scan(["2000"])[1][0])


def _names(tree: Tree) -> list[str]:
    """For each element, its tag and whatever its author called it."""
    names = [f"{tag} {known.get('class') or ''}" for tag, known in zip(tree.tags, tree.attributes, strict=True)]
    for element, known in enumerate(tree.attributes):
        for key in known:
            if key in _NAMING:
                names[element] += f" {known[key] or ''}"
    return names


class Measures:
    """Arrays over a tree's elements, and over those of its blocks that have text, which `blocks` numbers."""

    def __init__(self, tree: Tree) -> None:
        self.parents, self.elements = _indices(tree.parents), len(tree.tags)
        self.tags = _indices(map(_TAGS.get, tree.tags, repeat(0)))
        self.groups = _MEMBERSHIP[self.tags]
        """For each element, whether it is in each of the `TAG_GROUPS`."""
        names, linked_data = _names(tree), " ".join(tree.linked_data)[:_LINKED_DATA_LENGTH]
        # What the page says that it is, as words that no class name can be confused with.
        kinds = sorted({_meta(tree, "og:type"), *_TYPE.findall(linked_data)})
        names[0] = " ".join(f"is{kind.lower()}" for kind in kinds)
        _, self.name_words, self.name_owners = _scan(names, split_case=True)

        codes, ends = _codes(tree.runs)
        counts, words, word_runs = markup.scan_words(codes, ends, _character_kinds(), False)
        owners, starts = _indices(tree.owners), _indices(tree.starts)
        run_blocks = np.bincount(starts, minlength=len(owners)).cumsum() - 1
        by_block = markup.sum_groups(counts, run_blocks, len(starts))
        has_text = by_block.any(axis=1)
        self.blocks = np.flatnonzero(has_text)
        self.counts = by_block[has_text]
        """For each block, its words and its characters of each kind."""
        self.words, self.word_blocks = words, (has_text.cumsum() - 1)[run_blocks[word_runs]]
        self.boxes = _indices(tree.boxes)[has_text]

        run_sizes = counts[:, markup.SPACE] - (1 - _SYLLABLE_WEIGHT) * counts[:, markup.SYLLABLE]
        inside = markup.max_paths(self.parents, self.groups)[owners] * run_sizes[:, None]
        self.sizes = np.maximum(np.bincount(run_blocks, run_sizes, len(starts))[has_text], 0.5).astype(np.float32)
        """For each block, its length in words."""
        self.shares = markup.sum_groups(inside, run_blocks, len(starts))[has_text] / self.sizes[:, None]
        """For each block, the share of its words that each of the `TAG_GROUPS` encloses."""
        self.run_counts = np.bincount(run_blocks, minlength=len(starts))[has_text]
        self.owners = owners[np.lexsort((-run_sizes, run_blocks))[starts]][has_text]
        """For each block, the element that holds its longest run."""
        last = np.maximum.reduceat(markup.last_printed(codes, ends, _character_kinds()), starts)[has_text]
        endings = codes.take(last[:, None] - np.arange(3), mode="clip")
        self.last_kinds = _character_kinds().take(endings[:, 0], mode="clip")
        self.trails_off = (endings == ord(".")).all(axis=1) | (endings[:, :2] == ord("…")).any(axis=1)
        self.title_words = _scan([tree.title])[1]
        described = [_meta(tree, "description", "og:description"), *_DESCRIPTION.findall(linked_data)]
        self.description_words = _scan([_ESCAPE.sub(" ", " ".join(described))])[1]

    def gather(self, by_block: Floats) -> Floats:
        """For each element, the sum of the rows of the blocks that it holds."""
        return markup.sum_subtrees(self.parents, markup.sum_groups(by_block, self.boxes, self.elements))


def _meta(tree: Tree, *names: str) -> str:
    stated = (meta for meta in tree.metas if (meta.get("name") or meta.get("property")) in names)
    return " ".join(meta.get("content") or "" for meta in stated)
