"""MathML -> TeX."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from imgfilter.text.document import Document, unescaped

_SOURCE = re.compile(r'<annotation [^<>]*?encoding="(?:application/x-|text/)?(?:la)?tex"[^<>]*>([^<]*)', re.IGNORECASE)
_MAX_DEPTH = 60  # deeper parts are written as their text
_SYMBOLS = """α alpha β beta γ gamma δ delta ϵ epsilon ε varepsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda μ mu
    ν nu ξ xi π pi ρ rho σ sigma τ tau υ upsilon ϕ phi φ varphi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda
    Ξ Xi Π Pi Σ Sigma Φ Phi Ψ Psi Ω Omega ∑ sum ∏ prod ∫ int ∮ oint ∂ partial ∇ nabla ∞ infty ± pm ∓ mp × times ÷ div
    ⋅ cdot · cdot ∘ circ ≤ leq ≥ geq ≠ neq ≈ approx ≡ equiv ∼ sim ∝ propto ∈ in ∉ notin ⊂ subset ⊆ subseteq ∪ cup
    ∩ cap ∅ emptyset ∀ forall ∃ exists ¬ neg ∧ wedge ∨ vee → to ← leftarrow ⇒ Rightarrow ⇔ Leftrightarrow ↦ mapsto
    … ldots ⋯ cdots ⟨ langle ⟩ rangle ℏ hbar ℓ ell ⊗ otimes ⊕ oplus \\ backslash""".split()  # noqa: SIM905
_CHARACTERS = str.maketrans(
    {symbol: f"\\{name} " for symbol, name in zip(_SYMBOLS[::2], _SYMBOLS[1::2], strict=True)}
    | {mark: f"\\{mark}" for mark in "{}%#&_$"}
    | {"−": "-", "′": "'", "\xa0": " "}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")  # the invisible operators
)
_FUNCTIONS = frozenset({"cos", "det", "exp", "inf", "lim", "ln", "log", "max", "min", "sin", "sup", "tan"})
_ACCENTS = {"^": "hat", "ˆ": "hat", "~": "tilde", "˜": "tilde", "¯": "bar", "‾": "bar", "―": "overline", "˙": "dot"}
_ACCENTS |= {"¨": "ddot", "\\to": "vec", "\u20d7": "vec", "⏞": "overbrace"}
_FONTS = {"bold": "mathbf", "double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
# What stands before, between and after an element's children.
_JOINED = {
    "msqrt": ("\\sqrt{", "", "}"),
    "mtable": ("\\begin{matrix}", " \\\\ ", "\\end{matrix}"),
    "mtr": ("", " & ", ""),
    "mspace": ("\\,", "", ""),
}
_SCRIPTS = {"msup": "^", "msub": "_", "msubsup": "_^", "munderover": "_^", "munder": "_", "mover": "^"}
_NEEDLESS_SPACE = re.compile(r"(\\[A-Za-z]+) (?![A-Za-z])")  # after a command
_ONE_SYMBOL = re.compile(r".|\\[A-Za-z]+")


def tex_of(document: Document, element: int) -> str:
    """The source that a `<math>` element states, or else a translation of it."""
    inner = document.inner_html(element)
    if stated := _SOURCE.search(inner):
        return unescaped(stated[1])
    if stated_text := document.get(element, "alttext"):
        return stated_text
    root = LexborHTMLParser(f"<math>{inner}</math>").css_first("math")
    return _NEEDLESS_SPACE.sub(r"\1", _tex(root, 0)) if root else ""


def _tex(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    if tag in ("mi", "mn", "mo", "mtext", "ms") or depth > _MAX_DEPTH:
        return _token(tag, node.text(), node.attributes.get("mathvariant"))
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_tex(child, depth + 1) for child in node.iter() if child.is_element_node]
    if tag in _SCRIPTS and len(parts) == 1 + len(_SCRIPTS[tag]):
        return _scripted(tag, [part.strip() for part in parts])
    if tag == "mfrac" and len(parts) == 2:
        return f"\\frac{{{parts[0]}}}{{{parts[1]}}}"
    if tag == "mroot" and len(parts) == 2:
        return f"\\sqrt[{parts[1]}]{{{parts[0]}}}"
    if tag == "mfenced":
        opening, closing = node.attributes.get("open", "("), node.attributes.get("close", ")")
        return f"{opening or ''}".translate(_CHARACTERS) + ",".join(parts) + f"{closing or ''}".translate(_CHARACTERS)
    before, between, after = _JOINED.get(tag, ("", "", ""))
    return before + between.join(parts) + after


def _token(tag: str, text: str, font: str | None) -> str:
    if tag in ("mtext", "ms") and text.strip():
        return "\\text{" + re.sub(r"[{}%#&_$]", r"\\\g<0>", text.replace("\\", "")) + "}"
    if (text := text.strip()) in _FUNCTIONS:
        return f"\\{text} "
    tex = text.translate(_CHARACTERS)
    command = _FONTS.get(font or "", "mathrm" if tag == "mi" and len(text) > 1 else "")
    return f"\\{command}{{{tex}}}" if command else tex


def _scripted(tag: str, parts: list[str]) -> str:
    base, *scripts = parts
    if tag == "mover" and scripts[0] in _ACCENTS:
        return f"\\{_ACCENTS[scripts[0]]}{{{base}}}"
    if tag in ("mover", "munder") and not re.fullmatch(r"\\[a-z]+", base):
        return f"\\{tag[1:]}set{{{scripts[0]}}}{{{base}}}"
    is_closed = _ONE_SYMBOL.fullmatch(base) or base.isdigit() or base.endswith((")", "]"))
    indices = (
        mark + (script if len(script) == 1 else f"{{{script}}}")
        for mark, script in zip(_SCRIPTS[tag], scripts, strict=True)
    )
    return (base if is_closed else f"{{{base}}}") + "".join(indices)
