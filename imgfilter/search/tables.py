"""The index's tables, and how they follow records.jsonl. They hold nothing that cannot be built again."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path

from imgfilter.store.records import RECORDS, Line, read_records
from imgfilter.text.words import tokens
from imgfilter.version import __version__

INDEX = "search.sqlite"

_SCHEMA = """
CREATE TABLE state (stamp TEXT, inode INTEGER, end INTEGER, tail INTEGER);
INSERT INTO state VALUES ('', 0, 0, 0);
CREATE TABLE pages (id INTEGER PRIMARY KEY, status TEXT, category TEXT, cause TEXT);
CREATE INDEX kinds ON pages (status, cause);
CREATE INDEX categories ON pages (category);
CREATE TABLE lines (id INTEGER PRIMARY KEY, source TEXT UNIQUE, line TEXT);
CREATE TABLE pictures (page INT, number INT, role, side, repeated, PRIMARY KEY (page, number)) WITHOUT ROWID;
CREATE VIRTUAL TABLE texts USING fts5 (title, body, content = '', tokenize = "ascii tokenchars '+#.'");
"""
# Another release may cut words differently, so it builds its own index.
_VERSION = zlib.crc32(f"{__version__}{_SCHEMA}".encode()) >> 1
_TAIL_BYTES = 4096
_PATIENCE = 3600  # seconds that another process may take to index
_UNSHOWN = "markdown", "links"


def connect(folder: Path) -> sqlite3.Connection:
    """Open the folder's index. One that is damaged or another release's starts afresh."""
    path = folder / INDEX
    if not os.access(folder, os.W_OK) or path.is_symlink():
        return _opened("")  # a temporary database
    try:
        return _opened(path)
    except sqlite3.DatabaseError:
        path.unlink()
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


def catch_up(database: sqlite3.Connection, folder: Path, progress: Callable[[int], None]) -> None:
    """Take in what was appended since the last time or, if the file was rewritten, what differs."""
    status = (folder / RECORDS).stat()
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    if database.execute("SELECT stamp FROM state").fetchone() == (stamp,):
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        inode, end, tail = database.execute("SELECT inode, end, tail FROM state").fetchone()
        appended = (inode, tail) == (status.st_ino % 2**63, _tail(folder, end)) and status.st_size > end
        unseen = set() if appended else {page for (page,) in database.execute("SELECT id FROM pages")}
        end = end if appended else 0
        for count, (line_end, line) in enumerate(read_records(folder, end), 1):
            unseen.discard(_put(database, line))
            end = line_end
            progress(count)
        for page in unseen:
            _remove(database, page)
        state = stamp, status.st_ino % 2**63, end, _tail(folder, end)
        database.execute("UPDATE state SET stamp = ?, inode = ?, end = ?, tail = ?", state)


def _tail(folder: Path, end: int) -> int:
    with (folder / RECORDS).open("rb") as file:
        start = file.seek(max(0, end - _TAIL_BYTES))
        return zlib.crc32(file.read(end - start))


def _put(database: sqlite3.Connection, line: Line) -> int:
    for name in _UNSHOWN:
        (line.get("article") or {}).pop(name, None)
    # As JSON, a file name that is no Unicode can be stored too.
    source, stored = json.dumps(line["source"]), json.dumps(line)
    known = database.execute("SELECT id, line = ? FROM lines WHERE source = ?", (stored, source)).fetchone()
    if known and known[1]:
        return int(known[0])
    if known:
        _remove(database, known[0])
    page = database.execute("INSERT INTO lines VALUES (?, ?, ?)", (known and known[0], source, stored)).lastrowid
    assert page is not None
    traits = page, line["status"], line.get("category"), line.get("cause")
    database.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", traits)
    for number, picture in enumerate(line["pictures"]):
        x0, y0, x1, y1 = picture["box"]
        row = page, number, picture.get("role"), min(x1 - x0, y1 - y0), bool(picture.get("duplicate_of"))
        database.execute("INSERT INTO pictures VALUES (?, ?, ?, ?, ?)", row)
    if line.get("article"):
        database.execute("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", (page, *_tokens(line)))
    return page


def _remove(database: sqlite3.Connection, page: int) -> None:
    line = json.loads(database.execute("SELECT line FROM lines WHERE id = ?", (page,)).fetchone()[0])
    if line.get("article"):
        database.execute(
            "INSERT INTO texts (texts, rowid, title, body) VALUES ('delete', ?, ?, ?)", (page, *_tokens(line))
        )
    for table, key in ("pages", "id"), ("lines", "id"), ("pictures", "page"):
        database.execute(f"DELETE FROM {table} WHERE {key} = ?", (page,))


def _tokens(line: Line) -> list[str]:
    return [" ".join(tokens(line["article"].get(field) or "")) for field in ("title", "text")]
