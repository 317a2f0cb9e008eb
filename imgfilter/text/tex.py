"""TeX as it stands in a page's text, and as we write it."""

import re

from imgfilter.text.tree import Formula, one_line

DELIMITED = re.compile(
    r"\\\(((?:[^\\]|\\[^()]){1,2000}+)\\\)"
    r"|(?<![\w$])\$(?=\S)([^$\n]{1,300}+)(?<=\S)\$(?![\w$])"
    r"|\\\[((?:[^\\]|\\[^][]){1,4000}+)\\\]"
    r"|\$\$([^$]{1,4000}+)\$\$"
)
"""A formula that waits for a script to set it. The first two groups are inline, and the others are displayed."""

_STYLE_SWITCH = re.compile(r"\{\\(?:display|text)style (.*)\}")
# A space, which TeX ignores, keeps these from being a tag, an entity or a link in Markdown.
_MARKUP_START = re.compile(r"<(?=[^\s=])|\](?=\()|&(?=#?\w+;)")


def formula_in(found: re.Match[str]) -> Formula:
    """From a match of `DELIMITED`."""
    group = found.lastindex or 1
    return Formula(plain_tex(found[group]), is_display=group > 2)


def plain_tex(source: str) -> str:
    """The TeX on one line, in a form that is safe between dollar signs in Markdown."""
    tex = one_line(re.sub(r"(?<!\\)%.*+(?:\n|$)", lambda found: " " if found[0][-1] == "\n" else found[0], source))
    tex = found[1].strip() if (found := _STYLE_SWITCH.fullmatch(tex)) else tex
    return _MARKUP_START.sub(r"\g<0> ", re.sub(r"(?<!\\)\$", r"\\$", tex)).replace("`", "'")
