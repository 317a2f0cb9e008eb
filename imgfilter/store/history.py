"""The records that later runs replaced, and those of their files that no current record names."""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from imgfilter.errors import ArgumentError
from imgfilter.record import Record
from imgfilter.record.lines import Line
from imgfilter.store.records import encode_line, lines_at

HISTORY = "history"

_RECORDS, _FILES = "replaced.jsonl", "files"
_FILE_NAME = re.compile(r"[0-9a-f]{64}\.\w+")


class Pruned(NamedTuple):
    records: int = 0
    files: int = 0
    bytes: int = 0


class History:
    """Its files are named by their SHA-256. A record stays in it when it becomes current again."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder, self._database = folder / HISTORY, database
        self._exists = os.path.lexists(self._folder)
        if any(path.is_symlink() for path in (self._folder, self._folder / _RECORDS, self._folder / _FILES)):
            raise ArgumentError(
                f"{self._folder} was not written by imgfilter; move it, or choose another output folder"
            )
        self._end = 0
        database.executescript(
            "CREATE TABLE history (id UNIQUE, key, settings, start); CREATE INDEX history_by_key ON history (key)"
        )
        with suppress(FileNotFoundError):
            for end, line in lines_at(self._folder / _RECORDS):
                self._index(line, end)

    def add(self, records: Iterable[Record]) -> None:
        """They are on the disk when this returns, since their lines are about to leave records.jsonl."""
        new = (line for line in map(Record.to_json, records) if not self._has(line))
        if not (line := next(new, None)):
            return
        self._folder.mkdir(exist_ok=True)
        self._exists = True
        with (self._folder / _RECORDS).open("ab") as file:
            file.truncate(self._end)  # a run may have died in the middle of a line
            while line:
                self._index(line, self._end + file.write(encode_line(line)))
                line = next(new, None)
            file.flush()
            os.fsync(file.fileno())

    def made_from(self, key: str, settings: str) -> Iterator[Line]:
        """The lines of an input under these settings, the latest first."""
        found = "SELECT start FROM history WHERE key = ? AND settings = ? ORDER BY start DESC"
        for (start,) in self._database.execute(found, (key, settings)).fetchall() if self._exists else ():
            yield next(lines_at(self._folder / _RECORDS, start))[1]

    def path_of(self, sha256: str, suffix: str) -> Path:
        return self._folder / _FILES / f"{sha256}{suffix}"

    def take_file(self, path: Path, sha256: str) -> None:
        (self._folder / _FILES).mkdir(parents=True, exist_ok=True)
        path.replace(self.path_of(sha256, path.suffix))

    def drop_copy(self, sha256: str, suffix: str) -> None:
        if self._exists:
            self.path_of(sha256, suffix).unlink(missing_ok=True)

    def prune(self, current: Iterable[Record]) -> Pruned:
        """Delete all of it. The count leaves out the records that are `current` again."""
        records = self._database.execute("SELECT count(*) FROM history").fetchone()[0]
        records -= sum(self._has(record.to_json()) for record in current) if records else 0
        files = [path for path in (self._folder / _FILES).glob("*") if _FILE_NAME.fullmatch(path.name)]
        size = self._end + sum(path.lstat().st_size for path in files)
        for path in self._folder / _RECORDS, *files:
            path.unlink(missing_ok=True)
        for folder in self._folder / _FILES, self._folder:
            with suppress(OSError):  # it holds something of the user's
                folder.rmdir()
        return Pruned(records, len(files), size)

    def _has(self, line: Line) -> bool:
        return bool(self._database.execute("SELECT 1 FROM history WHERE id = ?", (_identity(line),)).fetchone())

    def _index(self, line: Line, end: int) -> None:
        state = line["input"] or {}
        row = _identity(line), state.get("key"), state.get("settings"), self._end
        self._database.execute("INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?)", row)
        self._end = end


def _identity(line: Line) -> str:
    """The same for a record wherever its files lie, and whichever of its pictures count as duplicates."""
    pictures = [(each["box"], each["url"], each.get("sha256")) for each in line["pictures"]]
    facts = line["source"], line["captured_at"], line["input"], line["article"] and line["article"]["text"], pictures
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]
