"""Inline markup whose meaning plain text would lose: superscripts, footnotes, struck-out text and ticks."""

import re
from urllib.parse import unquote

from imgfilter.text.display import LOWERED, RAISED, STRUCK, Display
from imgfilter.text.document import Document
from imgfilter.text.tree import Footnote, one_line
from imgfilter.text.vocabulary import NUMBERS, Name
from imgfilter_kernels.flow import APART, BOX, HIDDEN, PICTURE

_PLAIN = "0123456789+-−–=()"
_RAISED, _LOWERED = (str.maketrans(_PLAIN, forms) for forms in ("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎"))
# These read rightly on the line: the ending of an ordinal, a sign such as ® or *, and a note in brackets.
_READS_PLAINLY = re.compile(r"st|nd|rd|th|er?|re|ème|\W*|\[.*\]|\(\D.*\)", re.IGNORECASE)
_SCRIPT_LENGTH = 30  # characters; a longer one is small print
_MARKUP_LENGTH = 1000  # of the HTML inside anything that is read here
_NOTE_LABEL = re.compile(r"[\[(]?\s*((?:note ?|注 ?)?\d{1,4}|[a-z]{1,2}|[*†‡]{1,3})\s*[\])]?", re.IGNORECASE)
_PERMALINK_SIGNS = frozenset("#¶§🔗")  # beside a heading, shown when the pointer is over it
_ARROWS = "↩↵^↑⤴\ufe0e\ufe0f "


def mark_inline(display: Display) -> None:
    document = display.document
    marked = sorted({*display.having(RAISED | LOWERED | STRUCK), *document.named(Name.STRUCK | Name.FOOTNOTE)})
    for element in marked:
        bits, names = display.bits.item(element), document.names[element]
        is_short = document.inner_length(element) < _MARKUP_LENGTH
        if bits & STRUCK or (names & Name.STRUCK and is_short and not bits & BOX):
            display.meanings.struck.append(element)
            display.bits[element] |= APART
        elif (
            is_short
            and not bits & (HIDDEN | BOX)
            and not _mark_footnotes(display, element)
            and bits & (RAISED | LOWERED)
        ):
            _mark_script(display, element, is_raised=bool(bits & RAISED))
    for element in document.named(Name.BACKLINK):
        if (
            document.inner_length(element) < _MARKUP_LENGTH
            and len(document.source_text(element).strip(_ARROWS)) < _SCRIPT_LENGTH
        ):
            display.hide(element)
    for element in document.named(Name.PERMALINK):
        if (
            0 < document.inner_length(element) < _MARKUP_LENGTH
            and document.source_text(element).strip() in _PERMALINK_SIGNS
        ):
            display.hide(element)
    _mark_ticks(display)


def _mark_footnotes(display: Display, element: int) -> bool:
    """Mark the links to notes that are this element, lie in it or hold only it. Return whether there are any."""
    document, parent = display.document, display.document.parents[element]
    is_whole_link = (
        document.tags[parent] == "a" and document.ends[parent] == document.ends[element] and parent + 1 == element
    )
    links = (
        [parent] if is_whole_link else [at for at in range(element, document.ends[element]) if document.tags[at] == "a"]
    )
    if not display.bits[element] & RAISED and links != [element]:
        return False
    found = False
    for link in links:
        if document.inner_length(link) < _MARKUP_LENGTH and (
            label := _NOTE_LABEL.fullmatch(one_line(document.source_text(link)))
        ):
            _, has_fragment, fragment = document.get(link, "href").partition("#")
            # Brackets that stand around a lone link belong to the reference.
            whole = element if links == [link] and link > element and _is_only(document, link, element) else link
            display.replace(whole if has_fragment else link, f"[{label[1]}]")
            if has_fragment:
                display.meanings.footnotes[whole] = Footnote(label[1], document.ids.get(unquote(fragment), 0))
            found = True
    return found


def _is_only(document: Document, inner: int, outer: int) -> bool:
    return document.source_text(outer).strip("[]() \n") == document.source_text(inner).strip("[]() \n")


def _mark_script(display: Display, element: int, *, is_raised: bool) -> None:
    """Write numbers in raised or lowered digits, and anything else after ^ or _."""
    document = display.document
    source = document.source_text(element)
    text, inside = one_line(source), range(element + 1, document.ends[element])
    if (
        _READS_PLAINLY.fullmatch(text)
        and (not text or text.strip(_PLAIN) or text in "()")
        and (is_raised or not text.isalpha())
    ):
        return
    if len(text) > _SCRIPT_LENGTH or any(document.tags[at] == "a" or display.bits[at] & PICTURE for at in inside):
        display.bits[element] |= APART
        return
    if not set(text) <= set(_PLAIN + ", "):
        text = ("^" if is_raised else "_") + (text if len(text) == 1 else f"({text})")
    else:
        text = text.translate(_RAISED if is_raised else _LOWERED)
    display.replace(element, text + " " * source[-1:].isspace())
    display.meanings.scripts[element] = "sup" if is_raised else "sub"


def _mark_ticks(display: Display) -> None:
    """In a table's cell, a checkbox or an icon of a tick or a cross is the cell's value."""
    document = display.document
    if not (ticks := [*document.find_all("input"), *document.named(Name.TICK | Name.CROSS)]):
        return
    holders = document.enclosing("td", "th", "li")
    for element in ticks:
        holder, tag, names = holders[element], document.tags[element], document.names[element]
        if not holder or display.bits[element] & HIDDEN:
            continue
        is_cell = document.tags[holder] != "li"
        if tag == "input":
            attributes = document.attributes[element]
            if attributes.get("type") == "checkbox" and (is_cell or "disabled" in attributes):
                display.replace(element, "☑" if "checked" in attributes else "☐", APART)
        elif (
            is_cell
            and tag in ("i", "span", "svg")
            and document.inner_length(holder) < _MARKUP_LENGTH
            and not document.source_text(holder).strip()
        ):
            document.elements.tags[element] = NUMBERS["span"]  # an <i> would be italic
            display.replace(element, "✓" if names & Name.TICK else "✗", APART)
