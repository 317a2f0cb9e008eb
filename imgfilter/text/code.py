"""Find the code listings that highlighters build from tables and boxes, and leave out their line numbers."""

import re
from collections import Counter
from itertools import islice

from imgfilter.text.display import MONOSPACED, PREFORMATTED, Display
from imgfilter.text.document import Document
from imgfilter.text.vocabulary import NUMBERS, Name
from imgfilter_kernels.flow import BOX, LISTING

_REACH = 5  # levels between a listing and the box that is named for its highlighter
_NUMBERS = re.compile(r"(?:\s|\d|[.:|])*+")
_MOST_GUTTER_ELEMENTS = 20_000


def mark_listings(display: Display) -> None:
    """Make each listing one `<pre>`."""
    document = display.document
    if not (document.named(Name.CODE) or display.having(LISTING | MONOSPACED)):
        return
    found = [*display.having(LISTING), *_numbered_tables(display), *_boxes_of_lines(document), *_spaced_code(display)]
    tags, gutters, end = (
        document.elements.tags,
        document.has_tag("button") | (document.elements.names & Name.LINE_NUMBER > 0),
        0,
    )
    for listing in sorted(found):
        if listing >= end:
            end = document.ends[listing]
            _hide_gutters(display, (gutters[listing + 1 : end].nonzero()[0] + listing + 1).tolist())
            inner = tags[listing:end]
            inner[display.bits[listing:end] & BOX > 0] = NUMBERS["div"]
            display.bits[listing] |= BOX | LISTING
            tags[listing] = NUMBERS["pre"]
    listings = document.enclosing("pre")
    _hide_gutters(
        display, [at for at in document.named(Name.LINE_NUMBER) if not listings[at] and _is_near_code(document, at)]
    )


def _hide_gutters(display: Display, elements: list[int]) -> None:
    """Hide those that hold only numbers, and buttons such as "Copy"."""
    document, end = display.document, 0
    for element in elements:
        if element >= end and (document.tags[element] == "button" or _is_numbers(document, element)):
            end = document.ends[element]
            display.hide(element)


def _is_numbers(document: Document, element: int) -> bool:
    # A first look at its start keeps nested elements from each being read whole.
    start = document.elements.inner_starts.item(element)
    if re.search(
        r"(?:^|>)[^<>&]*?[^\W\d]", document.markup.html[start : start + min(300, document.inner_length(element))]
    ):
        return False
    is_small = document.ends[element] - element < _MOST_GUTTER_ELEMENTS
    return is_small and _NUMBERS.fullmatch(document.source_text(element)) is not None


def _is_near_code(document: Document, element: int) -> bool:
    return any(document.names[at] & Name.CODE for at in islice(document.lineage(element), _REACH))


def _numbered_tables(display: Display) -> list[int]:
    """The tables in which each row is a cell of line numbers and a cell of code. The numbers are hidden."""
    document = display.document
    if not (rows := document.find_all("tr")):
        return []
    tables, gutters, others = document.enclosing("table"), dict[int, list[int]](), set()
    is_code = document.has_tag("pre") | (document.elements.names & Name.CODE > 0) | (display.bits & MONOSPACED > 0)
    code_before = is_code.cumsum()
    for row in (row for row in rows if tables[row] not in others):
        cells = list(islice(document.children(row), 3))
        has_code = len(cells) == 2 and code_before[document.ends[row] - 1] > code_before[cells[1] - 1]
        if has_code and _is_gutter(display, cells[0], cells[1], len(gutters.get(tables[row], ())) + 1):
            gutters.setdefault(tables[row], []).append(cells[0])
        else:
            others.add(tables[row])
    numbered = [table for table in gutters if table not in others]
    for cell in (cell for table in numbered for cell in gutters[table]):
        display.hide(cell)
    return numbered


def _is_gutter(display: Display, cell: int, code: int, number: int) -> bool:
    """A table of numbered commands or error codes has no name for its numbers, and does not keep white space."""
    document = display.document
    if any(document.names[at] & Name.LINE_NUMBER for at in (cell, cell + 1)):
        return _is_numbers(document, cell)
    is_listing = display.bits[code : min(code + 3, document.ends[code])] & (LISTING | PREFORMATTED)
    return (
        bool(is_listing.any())
        and _is_numbers(document, cell)
        and document.source_text(cell).lstrip().startswith(str(number))
    )


def _boxes_of_lines(document: Document) -> list[int]:
    """The elements of a highlighter whose children are all boxes that are named as lines."""
    lines = [at for at in document.named(Name.LINE) if document.tags[at] in ("div", "li", "pre")]
    counts = Counter(document.parents[line] for line in lines if not document.names[line] & Name.LINE_NUMBER)
    return [
        holder
        for holder, count in counts.items()
        if count > 1
        and len(list(document.children(holder))) == count
        and _is_near_code(document, holder)
        and not _is_numbers(document, holder)
    ]


def _spaced_code(display: Display) -> list[int]:
    """Code of several lines outside a `<pre>`: its style keeps white space, or it is a box's only content."""
    document, found, end = display.document, [], 0
    listings = document.enclosing("pre")
    for element in sorted({*document.find_all("code"), *display.having(MONOSPACED)}):
        if element < end or listings[element]:
            continue
        end, inner, parent = document.ends[element], document.inner_html(element).strip(), document.parents[element]
        is_alone = document.inner_length(parent) < len(inner) + 200 and document.tags[element] == "code"
        has_lines = "<br" in inner or (("\n" in inner or "<div" in inner) and display.bits[element] & PREFORMATTED)
        if display.bits[element] & PREFORMATTED:
            found += [element] if has_lines else []
        elif is_alone and (has_lines or re.search(r"\n[ \t]+\S.*\n\S", inner)):
            found += [element] if document.source_text(parent).strip() == document.source_text(element).strip() else []
    return found
