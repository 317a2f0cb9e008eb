"""Questions to an output folder."""

import json
import os
import sqlite3
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from imgfilter.errors import ArgumentError, InputError
from imgfilter.search.expression import translate
from imgfilter.search.tables import INDEX, catch_up, connect
from imgfilter.store.records import Line, read_records
from imgfilter.text import Query

_TITLE_WEIGHT = 5
_OPENING = 160  # characters shown of a page that has no hit to show


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Which pages and pictures are wanted. With `duplicates`, "ok" also takes duplicate pages and pictures."""

    query: Query | None = None
    status: str | None = "ok"
    duplicates: bool = False
    category: str | None = None
    cause: str | None = None
    role: str | None = None
    min_size: int = 0


@dataclass(frozen=True)
class Hit:
    """A page that was found. `line` is its record, and `number` its place in the index."""

    source: str
    title: str
    snippet: str
    number: int = field(repr=False)
    line: Line = field(repr=False)


class Index:
    """The index of an output folder, kept in the folder. It takes in new records before each answer.

    `progress` is told how many records have been read, while that is going on.
    """

    def __init__(self, folder: str | os.PathLike[str], progress: Callable[[int], None] = lambda _: None) -> None:
        read_records(folder)  # refuses any other folder
        self.folder, self._progress = Path(folder), progress
        self._database, self._lock = connect(self.folder), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def search(self, query: str | Query, *, limit: int | None = None, duplicates: bool = False) -> list[Hit]:
        """The pages whose title and cleaned text satisfy the query, best first by BM25."""
        return self.pages(
            Filters(query=Query(query) if isinstance(query, str) else query, duplicates=duplicates), limit
        )

    def pages(self, filters: Filters, limit: int | None = None, skip: int = 0) -> list[Hit]:
        clauses, ranked = _pages(filters)
        order = f"bm25(texts, {_TITLE_WEIGHT}, 1), id" if ranked else "id"
        rows = self._ask(f"SELECT id {clauses} ORDER BY {order}", filters, limit, skip)
        return [_hit(number, line, filters.query) for (number,) in rows if (line := self.line(number))]

    def count(self, filters: Filters) -> int:
        return int(self._ask(f"SELECT count(*) {_pages(filters)[0]}", filters)[0][0])

    def pictures(self, filters: Filters, limit: int, skip: int = 0) -> list[tuple[int, int]]:
        """The page's number and the picture's place in it, in the order of the records."""
        clauses, ranked = _pages(filters, "CROSS JOIN pictures ON page = id")
        clauses += " AND side >= :min_size AND (:role IS NULL OR role = :role)"
        if filters.status == "ok" and not filters.duplicates:
            clauses += " AND NOT repeated"
        return self._ask(
            f"SELECT id, number {clauses} ORDER BY {'texts.rowid' if ranked else 'id'}", filters, limit, skip
        )

    def line(self, number: int) -> Line | None:
        rows = self._ask(f"SELECT line FROM lines WHERE id = {number:d}")
        return json.loads(rows[0][0]) if rows else None

    def categories(self) -> list[str]:
        return [name for (name,) in self._ask("SELECT DISTINCT category FROM pages WHERE category > '' ORDER BY 1")]

    def causes(self) -> list[tuple[str, int]]:
        """The causes of errors with their counts, commonest first."""
        return self._ask("SELECT cause, count(*) FROM pages WHERE status = 'error' GROUP BY 1 ORDER BY 2 DESC, 1")

    def _ask(self, question: str, filters: Filters | None = None, limit: int | None = None, skip: int = 0) -> list[Any]:
        values = {"limit": -1 if limit is None else limit, "skip": skip, **(vars(filters) if filters else {})}
        if filters and filters.query:
            values["query"] = translate(filters.query.syntax).text
        try:
            with self._lock:
                catch_up(self._database, self.folder, self._progress)
                return self._database.execute(f"{question} LIMIT :limit OFFSET :skip", values).fetchall()
        except sqlite3.DatabaseError as error:
            if "fts5" in str(error):
                raise ArgumentError("the query is nested too deeply for the index, which takes 20 levels") from error
            raise InputError(str(self.folder / INDEX), "unusable index", f"{error}; it is safe to delete") from error


def _pages(filters: Filters, join: str = "") -> tuple[str, bool]:
    """The FROM and WHERE clauses, and whether they can rank."""
    tables, conditions, ranked = "pages", ["TRUE"], False
    if filters.query and translate(filters.query.syntax).negated:
        conditions.append("id IN (SELECT rowid FROM texts EXCEPT SELECT rowid FROM texts WHERE texts MATCH :query)")
    elif filters.query:
        tables, conditions, ranked = "texts CROSS JOIN pages ON id = texts.rowid", ["texts MATCH :query"], True
    if filters.status:
        # The plus keeps SQLite to the order of the rows, in which it can stop early.
        conditions.append("+status IN (:status, 'duplicate')" if filters.duplicates else "+status = :status")
    conditions += [f"{name} = :{name}" for name in ("category", "cause") if getattr(filters, name)]
    return f"FROM {tables} {join} WHERE {' AND '.join(conditions)}", ranked


def _hit(number: int, line: Line, query: Query | None) -> Hit:
    article = line.get("article") or {}
    title, text = article.get("title") or "", article.get("text") or ""
    text = text.removeprefix(f"{title}\n\n")
    snippet = query.snippet(text) if query else ""
    return Hit(line["source"], title, snippet or " ".join(text[:_OPENING].split()), number, line)
