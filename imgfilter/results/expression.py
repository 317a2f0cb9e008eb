"""A query in the language of SQLite's FTS5."""

from typing import NamedTuple

from imgfilter.text.syntax import And, Condition, Node, Not, Term


class Expression(NamedTuple):
    """FTS5's NOT needs something to subtract from, so a query may stand for the rows that `text` does not find."""

    text: str
    negated: bool


def translate(node: Node) -> Expression:
    """
    >>> from imgfilter.text.syntax import parse_query
    >>> translate(parse_query("NOT cat OR title:dog*"))
    Expression(text='("cat" NOT (title:"dog"*))', negated=True)
    """
    if isinstance(node, Term):
        # No token holds a quote.
        return Expression(f'{"title:" * node.title_only}"{" ".join(node.tokens)}"{"*" * node.prefix}', False)
    assert not isinstance(node, Condition), "only words are FTS5's to find"
    if isinstance(node, Not):
        text, negated = translate(node.operand)
        return Expression(text, not negated)
    # By De Morgan's law, an OR is the negation of an AND of negations.
    is_or, operands = not isinstance(node, And), list(map(translate, node.operands))
    needed = " AND ".join(each.text for each in operands if each.negated == is_or)
    excluded = " OR ".join(each.text for each in operands if each.negated != is_or)
    if not needed:
        return Expression(f"({excluded})", not is_or)
    return Expression(f"({needed} NOT ({excluded}))" if excluded else f"({needed})", is_or)
