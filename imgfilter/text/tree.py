"""A page as a tree of elements whose leaves are blocks: stretches of text and pictures that no box boundary cuts."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from imgfilter.model import NODE_ATTRIBUTE
from imgfilter.text.words import UNSPACED, is_spaced

Attributes: TypeAlias = dict[str, str | None]

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
LINE_BREAK = "\u2028"
"""The run of a `<br>`. A newline in the source is only white space."""

_UNPRINTED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff]")
_WRAP_IN_WORD = rf"(?<=[{UNSPACED}，。、；：！？])[ \t]*\n\s*(?=[{UNSPACED}])"


class Block(NamedTuple):
    """`box` is the element that lays the block out, and `runs` indexes `Tree.runs`. A lone picture has no text."""

    text: str
    box: int
    runs: range


@dataclass
class Tree:
    """The visible page in columns, which cost far less to build than objects.

    Elements are numbered in document order from the root, 0. A run is a text node, a line break or, empty, a picture.
    """

    tags: list[str] = field(default_factory=lambda: ["document"])
    parents: list[int] = field(default_factory=lambda: [0])
    attributes: list[Attributes] = field(default_factory=lambda: [{}])
    first_runs: list[int] = field(default_factory=lambda: [0])
    last_runs: list[int] = field(default_factory=lambda: [0])
    """For each element, how many runs precede its start and its end."""
    runs: list[str] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    """For each run, the element that holds it."""
    starts: list[int] = field(default_factory=list)
    """For each block, its first run."""
    boxes: list[int] = field(default_factory=list)
    title: str = ""
    linked_data: list[str] = field(default_factory=list)
    """The page's JSON-LD scripts."""
    metas: list[Attributes] = field(default_factory=list)
    """Its `<meta>` tags, wherever they stand."""
    relations: list[Attributes] = field(default_factory=list)
    """Its `<link>` tags."""

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, block: int) -> Block:
        return Block(self.text_of(block), self.boxes[block], self.runs_of(block))

    def __iter__(self) -> Iterator[Block]:
        return map(self.__getitem__, range(len(self)))

    def text_of(self, block: int) -> str:
        source = self.source_of(block)
        return verbatim(source) if self.boxes[block] in self.listings else tidy(source)

    def source_of(self, block: int) -> str:
        return "".join(self.runs[self.starts[block] : self._stops[block]])

    def runs_of(self, block: int) -> range:
        return range(self.starts[block], self._stops[block])

    def get(self, element: int, attribute: str) -> str:
        return self.attributes[element].get(attribute) or ""

    def find(self, *tags: str) -> list[int]:
        return sorted(element for tag in tags for element in self._by_tag.get(tag, ()))

    def lineage(self, element: int) -> Iterator[int]:
        """The element, then its ancestors below the root."""
        while element:
            yield element
            element = self.parents[element]

    def enclosing(self, *tags: str) -> list[int]:
        """For each element, the nearest one of these tags among itself and its ancestors, or 0."""
        nearest = np.zeros(len(self.tags), np.int32)
        for element in self.find(*tags):
            nearest[element : self.ends[element]] = element
        return nearest.tolist()

    def runs_in(self, element: int) -> range:
        return range(self.first_runs[element], self.last_runs[element])

    def block_at(self, run: int) -> int:
        return bisect_right(self.starts, run) - 1

    def blocks_in(self, element: int) -> range:
        """The blocks that the element holds or is a part of."""
        first, last = self.first_runs[element], self.last_runs[element]
        return range(self.block_at(first), bisect_left(self.starts, last)) if first < last else range(0)

    def text_in(self, element: int) -> str:
        """The element's text, on one line."""
        runs = self.runs_in(element)
        spaced = (" " * (self.starts[self.block_at(run)] == run) + self.runs[run] for run in runs)
        return one_line("".join(spaced))

    @cached_property
    def ends(self) -> list[int]:
        """For each element, the first one after its descendants."""
        ends = list(range(1, len(self.tags) + 1))
        for element in range(len(ends) - 1, 0, -1):
            parent = self.parents[element]
            if ends[element] > ends[parent]:
                ends[parent] = ends[element]
        return ends

    @cached_property
    def _stops(self) -> list[int]:
        return [*self.starts[1:], len(self.runs)]

    @cached_property
    def _by_tag(self) -> dict[str, list[int]]:
        elements = defaultdict(list)
        for element, tag in enumerate(self.tags):
            elements[tag].append(element)
        return elements

    @cached_property
    def listings(self) -> dict[int, int]:
        """The `<pre>` around each element that has one."""
        return {inner: pre for inner, pre in enumerate(self.enclosing("pre")) if pre} if "pre" in self.tags else {}

    @cached_property
    def nodes(self) -> dict[str, int]:
        """The elements of a rendered page, by their number in its layout."""
        return {number: at for at, known in enumerate(self.attributes) if (number := known.get(NODE_ATTRIBUTE))}


def verbatim(source: str) -> str:
    """Preformatted text as it shows. Control characters go, so that no page can drive a terminal."""
    return _UNPRINTED.sub("", source).replace(LINE_BREAK, "\n").replace("\r", "").strip("\n").rstrip()


def one_line(source: str) -> str:
    if "\n" in source and not is_spaced(source):
        source = re.sub(_WRAP_IN_WORD, "", source)
    line = " ".join(source.split())
    return line if line.isprintable() else " ".join(_UNPRINTED.sub("", line).split())


def tidy(source: str) -> str:
    """Flowing text as it shows: white space collapses, and only `<br>` breaks a line."""
    if LINE_BREAK not in source:
        return one_line(source)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(one_line, source.split(LINE_BREAK)))).strip()
