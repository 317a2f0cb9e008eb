"""HTML -> `Tree`.

lexbor parses the page as a browser would and writes it out again. A kernel reads that regular HTML, which is many
times quicker than visiting lexbor's nodes from Python.
"""

import re
from collections import defaultdict
from contextlib import suppress
from functools import cache

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from imgfilter.text import vocabulary
from imgfilter.text.arrays import hash_groups
from imgfilter.text.code import mark_listings
from imgfilter.text.display import Display
from imgfilter.text.document import Codes, Document, Elements, Indices, Markup, is_among
from imgfilter.text.formulas import mark_formulas
from imgfilter.text.hashing import code_points, hash_table, mixed, words_in, words_of
from imgfilter.text.hidden import show_folded, show_unscripted
from imgfilter.text.inline import mark_inline
from imgfilter.text.limits import MAX_ELEMENTS, check_growth, check_markup, too_many_elements
from imgfilter.text.tree import Tree
from imgfilter.text.vocabulary import NUMBERS
from imgfilter_kernels import html as scanning
from imgfilter_kernels.markup import flag_names

_TEX_LIBRARIES = "mathjax", "katex"
_STREAMED_PLACE = re.compile(r"(.*)[BP](:[0-9a-f]+)")
_MOST_STREAMED = 2000  # moving a part takes time by its depth
_IS_NAMING = is_among("", *vocabulary.NAMING_ATTRIBUTES.split())  # the tag is listed as an attribute without a name


def parse(html: str, source: str, *, keeps_breaks: bool = False) -> Tree:
    """Build the tree of what is visible. `source` names the page in errors.

    Soft hyphens and spaces of no width say where a word may break. They are dropped, unless it `keeps_breaks`.
    """
    data = html.encode(errors="replace")
    check_markup(data, source)
    # Mutation events make a long <select> quadratic.
    parser = LexborHTMLParser(data, options=LexborDocumentOptions.WO_EVENTS)
    linked_data, typesets_tex = _take_scripts(parser)
    regular = (parser.root.html if parser.root else None) or ""
    check_growth(len(data), len(regular), source)
    codes = code_points(regular)
    table, stated, events = _scan(codes, source)
    names, words, owners, signatures = _read_names(codes, stated, table.shape[1])
    elements = Elements._make([*table, names])
    document = Document(Markup(regular, elements, stated, words, owners, signatures, linked_data, typesets_tex))

    display = Display(document, codes, events, keeps_breaks)
    for rule in (show_folded, mark_listings, mark_inline, mark_formulas):
        rule(display)
    tree = display.tree()
    return display.tree() if show_unscripted(display, tree) else tree


def _take_scripts(parser: LexborHTMLParser) -> tuple[list[str], bool]:
    """Remove scripts and style sheets, but for TeX. Return the JSON-LD, and whether a TeX library is loaded."""
    linked_data, addresses, places = [], [], dict[str, LexborNode]()
    for node in parser.css("script, style, template[id]"):
        if node.tag == "script":
            attributes = node.attributes
            kind = attributes.get("type") or ""
            addresses += [kind, attributes.get("src") or ""]
            if kind.startswith("math/tex"):
                continue
            if kind == "application/ld+json":
                linked_data.append(node.text())
        elif node.tag == "template":
            if (place := _STREAMED_PLACE.fullmatch(node.id or "")) and len(places) < _MOST_STREAMED:
                places[f"{place[1]}S{place[2]}"] = node
            continue
        node.decompose(recursive=False)
    if places:
        _place_streamed(parser, places)
    return linked_data, any(map(" ".join(addresses).lower().__contains__, _TEX_LIBRARIES))


def _place_streamed(parser: LexborHTMLParser, places: dict[str, LexborNode]) -> None:
    """React sends parts of a page late and hidden, and a script moves each to the place of a `<template>`."""
    for part in parser.css("[hidden][id]"):
        if place := places.pop(part.id or "", None):
            with suppress(SelectolaxError):  # the part holds its own place
                place.replace_with(part, move=True)
                del part.attrs["hidden"]


@cache
def _known_names() -> tuple[Indices, Indices]:
    """The number of each tag and attribute by its hash, and for each number what follows that start tag."""
    contents = np.full(len(NUMBERS), scanning.PARSED)
    contents[is_among(*vocabulary.VOID_TAGS.split())] = scanning.VOID
    contents[is_among(*vocabulary.RAW_TAGS.split())] = scanning.RAW
    contents[is_among(*vocabulary.SKIPPED_TAGS.split())] = scanning.SKIPPED
    return hash_table({mixed(name.encode()): number for name, number in NUMBERS.items() if name}), contents


def _scan(codes: Codes, source: str) -> tuple[Indices, Indices, Indices]:
    """The tables of elements, attributes and events."""
    tags, quotes = scanning.count_tags(codes)
    if tags > 2 * MAX_ELEMENTS:
        raise too_many_elements(source)
    elements = np.zeros((7, tags + 1), np.int64)
    attributes, events = np.empty((4, tags + quotes // 2), np.int64), np.empty((3, 2 * tags), np.int64)
    found, stated, happened = scanning.scan_html(codes, *_known_names(), elements, attributes, events)
    if found > MAX_ELEMENTS:
        raise too_many_elements(source)
    return (
        elements[: scanning.INNER_STOP + 1, :found].copy(),
        attributes[:, :stated].copy(),
        events[:, :happened].copy(),
    )


@cache
def _name_bits() -> Indices:
    """The bits of `vocabulary.Name` by the hash of a word, or of two in a row."""
    bits: dict[int, int] = defaultdict(int)
    for name, listed in vocabulary.WORDS.items():
        for word in listed.split():
            *before, last = words_of([word]).hashes.tolist()
            bits[mixed([1, last], before[0]) if "-" in word else last] |= name
    return hash_table(bits)


def _read_names(codes: Codes, stated: Indices, count: int) -> tuple[Indices, Indices, Indices, Indices]:
    """For `Markup`: each element's bits of `Name`, the words that name elements, their owners, and the signatures."""
    owners, attributes, starts, stops = stated.compress(_IS_NAMING[stated[1]], axis=1)
    words = words_in(codes, starts, stops, are_names=True)
    word_owners, names = owners[words.strings], np.zeros(count, np.int64)
    flag_names(codes, words.hashes, words.starts, word_owners, _name_bits(), names)
    # The words of other attributes go to the root, whose signature nothing reads.
    signatures = hash_groups(words.hashes, (owners * is_among("", "class")[attributes])[words.strings], count, 2)
    return names, words.hashes, word_owners, signatures
