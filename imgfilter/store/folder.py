"""Writing an output folder so that a run may die at any moment.

records.jsonl is the only truth. A record's files go into a new folder first, and appending its line commits them.
A note names the files that are being written, so that the next run can remove those of a record that never came.
"""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from imgfilter.errors import InputError
from imgfilter.model import OUTPUT_MARKER
from imgfilter.record import Packed
from imgfilter.store.claim import claim
from imgfilter.store.duplicates import Duplicates
from imgfilter.store.files import file_entries, remove_files
from imgfilter.store.records import RECORDS, Line, read_records

_NOTE, _DRAFT = f"{OUTPUT_MARKER}-writing", f"{OUTPUT_MARKER}-records"
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE lines (source PRIMARY KEY, key, start, end, folder, failed_in);
    CREATE TABLE replaced (start, end);
    CREATE INDEX lines_by_key ON lines (key);
    CREATE INDEX lines_by_folder ON lines (folder);
"""
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")  # to some readers


class Folder:
    """An output folder that is open for writing, by one thread at a time.

    Its index is rebuilt from records.jsonl in a temporary database, so memory does not grow with the folder.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._end, self._is_untidy = path, 0, False
        with ExitStack() as opened, self._writing():
            opened.callback(claim(path).close)
            self.database = sqlite3.connect("", check_same_thread=False)
            opened.callback(self.database.close)
            self.database.executescript(_SCHEMA)
            self.duplicates = Duplicates(self.database, self.line_of)
            self._records = opened.enter_context((path / RECORDS).open("a+b", buffering=0))
            self._note: BinaryIO | None = None
            self._catch_up()
            self._opened = opened.pop_all()

    def line_of(self, source: str) -> Line:
        """The source's latest line. Raises KeyError."""
        if not (span := self.database.execute("SELECT start, end FROM lines WHERE source = ?", (source,)).fetchone()):
            raise KeyError(source)
        line: Line = json.loads(self._read(*span))
        return line

    def source_with(self, key: str) -> str | None:
        row = self.database.execute("SELECT source FROM lines WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def add(self, packed: Packed, *, skip_duplicates: bool) -> Line:
        """Mark the record's duplicates and store it in place of its source's earlier one. Raises InputError."""
        line, files = packed
        with self._writing():
            old = self._withdraw(line["source"])
            files = self._in_free_folder(line, files)
            try:
                self.duplicates.mark(line)
                if skip_duplicates:
                    _drop_duplicate_files(line)
                self._write_files({entry["file"]: files[entry["file"]] for entry in file_entries(line)})
                _write_all(self._records, data := _encode(line))
            except BaseException:  # a full disk, or Ctrl-C
                self.duplicates.withdraw(line)
                self._catch_up()
                raise
            self._index(line, self._end, self._end + len(data))
            self._end += len(data)
            if old:
                self._remove_replaced(old)
        return line

    def forget(self, source: str) -> None:
        """Drop a record that has no files."""
        self.database.execute("DELETE FROM lines WHERE source = ?", (source,))
        self._is_untidy = True

    def tidy(self) -> Iterator[Line]:
        """Leave one line for each source, and yield those whose marks changed because an original did."""
        with self._writing():
            self._catch_up()
            if not self._is_untidy:
                return
            # A run that was interrupted may have withdrawn records that it never replaced.
            for text in self._texts():
                self.duplicates.add(json.loads(text))
            draft = self.path / _DRAFT
            try:
                with draft.open("xb") as file:
                    for text in self._texts():
                        line = json.loads(text)
                        if any(part["duplicate_of"] for part in (line, *line["pictures"])):
                            self.duplicates.mark(line, again=True)
                            text = _encode(line)
                            yield line
                        file.write(text)
                    file.flush()
                    os.fsync(file.fileno())
                self._records.close()
                draft.replace(self.path / RECORDS)
            finally:
                draft.unlink(missing_ok=True)

    def close(self) -> None:
        self._opened.close()

    def _catch_up(self) -> None:
        """Index the lines that are new to us, and clear away what a death or an interruption has left."""
        for end, line in read_records(self.path, self._end):
            if self._withdraw(line["source"]):
                keep = "INSERT INTO replaced SELECT start, end FROM lines WHERE source = ?"
                self.database.execute(keep, (line["source"],))
            self._index(line, self._end, end)
            self.duplicates.add(line)
            self._end = end
        for span in self.database.execute("SELECT * FROM replaced"):
            self._remove_replaced(json.loads(self._read(*span)))
        self.database.execute("DELETE FROM replaced")
        if self._records.seek(0, os.SEEK_END) > self._end:
            self._records.truncate(self._end)
        if self._note:
            self._note.close()
            self._note = None
        self._remove_unfinished()
        for name in _NOTE, _DRAFT:
            (self.path / name).unlink(missing_ok=True)

    def _index(self, line: Line, start: int, end: int) -> None:
        given = line["input"]["given"] if line["status"] == "error" else None
        row = line["source"], line["input"]["key"], start, end, _folder_of(line), given
        self.database.execute("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?, ?, ?)", row)

    def _withdraw(self, source: str) -> Line | None:
        try:
            old = self.line_of(source)
        except KeyError:
            return None
        self.duplicates.withdraw(old)
        self._is_untidy = True
        return old

    def _read(self, start: int, end: int) -> bytes:
        self._records.seek(start)
        return self._records.read(end - start)

    def _texts(self) -> Iterator[bytes]:
        return (self._read(*span) for span in self.database.execute("SELECT start, end FROM lines ORDER BY start"))

    def _is_in_use(self, folder: str | None) -> bool:
        return bool(self.database.execute("SELECT 1 FROM lines WHERE folder = ?", (folder,)).fetchone())

    def _in_free_folder(self, line: Line, files: dict[str, bytes]) -> dict[str, bytes]:
        """Move the record to another folder if its own is taken."""
        if not (wanted := _folder_of(line)):
            return files
        names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
        free = next(name for name in names if not (os.path.lexists(self.path / name) or self._is_in_use(name)))
        for entry in file_entries(line):
            entry["file"] = free + entry["file"].removeprefix(wanted)
        return {free + name.removeprefix(wanted): data for name, data in files.items()}

    def _write_files(self, files: dict[str, bytes]) -> None:
        if not files:
            return
        self._note = self._note or self._opened.enter_context((self.path / _NOTE).open("xb", buffering=0))
        self._note.seek(0)
        _write_all(self._note, json.dumps(list(files)).encode() + b"\n")
        (self.path / next(iter(files))).parent.mkdir()
        for name, data in files.items():
            with open(f"{self.path}/{name}", "xb", buffering=0) as file:  # noqa: PTH123 (a Path costs as much again)
                _write_all(file, data)

    def _remove_unfinished(self) -> None:
        with suppress(FileNotFoundError, ValueError):
            files = json.loads((self.path / _NOTE).read_bytes().partition(b"\n")[0])
            if not self._is_in_use(files[0].partition("/")[0]):
                remove_files(self.path, ((file, None) for file in files))

    def _remove_replaced(self, old: Line) -> None:
        if not self._is_in_use(_folder_of(old)):
            remove_files(self.path, ((entry["file"], entry["sha256"]) for entry in file_entries(old)))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            detail = (
                f"{getattr(error, 'strerror', error)}; what is done is kept, and the same command goes on from there"
            )
            raise InputError(str(self.path), "cannot be written", detail) from error


def _folder_of(line: Line) -> str | None:
    return next((entry["file"].partition("/")[0] for entry in file_entries(line)), None)


def _drop_duplicate_files(line: Line) -> None:
    if line["duplicate_of"]:
        line.update(screenshot=None, mhtml=None, stages={})
    for picture in line["pictures"]:
        if line["duplicate_of"] or picture["duplicate_of"]:
            picture.update(file=None, sha256=None, bytes=None)
            picture.pop("original", None)


def _encode(line: Line) -> bytes:
    text = json.dumps(line, ensure_ascii=False)
    if not text.isascii():
        text = _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.encode(errors="replace") + b"\n"


def _write_all(file: BinaryIO, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
