"""The containers around a page's blocks. Elements are numbered so that a parent precedes its children."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel
from imgfilter_kernels.html import Ints, mix
from imgfilter_kernels.markup import number_classes

Floats = NDArray[np.float32]

# The rows of the table of elements. The first two are given: the range of blocks that an element holds.
FIRST, LAST = range(2)
OUTERMOST = 2  # the outermost element that holds the same blocks, so that wrappers count as one container
SIBLINGS = 3  # how many siblings with the same signature hold blocks
RECORD = 4  # the nearest of several such siblings that holds a few blocks: a post, a teaser, a product
ITEM = 5  # the one in the longest list of such siblings, such as a card in a grid
LARGE_PART = 6  # the nearest that holds a large share of the page's words
WITH_HEADLINE = 7  # the nearest that holds the headline
PATH = 8  # a hash of its own and its ancestors' signatures
ELEMENT_ROWS = 9

# The scopes, in the order in which `fill_scopes` gives them. The first six are containers.
PARENT, GRANDPARENT, GREAT_GRANDPARENT, OWN_RECORD, SERIES, LARGE, SECTION, PAGE = range(8)
CONTAINERS, GROUPINGS = 6, 8
SHARED, OWN, PREVIOUS, NEXT, JUST_BEFORE, JUST_AFTER, HEADING, SINCE_HEADLINE, BEFORE_SERIES, BEFORE, STYLE = range(
    8, 19
)

_LARGE_SHARE = 0.25
_NEAR_BLOCKS = 6
_ALL_LINK = 0.95


@bare_kernel
def describe_elements(
    parents: Ints, signatures: Ints, words_before: Floats, headline: int, slots: Ints, out: Ints
) -> None:
    """Fill the rows of `out` after the first two, which start as zeros. `slots` is as `number_classes` needs it."""
    for element in range(len(parents)):
        out[PATH, element] = signatures[element] + (parents[element] << 32)
    families, sizes = out[ITEM], out[RECORD]  # these rows are free so far
    number_classes(out[PATH], slots, families)
    for element in range(len(parents)):
        sizes[families[element]] += out[LAST, element] > out[FIRST, element]
    for element in range(len(parents)):
        out[SIBLINGS, element] = sizes[families[element]]
    out[RECORD, 0] = out[ITEM, 0] = 0
    for element in range(1, len(parents)):
        parent, first, last, siblings = (
            parents[element],
            out[FIRST, element],
            out[LAST, element],
            out[SIBLINGS, element],
        )
        is_wrapped = last - first == out[LAST, parent] - out[FIRST, parent]
        is_large = last - first > 1 and words_before[last] - words_before[first] >= _LARGE_SHARE * words_before[-1]
        is_item = siblings > 2 and siblings >= out[SIBLINGS, out[ITEM, parent]]
        out[OUTERMOST, element] = out[OUTERMOST, parent] if is_wrapped else element
        out[RECORD, element] = element if siblings > 1 and last - first > 2 else out[RECORD, parent]
        out[ITEM, element] = element if is_item else out[ITEM, parent]
        out[LARGE_PART, element] = element if is_large else out[LARGE_PART, parent]
        out[WITH_HEADLINE, element] = element if first <= headline < last else out[WITH_HEADLINE, parent]
        out[PATH, element] = mix(mix(out[PATH, parent], 1), signatures[element])


@bare_kernel
def join_links(
    parents: Ints, outermost: Ints, boxes: Ints, styles: Ints, links: Floats, units: Ints, firsts: Ints
) -> int:
    """Make one unit of each row of links that have one style and one container, and one of every other block.

    `units` gets each block's unit, and `firsts` each unit's first block and then the end. Return the count of units.
    """
    count = 0
    for block in range(len(boxes)):
        before = block - 1
        is_alike = styles[block] == styles[before] and min(links[block], links[before]) > _ALL_LINK
        if not (block and is_alike and parents[outermost[boxes[block]]] == parents[outermost[boxes[before]]]):
            firsts[count] = block
            count += 1
        units[block] = count - 1
    firsts[count] = len(boxes)
    return count


@bare_kernel
def fill_scopes(
    parents: Ints, elements: Ints, boxes: Ints, styles: Ints, headings: Floats, headline: int, firsts: Ints,
    containers: Ints, ranges: Ints,
) -> None:  # fmt: skip
    """Give each unit its box and its CONTAINERS, and the start and stop of its blocks in each scope.

    The range of a style lies past the blocks, as `blocks.running_sums` has it.
    """
    count, units, heading, section_end = len(boxes), len(firsts) - 1, 0, 0
    for unit in range(units):
        first, stop, box = firsts[unit], firsts[unit + 1], boxes[firsts[unit]]
        own, starts, stops = containers[unit], ranges[0, :, unit], ranges[1, :, unit]
        own[CONTAINERS], own[PARENT] = box, parents[elements[OUTERMOST, box]]
        own[GRANDPARENT] = parents[elements[OUTERMOST, own[PARENT]]]
        own[GREAT_GRANDPARENT] = parents[elements[OUTERMOST, own[GRANDPARENT]]]
        own[OWN_RECORD], own[SERIES] = elements[RECORD, box], parents[elements[ITEM, box]]
        own[LARGE] = elements[LARGE_PART, own[PARENT]]
        for scope in range(CONTAINERS):
            starts[scope], stops[scope] = elements[FIRST, own[scope]], elements[LAST, own[scope]]
        while section_end <= first:
            heading, section_end = section_end, section_end + 1
            while section_end < count and not headings[section_end]:
                section_end += 1
        shared, series = elements[WITH_HEADLINE, box], elements[FIRST, own[SERIES]]
        starts[SECTION], stops[SECTION] = heading, section_end
        starts[PAGE], stops[PAGE] = 0, count
        starts[SHARED], stops[SHARED] = elements[FIRST, shared], elements[LAST, shared]
        starts[OWN], stops[OWN] = first, stop
        starts[PREVIOUS], stops[PREVIOUS] = firsts[max(unit - 1, 0)], first
        starts[NEXT], stops[NEXT] = stop, firsts[min(unit + 2, units)]
        starts[JUST_BEFORE], stops[JUST_BEFORE] = max(first - _NEAR_BLOCKS, 0), first
        starts[JUST_AFTER], stops[JUST_AFTER] = stop, min(stop + _NEAR_BLOCKS, count)
        starts[HEADING], stops[HEADING] = heading, heading + 1
        starts[SINCE_HEADLINE], stops[SINCE_HEADLINE] = headline, first
        starts[BEFORE_SERIES], stops[BEFORE_SERIES] = headline, series
        starts[BEFORE], stops[BEFORE] = 0, first
        starts[STYLE], stops[STYLE] = count + styles[first], count + styles[first] + 1
