"""The query language: an expression -> a tree of `Term`, `Not`, `And` and `Or`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from imgfilter.errors import ArgumentError
from imgfilter.text.words import GAP, tokens

if TYPE_CHECKING:
    import lark

MAX_DEPTH = 100
_SHOWN = 60  # characters of a bad query, on either side of the fault

_GRAMMAR = r"""
?any: all (_OR all)*
?all: unit (_AND? unit)*
?unit: NOT unit -> negation | TITLE unit -> title | "(" any ")" | PHRASE -> term | WORD -> term
_OR.2: /or(?![^\s()"])/i
_AND.2: /and(?![^\s()"])/i
NOT.2: /not(?![^\s()"])/i
TITLE.2: /title:/i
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


@dataclass(frozen=True)
class Not:
    operand: Node


@dataclass(frozen=True)
class And:
    operands: tuple[Node, ...]


@dataclass(frozen=True)
class Or:
    operands: tuple[Node, ...]


Node: TypeAlias = Term | Not | And | Or


@cache
def _parser() -> lark.Lark:
    import lark

    return lark.Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic", propagate_positions=True)


def parse_query(expression: str) -> Node:
    """Parse an expression, or raise an `ArgumentError` that points at the fault."""
    import lark

    plain = expression.translate(_PLAIN)
    try:
        return _convert(_parser().parse(plain), expression, depth=0)
    except lark.UnexpectedCharacters as error:
        raise _fault(expression, error.pos_in_stream or 0, "this quote is never closed") from None
    except lark.UnexpectedToken as error:
        at_end = error.token.type == "$END"
        position = len(expression) if at_end else error.token.start_pos or 0
        if at_end and "RPAR" in error.expected:
            problem = "a closing bracket is missing"
        elif error.token.type == "RPAR" and plain.count("(", 0, position) <= plain.count(")", 0, position):
            problem = "this bracket closes nothing"
        else:
            problem = "a word is missing here"
        raise _fault(expression, position, problem) from None


def _convert(branch: lark.Tree[lark.Token], expression: str, depth: int, title_only: bool = False) -> Node:
    import lark

    if depth > MAX_DEPTH:
        raise _fault(expression, branch.meta.start_pos, f"it is nested over {MAX_DEPTH} levels deep")
    first = branch.children[0]
    if branch.data == "term" and isinstance(first, lark.Token):
        return replace(_term(first, first.start_pos or 0, expression), title_only=title_only)
    title_only = title_only or branch.data == "title"
    branches = (child for child in branch.children if isinstance(child, lark.Tree))
    operands = tuple(_convert(child, expression, depth + 1, title_only) for child in branches)
    if branch.data == "title":
        return operands[0]
    if branch.data == "negation":
        return Not(operands[0])
    return And(operands) if branch.data == "all" else Or(operands)


def _term(typed: str, start: int, expression: str) -> Term:
    quoted = typed.startswith('"')
    if not quoted and "*" in typed.rstrip("*"):
        raise _fault(expression, start + typed.index("*"), "* can only end a word")
    if typed[0] == "-" and typed[1:2].isalpha():
        raise _fault(expression, start, "write NOT to leave a word out, or quote the word to search for it")
    found = " ".join(tokens(" ".join(typed.split()))).strip(f" {GAP}").split()
    if not found:
        raise _fault(expression, start, "there is no letter or digit to search for (the operators are AND, OR, NOT)")
    text = expression[start : start + len(typed)]
    return Term(text[1:-1] if typed.endswith('"') else text, tuple(found), prefix=typed.rstrip('"').endswith("*"))


def _fault(expression: str, position: int, problem: str) -> ArgumentError:
    from rich.cells import cell_len

    line = "".join(character if character.isprintable() else " " for character in expression)
    before, after = line[max(0, position - _SHOWN) : position], line[position : position + _SHOWN]
    return ArgumentError(
        f"bad query at column {position + 1}: {problem}\n  {before}{after}\n  {' ' * cell_len(before)}^"
    )
