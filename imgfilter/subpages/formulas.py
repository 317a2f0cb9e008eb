"""A formula on a sub-page: its MathML, written afresh from known tags, or else its TeX."""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from imgfilter.text.tree import Formula, Tree

_TAGS = """mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom msub msup msubsup munder mover
    munderover mmultiscripts mprescripts mtable mtr mtd""".split()  # noqa: SIM905
_ATTRIBUTES = "mathvariant", "stretchy", "accent", "displaystyle", "linethickness", "width", "columnspan", "rowspan"
_MAX_DEPTH = 60


def formula_markup(tree: Tree, formula: Formula) -> str:
    root = (
        LexborHTMLParser(f"<math>{tree.inner_html(formula.mathml)}</math>").css_first("math")
        if formula.mathml
        else None
    )
    if root is None or not root.css_first("mi, mn, mo, mtext"):
        return f"<code>{escape(formula.tex)}</code>"
    display = ' display="block"' * formula.is_display
    return f'<span class="formula"><math{display} alttext="{escape(formula.tex)}">{_inside(root, 0)}</math></span>'


def _inside(node: LexborNode, depth: int) -> str:
    children = [child for child in node.iter() if child.is_element_node and not (child.tag or "").startswith("annot")]
    if not children or depth > _MAX_DEPTH:
        return escape(node.text(deep=depth > _MAX_DEPTH))
    parts = [_element(child, depth + 1) for child in children]
    if node.tag == "mfenced":  # browsers no longer draw its brackets
        opening, closing = (escape(node.attributes.get(*side) or "") for side in (("open", "("), ("close", ")")))
        return f"<mo>{opening}</mo>{'<mo>,</mo>'.join(parts)}<mo>{closing}</mo>"
    return "".join(parts)


def _element(node: LexborNode, depth: int) -> str:
    tag, stated = node.tag if node.tag in _TAGS else "mrow", node.attributes
    kept = "".join(
        f' {name}="{stated[name]}"' for name in _ATTRIBUTES if re.fullmatch(r"[\w.-]+", stated.get(name) or "")
    )
    return f"<{tag}{kept}>{_inside(node, depth)}</{tag}>"
