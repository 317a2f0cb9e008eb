"""Markup that hides a part of a page, and the hidden parts that are its content all the same."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from imgfilter.text.tree import Attributes

HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)

_FOLD_ROLES = "tabpanel", "region"
_FOLD_NAME = re.compile(
    r"accordion|collaps|faq|tab[-_]?(?:pane|content)|(?:expander|toggle)[-_]+content", re.IGNORECASE
)
_SEGMENT = re.compile(r"(.*)S(:[0-9a-f]+)")
# A hidden part that is this long, in bytes, and dwarfs the rest is the page itself, waiting for a script.
_VEILED_LENGTH, _VEILED_RATIO = 500, 2


def is_folded(attributes: Attributes) -> bool:
    """Whether a hidden element is a tab or a panel that a reader opens with one click."""
    names = f"{attributes.get('class')} {attributes.get('id')}"
    return (
        attributes.get("role") in _FOLD_ROLES
        or attributes.get("hidden") == "until-found"
        or bool(_FOLD_NAME.search(names))
    )


def streamed(hidden: Sequence[LexborNode]) -> dict[str | None, LexborNode]:
    """The parts that React sends late and hidden, by the id of the `<template>` whose place each takes."""
    named = ((_SEGMENT.fullmatch(node.id or ""), node) for node in hidden)
    return {f"{name[1]}{kind}{name[2]}": node for name, node in named if name for kind in "BP"}


def veiled(hidden: Sequence[LexborNode], visible: str) -> set[int]:
    """The `mem_id` of each hidden part that is the page itself."""
    least = max(_VEILED_LENGTH, _VEILED_RATIO * _length(visible))
    return {node.mem_id for node in hidden if _is_longer(node, least)}


def _length(text: str) -> int:
    return len(text.encode()) - text.count(" ") - text.count("\n") - text.count("\t")


def _is_longer(node: LexborNode, least: int) -> bool:
    if len(node.text().encode()) < least:
        return False
    node.strip_tags(["script", "style"], recursive=True)
    return _length(node.text()) >= least
