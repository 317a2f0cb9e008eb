"""Find a page's formulas, and show each once, as TeX.

KaTeX, MathJax and MediaWiki each write a formula two or three times: as boxes or a picture to look at, as MathML for
screen readers, and often as its TeX source.
"""

import re
from collections.abc import Iterator
from itertools import islice

from imgfilter.text.display import Display
from imgfilter.text.document import Document
from imgfilter.text.mathml import tex_of
from imgfilter.text.tex import DELIMITED, formula_in, plain_tex
from imgfilter.text.tree import Formula
from imgfilter.text.vocabulary import TEX_ATTRIBUTES, Name
from imgfilter_kernels.flow import BOX, HIDDEN

_WRAPPER = re.compile(r"katex(?:-mathml|-display)?|MathJax(?:_\w+)?|MJX[\w-]+|mjx-chtml|mwe-math-[\w-]+")
_WRAPPER_TAGS = "mjx-container", "mjx-assistive-mml"
_DISPLAYED = re.compile(r"katex-display|MathJax\w*_Display|MJXc-display|mwe-math-mathml-display")
_REACH = 4  # levels of wrappers
_SOURCE_LENGTH = 8000


def mark_formulas(display: Display) -> None:
    document, end = display.document, 0
    found = [*_scripts(display), *_stated(document), *_mathml(document), *_unset(document)]
    for element, formula in sorted(found, key=lambda pair: pair[0]):
        if element >= end and (tex := plain_tex(formula.tex)):
            end, bits = document.ends[element], display.bits.item(element)
            kept = bits & BOX if formula.is_display else 0
            kept |= bits & HIDDEN if document.tags[element] != "script" else 0
            display.meanings.formulas[element] = formula._replace(tex=tex)
            display.replace(element, str(formula._replace(tex=tex)), kept)


def _wrappers(document: Document, element: int) -> list[int]:
    """The element, then the ancestors that a formula library put around it."""
    found = [element]
    for outer in islice(document.lineage(document.parents[element]), _REACH):
        if not _is_wrapper(document, outer):
            break
        found.append(outer)
    return found


def _is_wrapper(document: Document, element: int) -> bool:
    return document.tags[element] in _WRAPPER_TAGS or any(map(_WRAPPER.fullmatch, document.classes(element)))


def _is_displayed(document: Document, wrappers: list[int]) -> bool:
    return any(
        document.get(at, "display") in ("block", "true") or _DISPLAYED.search(document.get(at, "class"))
        for at in wrappers
    )


def _mathml_in(document: Document, element: int) -> int:
    return next((at for at in range(element, document.ends[element]) if document.tags[at] == "math"), 0)


def _scripts(display: Display) -> Iterator[tuple[int, Formula]]:
    """MathJax 2 keeps the source in a script, after a preview and the boxes that it made, which are hidden here."""
    document = display.document
    for script in document.find_all("script"):
        element, mathml = script, 0
        while (element := _previous_sibling(document, element)) and _is_wrapper(document, element):
            display.hide(element)
            mathml = mathml or _mathml_in(document, element)
        source = document.inner_html(script).replace("<![CDATA[", "").replace("]]>", "")
        yield script, Formula(source, "display" in document.get(script, "type"), mathml)


def _previous_sibling(document: Document, element: int) -> int:
    """Or 0, also if text stands between the two."""
    before, parent = element - 1, document.parents[element]
    while before != parent and document.parents[before] != parent:
        before = document.parents[before]
    between = document.markup.html[document.elements.inner_stops[before] : document.elements.starts[element]]
    return before if before != parent and not between.partition(">")[2].strip() else 0


def _stated(document: Document) -> Iterator[tuple[int, Formula]]:
    """MathJax 4 and many editors give the source in an attribute. Parts of a formula may each have their own."""
    end = 0
    for element, source in document.values_of(*TEX_ATTRIBUTES.split()):
        if element >= end and re.search(r"[\\^_=+{]|^.$", source):
            wrappers = _wrappers(document, element)
            end, is_display = document.ends[wrappers[-1]], _is_displayed(document, wrappers)
            is_display |= document.tags[element] == "div"
            yield wrappers[-1], Formula(source, is_display, _mathml_in(document, wrappers[-1]))


def _mathml(document: Document) -> Iterator[tuple[int, Formula]]:
    end = 0
    for element in document.find_all("math"):
        if element >= end:
            end, wrappers = document.ends[element], _wrappers(document, element)
            yield wrappers[-1], Formula(tex_of(document, element), _is_displayed(document, wrappers), element)


def _unset(document: Document) -> Iterator[tuple[int, Formula]]:
    """Elements that are named as formulas and hold only TeX, and pictures of formulas that have it as `alt`."""
    for element in document.named(Name.MATH):
        if document.tags[element] == "img":
            if {"latex", "tex", "math", "equation"}.intersection(document.classes(element)):
                yield element, Formula(document.get(element, "alt").strip("$"), is_display=False)
            continue
        is_text = document.ends[element] == element + 1 and document.inner_length(element) < _SOURCE_LENGTH
        if is_text and (found := DELIMITED.fullmatch(document.source_text(element).strip())):
            yield element, formula_in(found)
