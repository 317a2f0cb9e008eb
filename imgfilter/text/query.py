"""The Boolean text filter."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

import ahocorasick

from imgfilter.errors import ArgumentError
from imgfilter.record.article import Match
from imgfilter.text.fields import page_facts, page_has
from imgfilter.text.syntax import And, Condition, Node, Not, Term, parse_query
from imgfilter.text.words import placed_tokens, tokens

if TYPE_CHECKING:
    from imgfilter.text.article import ParsedArticle

SNIPPET_MARGIN = 80  # characters on either side of the hit


@dataclass
class _Operator:
    """An operator, which holds when `needed` of its operands do, or the reverse if `negated`."""

    parent: "_Operator | None"
    needed: int
    negated: bool = False
    idle: int = 0
    """How many operands hold on a text that has none of the terms."""

    def holds(self, change: int = 0) -> bool:
        return (self.idle + change >= self.needed) != self.negated


class Query:
    """A Boolean expression of words, with AND, OR, NOT, brackets, "phrases", prefix*, and fields such as title:word.

    One pass over a text finds all terms, and only the operators above those found are evaluated, so the number of
    terms hardly matters. `syntax` is the parsed expression.

    >>> Query('art AND (modern OR "new york")').matches("Modern art")
    True
    >>> Query("art").matches("a party")
    False
    """

    def __init__(self, expression: str) -> None:
        self.expression = expression
        self.syntax = parse_query(expression)
        self._leaves: list[tuple[Term, _Operator, bool]] = []
        self._conditions: list[tuple[Condition, _Operator]] = []
        self._root = _Operator(None, needed=1)
        self._add_node(self.syntax, self._root, wanted=True)
        self._uses: dict[str, list[int]] = {}
        for index, (term, _, _) in enumerate(self._leaves):
            self._uses.setdefault(term.pattern, []).append(index)
        self._automaton = ahocorasick.Automaton()
        for pattern in self._uses:
            self._automaton.add_word(pattern, pattern)
        self._automaton.make_automaton()

    def __repr__(self) -> str:
        return f"Query({self.expression!r})"

    def asks(self, field: str) -> bool:
        return any(condition.field == field for condition, _ in self._conditions)

    def matches(self, text: str, *, title: str = "") -> bool:
        """Whether plain text, with its title if it has one, satisfies the query. A blank line ends a phrase."""
        return self._holds(self._find(title, text))

    def search(
        self, article: "ParsedArticle", scope: Literal["body", "page"] = "body", *, category: str | None = None
    ) -> Match | None:
        """Match the title and the cleaned body or, with the scope "page", the title and all visible text."""
        if scope not in ("body", "page"):
            raise ArgumentError(f"scope must be 'body' or 'page', not {scope!r}")
        text = article.searched_text if scope == "body" else "\n\n".join([article.page_text, *article.captions])
        found = self._find(article.title, text)
        facts = page_facts(article.url, category, article) if self._conditions else {}
        met = [
            at
            for each, at in self._conditions
            if page_has(each.field, each.comparison, str(each.value), facts[each.field])
        ]
        if not self._holds(found, met):
            return None
        terms = [term for term, _, wanted in map(self._leaves.__getitem__, sorted(found)) if wanted]
        snippet = self.snippet(text) or article.title if terms else ""
        return Match(tuple(dict.fromkeys(term.text for term in terms)), snippet)

    def hits(self, text: str, *, is_title: bool = False) -> list[tuple[int, int]]:
        """The start and end of each stretch of a text that the query asks for, in order.

        >>> Query("boat* NOT car").hits("Boats, a car")
        [(0, 5)]
        """
        placed = placed_tokens(text)
        # Where each token's leading space lies in the stream.
        starts = list(accumulate((len(token) + 1 for token, _, _ in placed), initial=0))
        hits: list[tuple[int, int]] = []
        for first, last in sorted(self._wanted_in(f" {' '.join(token for token, _, _ in placed)} ", is_title)):
            start, end = placed[bisect_left(starts, first)][1], placed[bisect_left(starts, last) - 1][2]
            if hits and start <= hits[-1][1]:
                start, end = hits[-1][0], max(end, hits.pop()[1])
            hits.append((start, end))
        return hits

    def snippet(self, text: str) -> str:
        """The text around the first hit, or nothing."""
        for paragraph in text.split("\n\n"):
            if any(self._wanted_in(_stream(paragraph))) and (hits := self.hits(paragraph)):
                start, stop = max(0, hits[0][0] - SNIPPET_MARGIN), hits[0][1] + SNIPPET_MARGIN
                return "…" * (start > 0) + " ".join(paragraph[start:stop].split()) + "…" * (stop < len(paragraph))
        return ""

    def _scan(self, stream: str) -> Iterator[tuple[int, str]]:
        """Each pattern that occurs, with the place of its last character. A query of fields alone has none."""
        return self._automaton.iter(stream) if self._uses else iter(())

    def _wanted_in(self, stream: str, is_title: bool = False) -> Iterator[tuple[int, int]]:
        for last, pattern in self._scan(stream):
            leaves = map(self._leaves.__getitem__, self._uses[pattern])
            if any(wanted and (is_title or not term.title_only) for term, _, wanted in leaves):
                yield last + 1 - len(pattern), last

    def _add_node(self, node: Node, parent: _Operator, wanted: bool) -> None:
        if isinstance(node, Term):
            self._leaves.append((node, parent, wanted))
            return
        if isinstance(node, Condition):
            self._conditions.append((node, parent))
            return
        operands = (node.operand,) if isinstance(node, Not) else node.operands
        operator = _Operator(parent, len(operands) if isinstance(node, And) else 1, negated=isinstance(node, Not))
        for operand in operands:
            self._add_node(operand, operator, wanted != operator.negated)
        parent.idle += operator.holds()

    def _find(self, title: str, text: str) -> set[int]:
        """The leaves whose term occurs."""
        in_title, in_text = (dict.fromkeys(hit for _, hit in self._scan(_stream(part))) for part in (title, text))
        found = {leaf for pattern in in_text for leaf in self._uses[pattern] if not self._leaves[leaf][0].title_only}
        return found.union(*(self._uses[pattern] for pattern in in_title))

    def _holds(self, found: set[int], met: Sequence[_Operator] = ()) -> bool:
        """`met` has the operator above each condition that holds."""
        changes: Counter[int] = Counter()
        operator: _Operator | None
        for operator in *(self._leaves[leaf][1] for leaf in found), *met:
            step = 1
            while operator and step:
                before = changes[id(operator)]
                changes[id(operator)] = before + step
                step, operator = operator.holds(before + step) - operator.holds(before), operator.parent
        return self._root.holds(changes[id(self._root)])


def _stream(text: str) -> str:
    return f" {' '.join(tokens(text))} "
