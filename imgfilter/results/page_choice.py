"""Choosing pages in the index."""

import json
from collections.abc import Sequence

from imgfilter.results.expression import translate
from imgfilter.results.index import Index
from imgfilter.text import Query
from imgfilter.text.fields import page_has
from imgfilter.text.syntax import And, Condition, Node, Not, Or, Term, leaves_of

_TITLE_WEIGHT = 5


def matching(index: Index, query: Query | None, status: str, cause: str | None = None, *, ranked: bool) -> list[int]:
    """The numbers of the pages. The status "ok" takes in duplicates, which are folded later."""
    tables, order, values = "pages", "id", list[object]()
    operands = [] if not query else list(query.syntax.operands if isinstance(query.syntax, And) else [query.syntax])
    words = [operand for operand in operands if _is_words(operand)]
    conditions = ["TRUE"]
    # Words that a page must have let FTS5 find and rank the pages. The rest only sifts those.
    if words and not (expression := translate(And(tuple(words)))).negated:
        tables, operands = (
            "texts CROSS JOIN pages ON id = texts.rowid",
            [each for each in operands if not _is_words(each)],
        )
        order = f"bm25(texts, {_TITLE_WEIGHT}, 1), id" if ranked else "texts.rowid"
        conditions, values = ["texts MATCH ?"], [expression.text]
    conditions += [_sql(index, _grouped(And, operands), values)] if operands else []
    if status != "any":
        conditions.append(
            "+status IN (?, 'duplicate')" if status == "ok" else "+status = ?"
        )  # the plus keeps the rows' order
        values.append(status)
    if cause:
        conditions.append("cause = ?")
        values.append(str(cause))
    question = f"SELECT id FROM {tables} WHERE {' AND '.join(conditions)} ORDER BY {order}"
    numbers: list[int] = json.loads(index.ask(f"SELECT json_group_array(id) FROM ({question} LIMIT -1)", *values)[0][0])
    return numbers


def without_duplicates(index: Index, numbers: Sequence[int]) -> Sequence[int]:
    """A mirror stays only if its original is not among them, and then only the first by name."""
    question = """
        SELECT copy.id, original.id FROM names AS copy JOIN names AS original ON original.source = copy.duplicate_of
        WHERE copy.duplicate_of NOT NULL ORDER BY copy.source
    """
    if not (mirrors := index.ask(question)):
        return numbers
    chosen, folded = set(numbers), set()
    for mirror, original in (pair for pair in mirrors if pair[0] in chosen):
        if original in chosen:
            folded.add(mirror)
        chosen.add(original)  # this mirror stands for it from now on
    return [number for number in numbers if number not in folded]


def _is_words(node: Node) -> bool:
    return all(isinstance(leaf, Term) for leaf in leaves_of(node))


def _grouped(kind: type[And | Or], operands: Sequence[Node]) -> Node:
    """The operands that are words alone go together, so that FTS5 is asked once however many there are."""
    words, others = ([each for each in operands if _is_words(each) == wanted] for wanted in (True, False))
    return kind((*([kind(tuple(words))] if words else []), *others))


def _sql(index: Index, node: Node, values: list[object]) -> str:
    if _is_words(node) or isinstance(node, Term):
        expression = translate(node)
        values.append(expression.text)
        found = "SELECT rowid FROM texts WHERE texts MATCH ?"
        return f"id {'NOT ' * expression.negated}IN ({found})"
    if isinstance(node, Condition):
        # Each distinct value is judged as `extract` judges it, so the two cannot disagree.
        stated = (value for (value,) in index.ask(f"SELECT DISTINCT {node.field} FROM pages"))
        values.append(
            json.dumps([value for value in stated if page_has(node.field, node.comparison, str(node.value), value)])
        )
        return f"coalesce({node.field}, '') IN (SELECT value FROM json_each(?))"
    if isinstance(node, Not):
        return f"NOT ({_sql(index, node.operand, values)})"
    grouped = _grouped(type(node), node.operands)
    assert isinstance(grouped, And | Or)
    parts = [_sql(index, operand, values) for operand in grouped.operands]
    return f"({(' AND ' if isinstance(node, And) else ' OR ').join(parts)})"
