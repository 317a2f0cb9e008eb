"""`--where`: a Boolean expression that chooses pictures."""

import math
import re
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from imgfilter.selection.columns import PARTS, ROLES, TEXT_PARTS, Mask, Table
from imgfilter.text.fields import COMPARISONS, Field, one_of
from imgfilter.text.syntax import And, Condition, Dialect, Node, Not, Term, leaves_of, parse_query, spelled


def _number(value: str, most: float = math.inf) -> float:
    """
    >>> _number("256px"), _number("16:9") == _number("16/9")
    (256.0, True)
    """
    stated = re.fullmatch(r"(\d+\.?\d*|\.\d+)(?:px|[:/](\d*\.?\d*[1-9]\d*))?", value.lower())
    if not stated:
        raise ValueError(f"{value!r} is not a number")
    if (number := float(stated[1]) / float(stated[2] or 1)) > most:
        raise ValueError(f"this field runs from 0 to {most:g}")
    return number


_SHARE = Field(lambda value: _number(value, 1), is_ordered=True)
_DIALECT = Dialect(
    "condition",
    {
        "role": one_of(*ROLES),
        "has": one_of(*PARTS),
        "shows": Field(lambda phrase: " ".join(phrase.split())),
        **dict.fromkeys(("width", "height", "aspect"), Field(_number, is_ordered=True)),
        **dict.fromkeys(("score", "sharpness"), _SHARE),
    },
    is_strict=True,
)
_ASPECT_STEP = 0.01  # sides are whole pixels, so "aspect=16:9" cannot be meant exactly


class Candidates(Protocol):
    """The pictures to choose among."""

    @property
    def table(self) -> Table: ...

    def mentioning(self, term: Term) -> Mask:
        """Those whose own text has the term."""

    def showing(self, phrase: str, among: Mask) -> Mask:
        """Those that show it. Only the pictures `among` these need be looked at."""


class Where:
    """A parsed expression. Raises ArgumentError for a misspelt field or value."""

    def __init__(self, expression: str) -> None:
        self.expression, self.syntax = expression, parse_query(expression, _DIALECT)
        self.phrases = _phrases(self.syntax)
        """What it asks `shows:` for."""

    def __repr__(self) -> str:
        return f"Where({self.expression!r})"

    def asks(self, field: str) -> bool:
        return any(isinstance(leaf, Condition) and leaf.field == field for leaf in leaves_of(self.syntax))

    def choose(self, pictures: Candidates, among: Mask, *, by_original: bool = False) -> tuple[Mask, dict[str, int]]:
        """Those that pass, and how many each condition removed of those that the conditions before it left."""
        removed: dict[str, int] = {}
        for part in _cheapest_first(self.syntax.operands if isinstance(self.syntax, And) else [self.syntax]):
            passed = _holds(part, pictures, among, by_original)
            removed[spelled(part)] = removed.get(spelled(part), 0) + int(among.sum() - passed.sum())
            among = passed
        return among, removed

    def may_pass(self, pictures: Candidates) -> Mask:
        """Before the files are downloaded: those that their role and their text do not rule out."""
        among = np.ones(len(pictures.table), bool)
        for part in self.syntax.operands if isinstance(self.syntax, And) else [self.syntax]:
            if all(
                isinstance(leaf, Term) or leaf.field == "role" or (leaf.field == "has" and leaf.value in TEXT_PARTS)
                for leaf in leaves_of(part)
            ):
                among = _holds(part, pictures, among, False)
        return among


def _phrases(node: Node) -> list[str]:
    asked = (leaf.value for leaf in leaves_of(node) if isinstance(leaf, Condition) and leaf.field == "shows")
    return list(dict.fromkeys(map(str, asked)))


def _cheapest_first(nodes: Sequence[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: bool(_phrases(node)))


def _holds(node: Node, pictures: Candidates, among: Mask, by_original: bool) -> Mask:
    if isinstance(node, Term):
        return among & pictures.mentioning(node)
    if isinstance(node, Condition):
        if node.field == "shows":
            return among & pictures.showing(str(node.value), among)
        return among & _compared(node, pictures.table, by_original)
    if isinstance(node, Not):
        return among & ~_holds(node.operand, pictures, among, by_original)
    # Each operand looks only at the pictures whose fate is still open.
    undecided = among
    for operand in _cheapest_first(node.operands):
        passed = _holds(operand, pictures, undecided, by_original)
        undecided = passed if isinstance(node, And) else undecided & ~passed
    return undecided if isinstance(node, And) else among & ~undecided


def _compared(condition: Condition, table: Table, by_original: bool) -> Mask:
    field, value, compare = condition.field, condition.value, COMPARISONS[condition.comparison]
    if field == "role":
        return np.asarray(table["role"] == ROLES.index(value))
    if field == "has":
        return np.asarray(table["parts"] & (1 << PARTS.index(str(value))) != 0)
    if field in ("score", "sharpness"):
        return np.asarray((table[field] >= 0) & compare(table[field], np.float32(value)))
    width, height = (table["original_" * by_original + side] for side in ("width", "height"))
    if field != "aspect":
        return np.asarray((width > 0) & compare(width if field == "width" else height, value))
    aspect = width / np.maximum(height, 1)
    if condition.comparison in ("=", "!="):
        aspect = np.where(np.abs(aspect - float(value)) <= _ASPECT_STEP * float(value), float(value), aspect)
    return np.asarray((width > 0) & compare(aspect, value))
