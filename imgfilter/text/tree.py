"""A page as a tree of elements whose leaves are blocks: stretches of text and pictures that no box boundary cuts."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from imgfilter.model import NODE_ATTRIBUTE
from imgfilter.text.document import Document, Indices, Mask
from imgfilter.text.vocabulary import HEADINGS as HEADINGS
from imgfilter.text.words import UNSPACED, is_spaced

LINE_BREAK = "\n"
"""The run of a `<br>`."""

_UNPRINTED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ue000-\uf8ff\ufeff]")
_LAYOUT_NUMBERS = {
    what: re.compile(" ".join([r"-?\d{1,9}"] * count), re.ASCII) for what, count in {"box": 4, "text": 7}.items()
}
_WRAP_IN_WORD = rf"(?<=[{UNSPACED}，。、；：！？])[ \t]*\n\s*(?=[{UNSPACED}])"


class Block(NamedTuple):
    """`box` is the element that lays the block out, and `runs` indexes `Tree.runs`. A lone picture has no text."""

    text: str
    box: int
    runs: range


class Flow(NamedTuple):
    """The visible text, cut into runs and blocks. A run is a text node, a line break or, empty, a picture."""

    text: str
    edges: Indices
    """Where in the text each run starts, and where the last one ends."""
    owners: Indices
    """For each run, the element that holds it."""
    starts: Indices
    boxes: Indices
    """For each block, its first run and the element that lays it out."""
    first_runs: Indices
    last_runs: Indices
    """For each element, how many runs precede its start and its end."""
    is_shown: Mask


class Formula(NamedTuple):
    """`mathml` is the `<math>` element that spells it too, or 0."""

    tex: str
    is_display: bool
    mathml: int = 0

    def __str__(self) -> str:
        return f"$${self.tex}$$" if self.is_display else f"${self.tex}$"


class Footnote(NamedTuple):
    """A reference to a note. `target` is the element that it leads to, or 0."""

    label: str
    target: int


@dataclass
class Meanings:
    """The elements that mean more than their text says. Each formula, footnote, and script is one run."""

    formulas: dict[int, Formula] = field(default_factory=dict)
    footnotes: dict[int, Footnote] = field(default_factory=dict)
    scripts: dict[int, str] = field(default_factory=dict)
    """Each is a "sup" or a "sub"."""
    struck: list[int] = field(default_factory=list)
    slides: set[int] = field(default_factory=set)
    """Those of a carousel's slides that the page hides."""


class Tree(Document):
    """The page as it is shown. Hidden elements keep their numbers, but have no runs. Each listing is a `<pre>`."""

    def __init__(self, document: Document, flow: Flow, meanings: Meanings) -> None:
        vars(self).update(vars(document))  # with all that it has worked out so far
        vars(self).pop("tags", None)  # listings have become <pre> since
        self._enclosing = {}
        self.flow, self.meanings = flow, meanings

    def __len__(self) -> int:
        return len(self.flow.starts)

    def __getitem__(self, block: int) -> Block:
        return Block(self.text_of(block), self.boxes[block], self.runs_of(block))

    def __iter__(self) -> Iterator[Block]:
        return map(self.__getitem__, range(len(self)))

    @cached_property
    def runs(self) -> list[str]:
        text = self.flow.text
        return [text[start:stop] for start, stop in pairwise(self.edges)]

    @cached_property
    def edges(self) -> list[int]:
        return self.flow.edges.tolist()  # type: ignore[no-any-return]

    @cached_property
    def owners(self) -> list[int]:
        return self.flow.owners.tolist()  # type: ignore[no-any-return]

    @cached_property
    def starts(self) -> list[int]:
        """For each block its first run, and then the count of runs."""
        return [*self.flow.starts.tolist(), len(self.flow.owners)]

    @cached_property
    def boxes(self) -> list[int]:
        return self.flow.boxes.tolist()  # type: ignore[no-any-return]

    @cached_property
    def first_runs(self) -> list[int]:
        return self.flow.first_runs.tolist()  # type: ignore[no-any-return]

    @cached_property
    def last_runs(self) -> list[int]:
        return self.flow.last_runs.tolist()  # type: ignore[no-any-return]

    @cached_property
    def listings(self) -> set[int]:
        return set(self.find_all("pre"))

    @cached_property
    def nodes(self) -> dict[int, int]:
        """The elements of a rendered page, by their number in its layout."""
        return {int(number): at for at, number in self.values_of(NODE_ATTRIBUTE) if re.fullmatch(r"\d{1,9}", number)}

    @cached_property
    def layout(self) -> dict[str, dict[int, list[int]]]:
        """The numbers that a rendered page's elements state, by what they describe. See `placement.laid_out`."""
        return {
            what: {
                at: list(map(int, value.split()))
                for at, _, value in self.stated(f"{NODE_ATTRIBUTE}-{what}")
                if pattern.fullmatch(value)
            }
            for what, pattern in _LAYOUT_NUMBERS.items()
        }

    def text_of(self, block: int) -> str:
        runs = self.flow.text[self.edges[self.starts[block]] : self.edges[self.starts[block + 1]]]
        return verbatim(runs) if self.boxes[block] in self.listings else tidy(runs)

    def texts_of(self, blocks: Iterable[int]) -> list[str]:
        return list(map(self.text_of, blocks))

    def run(self, run: int) -> str:
        """One of `runs`, without the cost of them all."""
        return self.flow.text[self.edges[run] : self.edges[run + 1]]

    def runs_of(self, block: int) -> range:
        return range(self.starts[block], self.starts[block + 1])

    def find(self, *tags: str) -> list[int]:
        """The shown elements with one of these tags."""
        if self._present_tags.isdisjoint(tags):
            return []
        return (self.has_tag(*tags) & self.flow.is_shown).nonzero()[0].tolist()

    def runs_in(self, element: int) -> range:
        return range(self.first_runs[element], self.last_runs[element])

    def block_at(self, run: int) -> int:
        return bisect_right(self.starts, run, hi=len(self.starts) - 1) - 1

    def blocks_in(self, element: int) -> range:
        """The blocks that the element holds or is a part of."""
        first, last = self.first_runs[element], self.last_runs[element]
        return range(bisect_right(self.starts, first) - 1, bisect_left(self.starts, last)) if first < last else range(0)

    def length_of(self, element: int) -> int:
        """The characters that the element shows."""
        return self.edges[self.last_runs[element]] - self.edges[self.first_runs[element]]

    def text_in(self, element: int) -> str:
        """The element's text, on one line."""
        text, edges, first, last = self.flow.text, self.edges, self.first_runs[element], self.last_runs[element]
        inner = self.starts[bisect_right(self.starts, first) : bisect_left(self.starts, last)]
        if inner:
            return " ".join(" ".join([text[edges[a] : edges[b]] for a, b in pairwise([first, *inner, last])]).split())
        return " ".join(text[edges[first] : edges[last]].split())


def verbatim(runs: str) -> str:
    """The runs of a code listing, without the blank lines around them."""
    code = runs.rstrip()
    return code[code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1 :]


def tidy(runs: str) -> str:
    """The runs of flowing text, without the spaces that end its lines."""
    return (runs.replace(" \n", "\n") if "\n" in runs else runs).strip()  # one character is far quicker to look for


def one_line(source: str) -> str:
    """An attribute's value or other raw text as it would show. Control characters go, so no page drives a terminal."""
    if "\n" in source and not is_spaced(source):
        source = re.sub(_WRAP_IN_WORD, "", source)
    line = " ".join(source.split())
    return line if line.isprintable() else " ".join(_UNPRINTED.sub("", line).split())
