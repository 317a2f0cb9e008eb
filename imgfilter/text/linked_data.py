"""What a page states for machines, in JSON-LD and in microdata."""

import html
import json
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from imgfilter.text.tree import Tree, one_line

Thing: TypeAlias = dict[str, Any]


def things_in(tree: Tree) -> list[Thing]:
    """The objects that the page's JSON-LD is about: those at its top, in a graph, or named as the main entity."""
    things: list[Thing] = []
    for script in tree.linked_data:
        with suppress(ValueError, RecursionError):
            for thing in objects(json.loads(script, strict=False)):
                things += [thing, *objects(thing.get("@graph"))]
    return things + [main for thing in things for main in objects(thing.get("mainEntity"))]


def listed(value: object) -> list[Any]:
    """JSON-LD allows one value wherever it allows a list."""
    return value if isinstance(value, list) else [value]


def objects(value: object) -> list[Thing]:
    return [item for item in listed(value) if isinstance(item, dict)]


def plain(value: object) -> str:
    """A string or a number as text. JSON can spell entities and half a surrogate pair, which no file could hold."""
    text = str(value) if isinstance(value, str | int | float) else ""
    return one_line(html.unescape(text).encode(errors="ignore").decode())


def properties(tree: Tree, name: str, within: int = 0) -> Iterator[int]:
    """The elements inside `within` that give this microdata property."""
    stated = tree.values_of("itemprop")
    start, stop = (bisect_left(stated, (element,)) for element in (within + 1, tree.ends[within]))
    return (stated[at][0] for at in range(start, stop) if name in stated[at][1].split())


def property_text(tree: Tree, element: int) -> str:
    return one_line(tree.get(element, "content")) or tree.text_in(element)
