"""The index of an output folder, and how it follows the records. It holds nothing that cannot be built again."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from imgfilter.causes import Cause
from imgfilter.errors import ArgumentError, InputError
from imgfilter.model import OUTPUT_MARKER
from imgfilter.places import is_remote
from imgfilter.record import Record
from imgfilter.record.lines import from_line
from imgfilter.store.records import RECORDS, RecordReader, not_an_output_folder, read_records
from imgfilter.store.storage import FolderStorage
from imgfilter.text.fields import PAGE_FIELDS, page_facts
from imgfilter.text.words import tokens
from imgfilter.version import RECORD_VERSION, __version__

Progress: TypeAlias = Callable[[str, int, int | None], None]

INDEX = "search.sqlite"
NUMBER_BITS = 24
"""A picture's ID is its page's, and then this many bits for its place among that page's pictures."""

_TOKENIZER = "tokenize = \"ascii tokenchars '+#.'\""
# `origin` is the part that a record is in. `checksum` is of its line there. A page is `unlisted` until the first choice
# of pictures has put its pictures into their tables, which a search for pages need not wait for.
_SCHEMA = f"""
CREATE TABLE state (stamp, inode, end, tail, changes);
INSERT INTO state VALUES ('', 0, 0, 0, 0);
CREATE TABLE parts (name PRIMARY KEY, stamp);
CREATE TABLE pages (id INTEGER PRIMARY KEY, status, cause, {", ".join(PAGE_FIELDS)});
CREATE INDEX kinds ON pages (status, cause);
CREATE INDEX categories ON pages (category);
CREATE TABLE names (id INTEGER PRIMARY KEY, source UNIQUE, duplicate_of, origin, checksum, is_marked);
CREATE INDEX mirrors ON names (duplicate_of) WHERE duplicate_of NOT NULL;
CREATE INDEX origins ON names (origin);
CREATE TABLE lines (id INTEGER PRIMARY KEY, line);
CREATE VIRTUAL TABLE texts USING fts5 (title, body, content = '', {_TOKENIZER});
CREATE TABLE unlisted (id INTEGER PRIMARY KEY);
CREATE TABLE picture_rows (id INTEGER PRIMARY KEY, rows);
CREATE VIRTUAL TABLE picture_texts USING fts5 (words, {_TOKENIZER});
CREATE TABLE picture_table (changes, data);
"""
# Another release may cut words differently, so it builds its own index.
_VERSION = zlib.crc32(f"{__version__}{_SCHEMA}".encode()) >> 1
_TAIL_BYTES = 4096
_PATIENCE = 3600  # seconds that another process may take to index


def page_and_number(picture_id: int) -> tuple[int, int]:
    return divmod(picture_id, 1 << NUMBER_BITS)


def work_folder(folder: Path) -> Path | None:
    """Where the index and the embeddings go: in the folder or, if that is remote or read-only, in the user's cache."""
    if not is_remote(folder) and os.access(folder, os.W_OK) and not (folder / INDEX).is_symlink():
        return folder
    from platformdirs import user_cache_path

    name = f"{folder if is_remote(folder) else folder.resolve()} {os.environ.get('AWS_ENDPOINT_URL')}"
    with suppress(OSError):
        path = user_cache_path("imgfilter") / hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return path
    return None


class Index:
    """Any thread may use it. Records are known by their numbers, which stay the same while their sources do."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        try:
            is_ours = (folder / OUTPUT_MARKER).exists()
        except Exception as error:  # each store's library has errors of its own, as for missing credentials
            raise ArgumentError(f"cannot read {folder}: {error}") from error
        if not is_ours:
            raise not_an_output_folder(folder)
        self.folder, self.progress, self.storage = folder, progress, FolderStorage(folder.absolute())
        self.work_folder, self._lock = work_folder(folder), threading.RLock()
        with self._translating():
            self.database = _connect(self.work_folder / INDEX if self.work_folder else "")
        self.close = weakref.finalize(self, self.database.close)

    def __getitem__(self, number: int) -> Record:
        if not (record := self.get(number)):
            raise InputError(str(self.folder), Cause.UNUSABLE_INDEX, "a run has changed the folder; choose again")
        return record

    def get(self, number: int) -> Record | None:
        rows = self.ask("SELECT line FROM lines WHERE id = ?", number)
        return from_line(json.loads(rows[0][0]), self.storage) if rows else None

    def number_of(self, source: str) -> int | None:
        return next((int(number) for (number,) in self.ask("SELECT id FROM names WHERE source = ?", source)), None)

    def ask(self, question: str, *values: object) -> list[Any]:
        with self._lock, self._translating():
            return self.database.execute(question, values).fetchall()

    @contextmanager
    def up_to_date(self) -> Iterator[None]:
        """Take in what has changed in the folder, and keep other threads from doing so while the block lasts."""
        with self._lock, self._translating():
            _Follower(self).catch_up()
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._lock, self.database:
            self.database.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if "fts5" in str(error) or "too large" in str(error) or "overflow" in str(error):
                raise ArgumentError(
                    "the query is nested too deeply for the index, which takes about 15 levels"
                ) from error
            raise InputError(
                f"{self.work_folder}/{INDEX}", Cause.UNUSABLE_INDEX, f"{error}; it is safe to delete"
            ) from error


class _Follower:
    """One catching up of an index with its folder."""

    def __init__(self, index: Index) -> None:
        self._index, self._run, self._folder = index, index.database.execute, index.folder
        self._read, self._count = RecordReader(index.folder, index.storage), 0
        self._changed: set[str] = set()

    def catch_up(self) -> None:
        from imgfilter.store.parts import finished_parts

        parts, stamp = finished_parts(self._folder), self._stamp()
        if self._run("SELECT stamp FROM state").fetchone() == (stamp,) and parts == dict(
            self._run("SELECT * FROM parts")
        ):
            return
        with self._index.writing():
            if stamp:
                self._follow_records()
            self._follow_parts(parts)
            if self._run("SELECT 1 FROM names WHERE NOT is_marked").fetchone():
                self._mark_duplicates()
            self._run("UPDATE state SET stamp = ?, changes = changes + 1", (stamp,))

    def _stamp(self) -> str:
        if is_remote(self._folder) or not (self._folder / RECORDS).is_file():
            return ""
        status = (self._folder / RECORDS).stat()
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"

    def _follow_records(self) -> None:
        """Take in what was appended since the last time or, if the file was rewritten, what differs."""
        status, (inode, end, tail) = (
            (self._folder / RECORDS).stat(),
            self._run("SELECT inode, end, tail FROM state").fetchone(),
        )
        is_appended = (inode, tail) == (status.st_ino % 2**63, self._tail(end)) and status.st_size >= end
        is_appended &= status.st_size > end or self._run("SELECT stamp FROM state").fetchone() == (self._stamp(),)
        unseen = (
            set() if is_appended else {source for (source,) in self._run("SELECT source FROM names WHERE origin = ''")}
        )
        end = end if is_appended else 0
        for end, line in read_records(self._folder, end):  # noqa: B020, B007
            text, record = json.dumps(line), self._read(line)
            source, checksum, is_current = (
                _storable(record.source),
                zlib.crc32(text.encode()),
                line["version"] == RECORD_VERSION,
            )
            unseen.discard(source)
            if not self._run("SELECT 1 FROM names WHERE source = ? AND checksum = ?", (source, checksum)).fetchone():
                # Version 1 marked pictures that differ as duplicates, so its marks are made anew.
                self._put(record, text if is_current else None, "", checksum, is_marked=is_current)
        for source in unseen:
            self._remove(source)
        self._run("UPDATE state SET inode = ?, end = ?, tail = ?", (status.st_ino % 2**63, end, self._tail(end)))

    def _follow_parts(self, parts: dict[str, str]) -> None:
        from imgfilter.store.parts import records_of_parts

        known = dict(self._run("SELECT * FROM parts"))
        for name in (name for name, stamp in known.items() if parts.get(name) != stamp):
            for (source,) in self._run("SELECT source FROM names WHERE origin = ?", (name,)).fetchall():
                self._remove(source)
            self._run("DELETE FROM parts WHERE name = ?", (name,))
        new = sorted(name for name, stamp in parts.items() if known.get(name) != stamp)
        for name, line in records_of_parts(self._folder, new):
            # Two parts may hold the same URL, as two crawls of it do.
            names = line["source"], line["input"]["key"], f"{line['input']['key']} ({name})"
            line["source"] = next((each for each in names if self._index.number_of(each) is None), names[-1])
            self._put(self._read(line), json.dumps(line), name, 0, is_marked=False)
        self._index.database.executemany("INSERT INTO parts VALUES (?, ?)", [(name, parts[name]) for name in new])

    def _mark_duplicates(self) -> None:
        """For records that no one run has compared with all the others."""
        from imgfilter.store.duplicates import Duplicates, with_sharpness

        def record_of(source: str) -> Record:
            return self._index[self._index.number_of(source) or 0]

        is_first = not self._run("SELECT 1 FROM sqlite_master WHERE name = 'shown'").fetchone()
        duplicates = Duplicates(self._index.database, self._index.storage, record_of)
        sources = (
            [source for (source,) in self._run("SELECT source FROM names ORDER BY id")]
            if is_first
            else sorted(self._changed)
        )
        for done, source in enumerate(sources):
            self._index.progress("Comparing", done, len(sources))
            if self._index.number_of(source) is None:
                duplicates.remove(source)
                continue
            if (measured := with_sharpness(record := record_of(source))) != record:
                self._replace(measured)
            duplicates.put(measured)
        duplicates.settle()
        for source in duplicates.regroup():
            self._replace(duplicates.marked(record_of(source)))

    def _replace(self, record: Record) -> None:
        question = "SELECT origin, checksum, is_marked FROM names WHERE source = ?"
        origin, checksum, is_marked = self._run(question, (_storable(record.source),)).fetchone()
        self._put(record, None, origin, checksum, is_marked=is_marked)

    def _put(self, record: Record, text: str | None, origin: str, checksum: int, *, is_marked: bool) -> None:
        """`text` is the record's line, if that is at hand."""
        source = _storable(record.source)
        row = self._remove(source), source, record.duplicate_of, origin, checksum, is_marked
        number = self._run("INSERT INTO names VALUES (?, ?, ?, ?, ?, ?)", row).lastrowid
        self._run("INSERT INTO lines VALUES (?, ?)", (number, text or json.dumps(record.to_json())))
        facts = page_facts(record.url, record.category, record.article)
        row_of_facts = number, record.status, record.cause, *map(facts.get, PAGE_FIELDS)
        self._run(f"INSERT INTO pages VALUES (?, ?, ?{', ?' * len(PAGE_FIELDS)})", row_of_facts)
        if record.article:
            self._run("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", (number, *_tokens(record)))
        if record.pictures:
            self._run("INSERT INTO unlisted VALUES (?)", (number,))
        self._count += 1
        self._index.progress("Indexing", self._count, None)

    def _remove(self, source: str) -> int | None:
        """Gives the number that the source had."""
        self._changed.add(source)
        if (number := self._index.number_of(source)) is None:
            return None
        if (record := self._index[number]).article:
            self._run(
                "INSERT INTO texts (texts, rowid, title, body) VALUES ('delete', ?, ?, ?)", (number, *_tokens(record))
            )
        for table in "pages", "names", "lines", "unlisted", "picture_rows":
            self._run(f"DELETE FROM {table} WHERE id = ?", (number,))
        first = number << NUMBER_BITS
        self._run("DELETE FROM picture_texts WHERE rowid BETWEEN ? AND ?", (first, first + len(record.pictures)))
        return number

    def _tail(self, end: int) -> int:
        with (self._folder / RECORDS).open("rb") as file:
            start = file.seek(max(0, end - _TAIL_BYTES))
            return zlib.crc32(file.read(end - start))


def _connect(path: Path | str) -> sqlite3.Connection:
    """An index that is damaged, or another release's, starts afresh. The path "" is a temporary database."""
    try:
        return _opened(path)
    except sqlite3.DatabaseError:
        Path(path).unlink()
        return _opened(path)


def _opened(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, _PATIENCE, isolation_level=None, check_same_thread=False)
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not (version := database.execute("PRAGMA user_version").fetchone()[0]):
            for statement in f"{_SCHEMA} PRAGMA user_version = {_VERSION}".split(";"):
                database.execute(statement)
    if version not in (0, _VERSION):
        database.close()
        raise sqlite3.DatabaseError(f"{path} is another release's")
    return database


def _storable(source: str) -> str:
    return source.encode(errors="backslashreplace").decode()


def _tokens(record: Record) -> list[str]:
    texts = (record.article.title, record.article.searched_text) if record.article else ()
    return [" ".join(tokens(text)) for text in texts]
