"""Which pages and pictures the folder has already. An index proposes a few candidates, and each is then checked."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from imgfilter.duplicates.pictures import likely_copies, lookup_hashes
from imgfilter.duplicates.texts import is_copy, lookup_bands
from imgfilter.record.article import Article
from imgfilter.store.records import Line

_SCHEMA = """
    CREATE TABLE pictures (file PRIMARY KEY, source, hash, width, height, levels);
    CREATE INDEX pictures_by_hash ON pictures (hash);
    CREATE INDEX pictures_by_source ON pictures (source);
    CREATE TABLE bands (band, source, PRIMARY KEY (band, source)) WITHOUT ROWID;
"""

_MOST_PICTURES, _MOST_IN_BAND, _MOST_PAGES = 64, 32, 4  # candidates, so that no input costs time by the folder's size
_FIND_PICTURES = "SELECT rowid, file, width, height, levels FROM pictures WHERE hash IN ({}) LIMIT ?"


class _Picture(NamedTuple):
    """`hashes` are the picture's own, and then those that a copy may have."""

    entry: Line
    size: tuple[int, int]
    hashes: list[int]


class Duplicates:
    """An index of originals. `line_of` gives the line of a source that was added."""

    def __init__(self, database: sqlite3.Connection, line_of: Callable[[str], Line]) -> None:
        self._database, self._line_of = database, line_of
        database.executescript(_SCHEMA)

    def mark(self, line: Line, *, again: bool = False) -> None:
        """Set the line's `duplicate_of` fields and status, and add what is new. `again` rechecks only old marks."""
        brings_content, added = False, []
        for picture in _pictures(line):
            if not again or picture.entry["duplicate_of"]:
                picture.entry["duplicate_of"] = self._first_picture(picture)
            if not picture.entry["duplicate_of"]:
                brings_content |= picture.entry["role"] in ("content", None)
                self._add_picture(line, picture)
                added.append((picture.entry["file"],))
        if line["fingerprint"] and (not again or line["duplicate_of"]):
            line["duplicate_of"] = None if brings_content else self._first_page(line)
            line["status"] = "duplicate" if line["duplicate_of"] else "ok"
        if not line["duplicate_of"]:
            self._add_page(line)
            return
        # A mirror's own logo is left out with it, so it can be nobody's original.
        self._database.executemany("DELETE FROM pictures WHERE file = ?", added)
        for entry in line["pictures"]:
            if (entry["duplicate_of"],) in added:
                entry["duplicate_of"] = None

    def add(self, line: Line) -> None:
        """Add the originals of a line that is marked already."""
        if line["status"] == "ok":
            self._add_page(line)
            for picture in _pictures(line):
                if not picture.entry["duplicate_of"]:
                    self._add_picture(line, picture)

    def withdraw(self, line: Line) -> None:
        self._database.execute("DELETE FROM pictures WHERE source = ?", (line["source"],))
        self._database.executemany("DELETE FROM bands WHERE band = ? AND source = ?", _bands(line))

    def has_picture(self, file: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM pictures WHERE file = ?", (file,)).fetchone())

    def _add_page(self, line: Line) -> None:
        self._database.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", _bands(line))

    def _add_picture(self, line: Line, picture: _Picture) -> None:
        if file := picture.entry["file"]:
            row = file, line["source"], picture.hashes[0], *picture.size, picture.entry["fingerprint"]
            self._database.execute("INSERT OR IGNORE INTO pictures VALUES (?, ?, ?, ?, ?, ?)", row)

    def _first_picture(self, picture: _Picture) -> str | None:
        rows = sorted(self._database.execute(_FIND_PICTURES.format(str(picture.hashes)[1:-1]), (_MOST_PICTURES,)))
        likely = likely_copies(picture.entry["fingerprint"], picture.size, [(row[4], row[2:4]) for row in rows])
        return str(rows[min(likely)][1]) if likely else None

    def _first_page(self, line: Line) -> str | None:
        votes = Counter[str]()
        for band, _ in _bands(line):
            rows = self._database.execute("SELECT source FROM bands WHERE band = ? LIMIT ?", (band, _MOST_IN_BAND))
            votes.update(source for (source,) in rows)
        candidates = (source for source, _ in votes.most_common(_MOST_PAGES))
        ours = Article.from_json(line["article"])
        return next((at for at in candidates if is_copy(ours, Article.from_json(self._line_of(at)["article"]))), None)


def _bands(line: Line) -> list[tuple[int, str]]:
    return [(band, line["source"]) for band in lookup_bands(line.get("fingerprint") or "")]


def _pictures(line: Line) -> list[_Picture]:
    return [
        _Picture(entry, (box[2] - box[0], box[3] - box[1]), lookup_hashes(entry["fingerprint"]))
        for entry in line["pictures"]
        if entry.get("fingerprint") and (box := entry["box"])
    ]
