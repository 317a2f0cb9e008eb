"""The hidden parts of a page that are its content all the same."""

from bisect import bisect_right

from imgfilter.text.display import Display
from imgfilter.text.document import Document
from imgfilter.text.tree import Tree
from imgfilter.text.vocabulary import HEADINGS, NUMBERS, Name
from imgfilter_kernels.flow import HIDDEN, OPAQUE, PICTURE

# A hidden part is the page itself, waiting for a script, if it has this many bytes of text and is this many times
# as long as the visible text. One that holds the page's only main content or headline may be shorter.
_LEAST_BODY_BYTES, _BODY_RATIO, _MARKED_BODY_RATIO = 500, 2, 0.5
_OPENER = Name.PANEL | Name.MENU
_CAROUSEL_REACH = 3  # levels between a slide and the element that is named as a carousel


def show_folded(display: Display) -> None:
    """Show what a reader opens with a click, and the pictures in `<noscript>`. Hide the copies of slides."""
    document = display.document
    pictures = display.having(PICTURE) if display.hidden else []
    for element in display.hidden:
        tag, following = document.tags[element], bisect_right(pictures, element - 1)
        has_picture = following < len(pictures) and pictures[following] < document.ends[element]
        if tag in ("html", "body") or _is_panel(document, element):
            display.show(element)
        elif has_picture and tag == "noscript":
            display.bits[element] = PICTURE | OPAQUE
        elif has_picture and _is_slide(document, element):
            display.show(element)
            display.meanings.slides.add(element)
    for button in document.find_all("button"):  # the question that opens an answer is text, and no control
        parent = document.parents[button]
        if (
            document.tags[parent] in HEADINGS
            or (document.names[button] | document.names[parent]) & _OPENER == Name.PANEL
        ):
            document.elements.tags[button] = NUMBERS["div"]
    for element in document.named(Name.CLONE):
        if is_in_carousel(document, element):
            display.hide(element)


def _is_panel(document: Document, element: int) -> bool:
    names, attributes = document.names[element], document.attributes[element]
    is_named = names & Name.PANEL or attributes.get("role") == "region" or attributes.get("hidden") == "until-found"
    return bool(is_named) and not names & (Name.MENU | Name.DIALOG)


def is_in_carousel(document: Document, element: int) -> bool:
    for _ in range(_CAROUSEL_REACH + 1):
        if document.names[element] & Name.SLIDE:
            return True
        element = document.parents[element]
    return False


def _is_slide(document: Document, element: int) -> bool:
    """Whether it lies in a carousel beside another of its kind, which a lightbox or a spinner does not."""
    parents, signatures, following = document.parents, document.markup.signatures, document.ends[element]
    if document.names[element] & (Name.DIALOG | Name.MENU) or not is_in_carousel(document, element):
        return False
    first = parents[element] + 1
    others = first, document.ends[first], following
    return any(
        other != element and other < document.ends[parents[element]] and signatures[other] == signatures[element]
        for other in others
    )


def show_unscripted(display: Display, tree: Tree) -> bool:
    """Show the hidden parts that are the page's body, which a script would have shown. Return whether there are any."""
    document, least_length = display.document, max(_LEAST_BODY_BYTES, _MARKED_BODY_RATIO * len(tree.flow.text)) / 3
    if not (hidden := [element for element in display.hidden if document.inner_length(element) > least_length]):
        return False
    visible = _size(tree.flow.text)
    marks = [at for tags in (["main", "article"], ["h1"]) if not tree.find(*tags) for at in document.find_all(*tags)]
    marks.sort()
    found, end = False, 0
    for element in hidden:
        if element < end or not display.bits[element] & (HIDDEN | OPAQUE):
            continue
        end, following = document.ends[element], bisect_right(marks, element - 1)
        is_marked = following < len(marks) and marks[following] < end
        least = max(_LEAST_BODY_BYTES, visible * (_MARKED_BODY_RATIO if is_marked else _BODY_RATIO))
        if 3 * document.inner_length(element) < least or document.names[element] & (Name.DIALOG | Name.MENU):
            continue
        if _size(document.source_text(element)) >= least:
            display.bits[element] &= ~(HIDDEN | OPAQUE | PICTURE)
            found = True
    return found


def _size(text: str) -> int:
    """In bytes, so that a Chinese character counts for three letters. White space does not count."""
    return len(text.encode()) - text.count(" ") - text.count("\n") - text.count("\t")
