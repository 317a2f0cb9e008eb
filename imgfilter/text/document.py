"""A page's elements, hidden ones included, before anything is known of how they are shown."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from imgfilter.text.vocabulary import NAMES, NUMBERS

Codes: TypeAlias = NDArray[np.uint32]
Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Attributes: TypeAlias = dict[str, str]
_Value = TypeVar("_Value")

_ATTRIBUTE = re.compile(r' ([^ ][^ =]*)="([^"]*)"')
_HREF = re.compile(r'<[^ >]++(?: [^ ][^ =]*+="[^"]*+")*? href="([^"]*+)')
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<[^>]*>?", re.DOTALL)
_TAG_NAMES = np.array(NAMES, object)


class Elements(NamedTuple):
    """Arrays over the elements, which are numbered in document order from the root, 0."""

    tags: Indices
    """Their numbers in `vocabulary.NAMES`."""
    parents: Indices
    ends: Indices
    """For each, the first element after its descendants."""
    starts: Indices
    inner_starts: Indices
    inner_stops: Indices
    """Where in the HTML the start tag begins and ends, and where the end tag begins."""
    names: Indices
    """The bits of `vocabulary.Name`."""


class Markup(NamedTuple):
    """A page as the parser writes it out again, without scripts and style sheets, and what a scan found in it."""

    html: str
    elements: Elements
    stated: Indices
    """The known attributes. The rows are their elements, their names' numbers, and their values' starts and stops."""
    name_words: Indices
    name_owners: Indices
    """The hash of each word that names an element, and that element."""
    signatures: Indices
    """For each element, a hash of its tag and the first word of its class."""
    linked_data: list[str]
    """The page's JSON-LD scripts."""
    typesets_tex: bool
    """Whether the page loads MathJax or KaTeX."""


class _FromStartTags(dict[int, _Value]):
    """What each element's start tag says, read when it is first asked for."""

    def __init__(self, markup: Markup) -> None:
        self._html, self._starts, self._stops = markup.html, markup.elements.starts, markup.elements.inner_starts


class _Hrefs(_FromStartTags[str]):
    def __missing__(self, element: int) -> str:
        stated = _HREF.match(self._html, self._starts.item(element), self._stops.item(element))
        found = self[element] = unescaped(stated[1]).strip() if stated else ""
        return found


class _Attributes(_FromStartTags[Attributes]):
    def __missing__(self, element: int) -> Attributes:
        tag = self._html[self._starts.item(element) : self._stops.item(element)]
        pairs = _ATTRIBUTE.findall(tag)
        found = self[element] = dict(pairs)
        for name, value in pairs if "&" in tag else ():
            if "&" in value:
                found[name] = unescaped(value)
        return found


class Document:
    """The lists here have an item for each element. A tag that the cleaner does not know is the empty string."""

    def __init__(self, markup: Markup) -> None:
        self.markup, self.elements, self.attributes = markup, markup.elements, _Attributes(markup)
        self.hrefs = _Hrefs(markup)
        """Each element's `href`, without white space around it. Most links are asked for nothing else."""
        self.linked_data = markup.linked_data
        self._values: dict[tuple[str, ...], list[tuple[int, str]]] = {}
        self._enclosing: dict[tuple[str, ...], list[int]] = {}
        # What occurs at all, which spares most searches.
        self._present_tags, self._present_attributes = _present(markup.elements.tags), _present(markup.stated[1])
        self._present_names = int(np.bitwise_or.reduce(markup.elements.names))

    @cached_property
    def tags(self) -> list[str]:
        return _TAG_NAMES[self.elements.tags].tolist()  # type: ignore[no-any-return]

    @cached_property
    def parents(self) -> list[int]:
        return self.elements.parents.tolist()  # type: ignore[no-any-return]

    @cached_property
    def ends(self) -> list[int]:
        """For each element, the first one after its descendants."""
        return self.elements.ends.tolist()  # type: ignore[no-any-return]

    @cached_property
    def names(self) -> list[int]:
        """For each element, its bits of `vocabulary.Name`."""
        return self.elements.names.tolist()  # type: ignore[no-any-return]

    @cached_property
    def title(self) -> str:
        return "".join(map(self.source_text, self.find_all("title")[:1]))

    @cached_property
    def metas(self) -> list[Attributes]:
        """The `<meta>` tags, wherever they stand."""
        return [self.attributes[element] for element in self.find_all("meta")]

    @cached_property
    def relations(self) -> list[Attributes]:
        """The `<link>` tags."""
        return [self.attributes[element] for element in self.find_all("link")]

    @cached_property
    def classed(self) -> set[int]:
        """The elements that have a class."""
        return set(self.markup.stated[0][self.markup.stated[1] == NUMBERS["class"]].tolist())

    @cached_property
    def ids(self) -> dict[str, int]:
        """The element that each fragment of the page's address leads to."""
        anchors = [(name, at) for at, name in self.values_of("name") if self.tags[at] == "a"]
        return dict(reversed([*((name, at) for at, name in self.values_of("id")), *anchors]))

    def get(self, element: int, attribute: str) -> str:
        return self.attributes[element].get(attribute, "")

    def classes(self, element: int) -> list[str]:
        return self.get(element, "class").split()

    def has_tag(self, *tags: str) -> Mask:
        """For each element."""
        return is_among(*tags)[self.elements.tags]

    def has_any(self, *tags: str) -> bool:
        return not self._present_tags.isdisjoint(tags)

    def has_attribute(self, attribute: str) -> bool:
        return attribute in self._present_attributes

    def has_name(self, names: int) -> bool:
        """Whether any element has one of these bits of `vocabulary.Name`."""
        return bool(self._present_names & names)

    def find_all(self, *tags: str) -> list[int]:
        """The elements with one of these tags, shown or not."""
        return [] if self._present_tags.isdisjoint(tags) else self.has_tag(*tags).nonzero()[0].tolist()

    def named(self, names: int) -> list[int]:
        """The elements with one of these bits of `vocabulary.Name`."""
        return (self.elements.names & names).nonzero()[0].tolist() if self._present_names & names else []

    def values_of(self, *attributes: str) -> list[tuple[int, str]]:
        """Each element that has one of these known attributes, with the value."""
        if attributes not in self._values:
            self._values[attributes] = [(owner, unescaped(value)) for owner, _, value in self.stated(*attributes)]
        return self._values[attributes]

    def stated(self, *attributes: str) -> list[tuple[int, str, str]]:
        """The element, the name and the value, still escaped, of each of these known attributes."""
        if self._present_attributes.isdisjoint(attributes):
            return []
        html, stated = self.markup.html, self.markup.stated
        found = zip(*stated.compress(is_among(*attributes)[stated[1]], axis=1).tolist(), strict=True)
        return [(owner, NAMES[name], html[start:stop]) for owner, name, start, stop in found]

    def lineage(self, element: int) -> Iterator[int]:
        """The element, then its ancestors below the root."""
        while element:
            yield element
            element = self.parents[element]

    def children(self, element: int) -> Iterator[int]:
        child, ends = element + 1, self.ends
        while child < ends[element]:
            yield child
            child = ends[child]

    def nearest(self, marked: Mask) -> list[int]:
        """For each element, the nearest marked one among itself and its ancestors, or 0."""
        from imgfilter.text.arrays import nearest_marked

        return nearest_marked(self.elements.parents, marked).tolist()  # type: ignore[no-any-return]

    def enclosing(self, *tags: str) -> list[int]:
        """For each element, the nearest one of these tags among itself and its ancestors, or 0."""
        if tags not in self._enclosing:
            self._enclosing[tags] = self.nearest(self.has_tag(*tags))
        return self._enclosing[tags]

    def inner_html(self, element: int) -> str:
        return self.markup.html[self.elements.inner_starts.item(element) : self.elements.inner_stops.item(element)]

    def inner_length(self, element: int) -> int:
        return int(self.elements.inner_stops.item(element) - self.elements.inner_starts.item(element))

    def source_text(self, element: int) -> str:
        """All the text inside the element as the source has it, shown or not."""
        return unescaped(_TAG.sub("", self.inner_html(element)))


def _present(numbers: Indices) -> set[str]:
    return {NAMES[number] for number in np.bincount(numbers).nonzero()[0].tolist()}


@cache
def is_among(*names: str) -> Mask:
    """For each number of a tag or an attribute, whether it is one of these."""
    mask = np.zeros(len(NAMES), np.bool_)
    mask[[NUMBERS[name] for name in names]] = True
    return mask


def unescaped(text: str) -> str:
    """Undo the five entities that the parser writes."""
    if "&" not in text:
        return text
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"').replace("&nbsp;", "\xa0")
    return text.replace("&amp;", "&")
