"""The stretches of a page that the scorer sums over for a block: its neighbours, its containers, its section."""

from functools import cached_property

import numpy as np

from imgfilter.text.arrays import empty_slots, number_classes
from imgfilter.text.document import Indices
from imgfilter.text.measures import Measures
from imgfilter_kernels import structure

CONTAINERS = "parent", "grandparent", "great_grandparent", "record", "series", "large_part"
SCOPES = (
    *(*CONTAINERS, "section", "page", "with_headline", "own", "previous", "next", "just_before", "just_after"),
    *("section_heading", "since_headline", "before_series", "before", "style"),
)
"""In the order of the kernels in `structure`, which explains them."""


class Scopes:
    """The scorer judges units. A unit is one block, or a row of links in one style, such as a menu's items."""

    def __init__(self, page: Measures) -> None:
        self.page, parents = page, page.parents
        self.elements = elements = np.zeros((structure.ELEMENT_ROWS, len(parents)), np.int64)
        elements[structure.FIRST], elements[structure.LAST] = page.firsts, page.lasts
        words_before = np.zeros(page.count + 1, np.float32)
        page.sizes.cumsum(out=words_before[1:])
        signatures, slots = page.tree.markup.signatures, empty_slots(len(parents))
        structure.describe_elements(parents, signatures, words_before, page.headline, slots, elements)
        self.outermost, self.paths = elements[structure.OUTERMOST], elements[structure.PATH]
        self.styles = number_classes(self.paths[page.owners])
        """For each block, a number that those with the same path of tags and classes share."""

        self.units, edges = np.empty(page.count, np.int64), np.empty(page.count + 1, np.int64)
        count = structure.join_links(parents, self.outermost, page.boxes, self.styles, page.links, self.units, edges)
        self.firsts, edges = edges[:count], edges[: count + 1]
        """Each unit's first block. `units` has each block's unit."""
        self.containers = np.empty((count, len(CONTAINERS) + 1), np.int64)
        """For each unit, the element of each of its `CONTAINERS`, and then its box."""
        self.ranges = np.empty((2, len(SCOPES), count), np.int64)
        """The start and the stop of the blocks in each scope of each unit."""
        inputs = parents, elements, page.boxes, self.styles, page["headings"], page.headline, edges
        structure.fill_scopes(*inputs, self.containers, self.ranges)

    @cached_property
    def records(self) -> Indices:
        """For each block, the record of a list that it lies in, or 0."""
        return self.elements[structure.RECORD][self.page.boxes]  # type: ignore[no-any-return]

    def groups(self) -> Indices:
        """Ways to part the units into groups that tend to share a fate: by a container, the section and the style."""
        groups = self.units[self.ranges[0, : structure.GROUPINGS]]
        groups[structure.GREAT_GRANDPARENT] = number_classes(self.styles[self.firsts])  # which takes that row's place
        return groups
