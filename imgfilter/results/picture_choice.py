"""Choosing pictures in the index. They are kept as one array, which is built again when the folder has changed."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from imgfilter.record import File, Picture
from imgfilter.results import page_choice
from imgfilter.results.expression import translate
from imgfilter.results.index import NUMBER_BITS, Index, page_and_number
from imgfilter.results.selection import Counts, Selection
from imgfilter.selection.columns import COLUMNS, Mask, Table, row_of, words_of
from imgfilter.text.syntax import Term
from imgfilter.text.words import tokens

# `order` and `original_order` list the rows group by group, each group's best first.
_ROW = np.dtype([*COLUMNS, ("id", "i8"), ("group", "i8"), ("order", "i4"), ("original_order", "i4")])
_ROWS_PER_BLOB = 1 << 16


@dataclass(frozen=True)
class PictureChoice:
    """`passed` are the IDs, in order, of all that passed the conditions, and `ids` those that are left to show."""

    ids: NDArray[np.int64]
    passed: NDArray[np.int64]
    counts: Counts
    likeness: NDArray[np.float32] | None
    has_one_suffix: bool
    """Whether all their files are in one format."""

    def part(self, at: slice) -> PictureChoice:
        return replace(self, ids=self.ids[at], likeness=None if self.likeness is None else self.likeness[at])

    def passed_on(self, page: int) -> list[int]:
        """The places among a page's pictures of those that passed, duplicates included."""
        return _on_page(self.passed, page)

    def shown_on(self, page: int) -> list[int]:
        return _on_page(self._sorted_ids, page)

    @cached_property
    def _sorted_ids(self) -> NDArray[np.int64]:
        return np.sort(self.ids)


def _on_page(ids: NDArray[np.int64], page: int) -> list[int]:
    start, stop = np.searchsorted(ids, [page << NUMBER_BITS, (page + 1) << NUMBER_BITS])
    return [page_and_number(each)[1] for each in ids[start:stop].tolist()]


class PictureIndex:
    def __init__(self, index: Index) -> None:
        self._index, self._changes = index, -1
        self._table: Table = np.empty(0, _ROW)

    def choose(self, selection: Selection) -> PictureChoice:
        index, where, by_original = self._index, selection.picture_query, selection.image == "original"
        with index.up_to_date():
            table = self._current_table()
            pages = page_choice.matching(index, selection.page_query, "ok", ranked=False) if selection.query else None
        ids, removed = np.ascontiguousarray(table["id"]), {}
        passed = np.ones(len(table), bool) if pages is None else np.isin(ids >> NUMBER_BITS, pages)
        if pages is not None:
            removed["the query"] = int(np.count_nonzero(~passed))
        without_role = int(np.count_nonzero(passed & (table["role"] < 0))) if where and where.asks("role") else 0
        candidates = _Candidates(index, table, ids, selection)
        if where:
            passed, by_condition = where.choose(candidates, passed, by_original=by_original)
            removed |= by_condition
        rows = np.flatnonzero(passed) if selection.duplicates else _best_of_each_group(table, passed, by_original)
        likeness = candidates.likeness[rows] if selection.phrases else None
        if likeness is not None and selection.sort == "likeness":
            order = np.argsort(-likeness, kind="stable")
            rows, likeness = rows[order], likeness[order]
        counts = Counts(
            total=len(table), removed=removed, duplicates=int(passed.sum()) - len(rows), without_role=without_role
        )
        suffixes = table["original_suffix" if by_original else "suffix"][rows]
        has_one_suffix = int(np.count_nonzero(np.bincount(suffixes)[1:])) <= 1
        return PictureChoice(ids[rows], ids[passed], counts, likeness, has_one_suffix)

    def _current_table(self) -> Table:
        index = self._index
        if (changes := index.ask("SELECT changes FROM state")[0][0]) == self._changes:
            return self._table
        if blobs := index.ask("SELECT data FROM picture_table WHERE changes = ? ORDER BY rowid", changes):
            table = np.frombuffer(b"".join(blob for (blob,) in blobs), _ROW)
        else:
            with index.writing():
                self._list_new_pages()
                table = self._build()
                index.database.execute("DELETE FROM picture_table")
                for start in range(0, len(table), _ROWS_PER_BLOB):
                    row = changes, table[start : start + _ROWS_PER_BLOB].tobytes()
                    index.database.execute("INSERT INTO picture_table VALUES (?, ?)", row)
        self._table, self._changes = table, changes
        return table

    def _list_new_pages(self) -> None:
        index, pages = self._index, self._index.ask("SELECT id FROM unlisted")
        for done, (page,) in enumerate(pages):
            index.progress("Indexing pictures", done, len(pages))
            numbered = list(enumerate(index[page].pictures, page << NUMBER_BITS))
            rows = [(*row_of(each, digest_of(each.crop)), id_, _group_of(each, id_), 0, 0) for id_, each in numbered]
            index.database.execute("INSERT INTO picture_rows VALUES (?, ?)", (page, np.array(rows, _ROW).tobytes()))
            texts = [(id_, " ".join(tokens(words_of(each)))) for id_, each in numbered if each.text]
            index.database.executemany("INSERT INTO picture_texts (rowid, words) VALUES (?, ?)", texts)
        index.database.execute("DELETE FROM unlisted")

    def _build(self) -> Table:
        blobs = self._index.database.execute("SELECT rows FROM picture_rows ORDER BY id")
        table = np.frombuffer(bytearray().join(blob for (blob,) in blobs), _ROW)
        # Equally good copies go by their pages: an original before its mirror, and then by name.
        by_name = np.array(
            self._index.ask("SELECT id FROM names ORDER BY duplicate_of NOT NULL, source"), np.int64
        ).ravel()
        places = np.zeros(by_name.max(initial=0) + 1, np.int64)
        places[by_name] = np.arange(len(by_name))
        for prefix in "", "original_":
            table[f"{prefix}order"] = np.lexsort(
                (places[table["id"] >> NUMBER_BITS], -table[f"{prefix}rank"], table["group"])
            )
        return table


class _Candidates:
    """`likeness` is each picture's greatest to any phrase that was asked for, or 0 where none had to be."""

    def __init__(self, index: Index, table: Table, ids: NDArray[np.int64], selection: Selection) -> None:
        self._index, self.table, self._ids, self._selection = index, table, ids, selection
        self.likeness = np.zeros(len(table), np.float32)

    def mentioning(self, term: Term) -> Mask:
        question = "SELECT group_concat(rowid) FROM picture_texts WHERE picture_texts MATCH ?"
        found = self._index.ask(question, translate(term).text)[0][0] or ""
        return np.isin(self._ids, np.fromstring(found, np.int64, sep=","), assume_unique=True)

    def showing(self, phrase: str, among: Mask) -> Mask:
        from imgfilter.vision import DEFAULT_LIKENESS
        from imgfilter.vision.embeddings import likeness_to

        index, selection, rows = self._index, self._selection, np.flatnonzero(among & (self.table["digest"] != 0))

        def file_of(place: int) -> File | None:
            page, number = page_and_number(int(self._ids[rows[place]]))
            return index[page].pictures[number].crop

        found = np.full(len(among), -1, np.float32)
        found[rows] = likeness_to(
            phrase, self.table["digest"][rows], file_of, selection.vision_model, index.work_folder, index.progress
        )
        self.likeness = np.maximum(self.likeness, found)
        return np.asarray(found >= (DEFAULT_LIKENESS if selection.likeness is None else selection.likeness))


def digest_of(file: File | None) -> int:
    """The start of its SHA-256, or 0."""
    return int(file.sha256[:15], 16) if file else 0


def _group_of(picture: Picture, picture_id: int) -> int:
    """All copies have their best one's file as their mark. Pictures that have no file are told apart by their URLs."""
    name = picture.duplicate_of or picture.file or picture.url or str(picture_id)
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=8).digest(), signed=True)


def _best_of_each_group(table: Table, passed: Mask, by_original: bool) -> NDArray[np.int64]:
    order = np.ascontiguousarray(table["original_order" if by_original else "order"])
    rows = order[passed[order]]
    groups = np.ascontiguousarray(table["group"])[rows]
    is_first = np.ones(len(rows), bool)
    is_first[1:] = groups[1:] != groups[:-1]
    return np.sort(rows[is_first]).astype(np.int64)
