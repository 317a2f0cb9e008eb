"""The query language: an expression -> a tree of `Term`, `Condition`, `Not`, `And` and `Or`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from imgfilter.errors import ExpressionError
from imgfilter.text.fields import PAGE_FIELDS, Field, suggestion
from imgfilter.text.words import GAP, tokens

if TYPE_CHECKING:
    import lark

MAX_DEPTH = 100

_COMPARISON = r"(?:\s*(?:[<>!=]=|[<>=]))"
_GRAMMAR = r"""
?any: all (_OR all)*
?all: unit (_AND? unit)*
?unit: NOT unit -> negation | FIELD unit -> field | "(" any ")" | PHRASE -> term | WORD -> term
_OR.2: /or(?![^\s()"])/i
_AND.2: /and(?![^\s()"])/i
NOT.2: /not(?![^\s()"])/i
FIELD.2: /FIELDS/i
PHRASE: /"[^"]*"\*?/
WORD: /[^\s()"]+/
%ignore /\s+/
"""
# One character for one, so that columns stay true.
_PLAIN = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | dict.fromkeys(map(ord, "“”„「」『』«»"), ord('"'))


@dataclass(frozen=True)
class Term:
    """Tokens that must stand in a row. With `prefix`, the last one need only begin a token. `text` is as typed."""

    text: str
    tokens: tuple[str, ...]
    prefix: bool = False
    title_only: bool = False

    @property
    def pattern(self) -> str:
        """What to look for in a text's tokens, joined by spaces and with a space at either end."""
        return f" {' '.join(self.tokens)}{'' if self.prefix else ' '}"


@dataclass(frozen=True)
class Condition:
    """A field and its value, as in `lang:en` or `width>=256`. A colon is the comparison "="."""

    text: str
    field: str
    comparison: str
    value: str | float


@dataclass(frozen=True)
class Not:
    operand: Node


@dataclass(frozen=True)
class And:
    operands: tuple[Node, ...]


@dataclass(frozen=True)
class Or:
    operands: tuple[Node, ...]


Node: TypeAlias = Term | Condition | Not | And | Or


@dataclass(frozen=True)
class Dialect:
    """The fields of one kind of expression. If it `is_strict`, any other word before a colon is a mistake."""

    name: str
    fields: Mapping[str, Field]
    is_strict: bool = False

    @property
    def field_pattern(self) -> str:
        if self.is_strict:
            return rf"[^\W\d]\w*(?::{_COMPARISON}?|{_COMPARISON})"
        ordered = "|".join(name for name, field in self.fields.items() if field.is_ordered)
        return rf"(?:{ordered}):?{_COMPARISON}|(?:title|{'|'.join(self.fields)}):(?!:)"


PAGES = Dialect("query", PAGE_FIELDS)


class _Fault(Exception):
    """Its arguments are a position in the expression, and what is wrong there."""


@cache
def _parser(field_pattern: str) -> lark.Lark:
    import lark

    grammar = _GRAMMAR.replace("FIELDS", field_pattern)
    return lark.Lark(grammar, start="any", parser="lalr", lexer="basic", propagate_positions=True)


def parse_query(expression: str, dialect: Dialect = PAGES) -> Node:
    """Parse an expression, or raise an `ExpressionError` that points at the fault."""
    try:
        return _convert(_parse(expression.translate(_PLAIN), dialect), expression, dialect, depth=0)
    except _Fault as fault:
        raise ExpressionError(dialect.name, expression, *fault.args) from None


def leaves_of(node: Node) -> Iterator[Term | Condition]:
    if isinstance(node, Term | Condition):
        yield node
    else:
        for operand in (node.operand,) if isinstance(node, Not) else node.operands:
            yield from leaves_of(operand)


def spelled(node: Node) -> str:
    """
    >>> spelled(parse_query('not (lang:en "sea wall") or date >= 2024'))
    '(NOT (lang:en "sea wall") OR date>=2024)'
    """
    if isinstance(node, Term):
        return "title:" * node.title_only + (f'"{node.text}"' if " " in node.text else node.text)
    if isinstance(node, Condition):
        return node.text
    if isinstance(node, Not):
        return f"NOT {spelled(node.operand)}"
    return f"({(' ' if isinstance(node, And) else ' OR ').join(map(spelled, node.operands))})"


def _parse(plain: str, dialect: Dialect) -> lark.Tree[lark.Token]:
    import lark

    try:
        return _parser(dialect.field_pattern).parse(plain)
    except lark.UnexpectedCharacters as error:
        raise _Fault(error.pos_in_stream or 0, "this quote is never closed") from None
    except lark.UnexpectedToken as error:
        at_end = error.token.type == "$END"
        position = len(plain) if at_end else error.token.start_pos or 0
        if at_end and "RPAR" in error.expected:
            raise _Fault(position, "a closing bracket is missing") from None
        if error.token.type == "RPAR" and plain.count("(", 0, position) <= plain.count(")", 0, position):
            raise _Fault(position, "this bracket closes nothing") from None
        raise _Fault(position, "a word is missing here") from None


def _convert(
    branch: lark.Tree[lark.Token], expression: str, dialect: Dialect, depth: int, field: lark.Token | None = None
) -> Node:
    """`field` is the one that the branch stands under, as in `lang:(en OR zh)`."""
    import lark

    if depth > MAX_DEPTH:
        raise _Fault(branch.meta.start_pos, f"it is nested over {MAX_DEPTH} levels deep")
    first = branch.children[0]
    if branch.data == "term" and isinstance(first, lark.Token):
        if field and (dialect.is_strict or not _is_title(field)):
            return _condition(field, first, dialect)
        return replace(_term(first, first.start_pos or 0, expression), title_only=field is not None)
    if branch.data == "field" and isinstance(first, lark.Token):
        if field and not _is_title(field):
            raise _Fault(first.start_pos, f"the value of {field.strip()} is missing here")
        field = first
    branches = (child for child in branch.children if isinstance(child, lark.Tree))
    operands = tuple(_convert(child, expression, dialect, depth + 1, field) for child in branches)
    if branch.data == "field":
        return operands[0]
    if branch.data == "negation":
        return Not(operands[0])
    return And(operands) if branch.data == "all" else Or(operands)


def _is_title(field: str) -> bool:
    return field.lower() == "title:"


def _condition(field: lark.Token, typed: lark.Token, dialect: Dialect) -> Condition:
    name, sign = re.split(r"(?=[\s:<>=!])", field.lower(), maxsplit=1)
    comparison = sign.strip(": \t\n").replace("==", "=") or "="
    if name not in dialect.fields:
        hint = (
            "it chooses pages, so put it in the query"
            if name in (*PAGE_FIELDS, "title")
            else suggestion(name, dialect.fields)
        )
        raise _Fault(field.start_pos, f"there is no field {name!r}; {hint} (quote a word to search for it)")
    if comparison != "=" and not dialect.fields[name].is_ordered:
        raise _Fault(field.start_pos, f"write {name}:VALUE, or NOT {name}:VALUE")
    try:
        if not (value := typed.strip('"')).strip():
            raise ValueError("the value is empty")
        return Condition(f"{name}{sign.strip()}{typed}", name, comparison, dialect.fields[name].read(value))
    except ValueError as error:
        raise _Fault(typed.start_pos, str(error)) from None


def _term(typed: str, start: int, expression: str) -> Term:
    quoted = typed.startswith('"')
    if not quoted and "*" in typed.rstrip("*"):
        raise _Fault(start + typed.index("*"), "* can only end a word")
    if typed[0] == "-" and typed[1:2].isalpha():
        raise _Fault(start, "write NOT to leave a word out, or quote the word to search for it")
    found = " ".join(tokens(" ".join(typed.split()))).strip(f" {GAP}").split()
    if not found:
        raise _Fault(start, "there is no letter or digit to search for (the operators are AND, OR, NOT)")
    text = expression[start : start + len(typed)]
    return Term(text[1:-1] if typed.endswith('"') else text, tuple(found), prefix=typed.rstrip('"').endswith("*"))
