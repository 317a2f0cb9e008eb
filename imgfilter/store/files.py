"""Writing an output folder's files. Equal files are stored once, and none is overwritten or deleted."""

import hashlib
import json
import os
import re
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from imgfilter.model import OUTPUT_MARKER
from imgfilter.record import File, Record, StoredFile
from imgfilter.store.history import History
from imgfilter.store.storage import DAMAGE_NOTE, FolderStorage, path_in

_WRITING_NOTE = f"{OUTPUT_MARKER}-writing"
_LONGEST_STEM = 40  # characters, of up to four bytes each
_SCHEMA = """
    CREATE TABLE files (path PRIMARY KEY, sha256, is_checked) WITHOUT ROWID;
    CREATE INDEX files_by_sha256 ON files (sha256);
    CREATE TABLE uses (source, path, PRIMARY KEY (source, path)) WITHOUT ROWID;
"""


def folder_name(source: str) -> str:
    """A readable name that is safe on any system.

    >>> folder_name("shots/My page.PNG"), folder_name("https://site.test/%E7%8C%AB?a=1")
    ('My-page-e350d382', 'site-test-猫-a5f1addf')
    """
    if address := re.match(r"https?://(?:www\.)?([^?#]*)", source, re.IGNORECASE):
        stem = unquote(address[1])
    else:
        stem = Path(source).stem
    words = "-".join(re.findall(r"\w+", unicodedata.normalize("NFC", stem)))[:_LONGEST_STEM].rstrip("-")
    return f"{words or 'page'}-{hashlib.sha256(source.encode(errors='backslashreplace')).hexdigest()[:8]}"


class Files(FolderStorage):
    """The files that the lines of records.jsonl name, current or replaced. `last_run_ns` is that file's time."""

    def __init__(self, folder: Path, database: sqlite3.Connection, history: History, last_run_ns: int) -> None:
        super().__init__(folder)
        self._database, self._history, self._last_run_ns = database, history, last_run_ns
        self._unwritten: dict[str, bytes] = {}
        self._note: BinaryIO | None = None
        self._reported: set[str] = set()
        with suppress(OSError, ValueError):
            self._reported = set((folder / DAMAGE_NOTE).read_text("utf-8").splitlines())
        database.executescript(_SCHEMA)

    def read(self, file: StoredFile) -> bytes:
        return self._unwritten.get(file.name) or super().read(file)

    def note_damage(self, file: StoredFile) -> None:
        self._reported.add(file.name)

    def note_use(self, record: Record, *, is_checked: bool = False) -> None:
        """Note that the source's current record names these files, in place of those that it named before."""
        self._database.execute("DELETE FROM uses WHERE source = ?", (record.source,))
        rows = [(file.path, file.sha256, is_checked) for file in record.files()]
        self._database.executemany(
            "INSERT INTO files VALUES (?1, ?2, ?3) "
            "ON CONFLICT DO UPDATE SET sha256 = ?2, is_checked = max(is_checked, ?3)",
            rows,
        )
        self._database.executemany(
            "INSERT OR IGNORE INTO uses VALUES (?, ?)", [(record.source, row[0]) for row in rows]
        )

    def is_whole(self, file: StoredFile) -> bool:
        """Reading every file would make resuming slow, so only one that was touched or reported is hashed."""
        try:
            status = path_in(self.folder, file.name).stat()
        except OSError:
            return False
        is_suspect = status.st_ctime_ns >= self._last_run_ns or file.name in self._reported
        return status.st_size == file.length and (not is_suspect or self._holds(file.name, file.sha256))

    def find(self, sha256: str, suffix: str) -> bytes | None:
        """A replaced record's file, from wherever it lies now."""
        paths = [self.folder / name for name in self._names_of(sha256)]
        for path in *paths, self._history.path_of(sha256, suffix):
            with suppress(OSError):
                if hashlib.sha256(data := path.read_bytes()).hexdigest() == sha256:
                    return data
        return None

    def placed(self, record: Record) -> Record:
        """The record with a path for each file. Until `write`, the new ones are read from memory."""
        folder, new = self._free_folder(record.source), dict[str, str]()
        self._unwritten.clear()

        def place(stem: str, file: File) -> StoredFile:
            encoded = file.encoded()
            sha256, known = encoded.sha256, self._names_of(encoded.sha256)
            if not (name := new.get(sha256) or next((each for each in known if self._holds(each, sha256)), None)):
                # A file that is gone or damaged comes back under its name, which mends all the records that share it.
                usable = (each for each in known if not (self.folder / each).parent.is_symlink())
                name = new[sha256] = next(usable, f"{folder}/{stem}-{sha256[:8]}{file.suffix}")
                self._unwritten[name] = encoded.body
            return StoredFile(name, sha256, len(encoded.body), file.size, self)

        return record.with_files(place)

    def write(self, record: Record) -> None:
        """Write those of the placed files that the record still names. A note lists them first, in case we die."""
        if not (names := list(dict.fromkeys(file.path for file in record.files() if file.path in self._unwritten))):
            return
        for name in filter(None, names):
            self._make_room(self.folder / name)
        self._note = self._note or (self.folder / _WRITING_NOTE).open("xb", buffering=0)
        self._note.seek(0)
        write_all(self._note, json.dumps(names).encode() + b"\n")
        for name in filter(None, names):
            with suppress(FileExistsError):
                os.mkdir(f"{self.folder}/{name.partition('/')[0]}")  # noqa: PTH102 (a Path costs as much again)
            with open(f"{self.folder}/{name}", "xb", buffering=0) as file:  # noqa: PTH123
                write_all(file, self._unwritten[name])

    def commit(self, record: Record) -> None:
        """The record's line is written, so the history need not keep its own copies of these files."""
        for file in record.files():
            if file.path in self._unwritten:
                self._history.drop_copy(file.sha256, file.suffix)
        self._unwritten.clear()

    def remove_unfinished(self) -> None:
        """Remove the files of a record whose line never came."""
        self._unwritten.clear()
        if self._note:
            self._note.close()
            self._note = None
        with suppress(FileNotFoundError, ValueError):
            for name in json.loads((self.folder / _WRITING_NOTE).read_bytes().partition(b"\n")[0]):
                if not self._database.execute("SELECT 1 FROM files WHERE path = ?", (name,)).fetchone():
                    with suppress(OSError):
                        (path := path_in(self.folder, name)).unlink(missing_ok=True)
                        path.parent.rmdir()
        (self.folder / _WRITING_NOTE).unlink(missing_ok=True)

    def retire_unused(self) -> None:
        """Move to the history the files that only replaced records name. One that somebody has edited stays."""
        unused = "SELECT path, sha256 FROM files WHERE path NOT IN (SELECT path FROM uses)"
        for name, sha256 in self._database.execute(unused).fetchall():
            if self._holds(name, sha256):
                self._history.take_file(self.folder / name, sha256)
            with suppress(OSError):
                path_in(self.folder, name).parent.rmdir()

    def save_reports(self) -> None:
        """Keep the reports of the files that no record of this run has mended."""
        waiting = "SELECT 1 FROM files WHERE path = ? AND NOT is_checked"
        names = [name for name in self._reported if self._database.execute(waiting, (name,)).fetchone()]
        (self.folder / DAMAGE_NOTE).unlink(missing_ok=True)
        if names:
            (self.folder / DAMAGE_NOTE).write_text("".join(f"{name}\n" for name in names), "utf-8")

    def _names_of(self, sha256: str) -> list[str]:
        return [
            name for (name,) in self._database.execute("SELECT path FROM files WHERE sha256 = ? LIMIT 4", (sha256,))
        ]

    def _holds(self, name: str, sha256: str) -> bool:
        """A file is read once in a run."""
        if self._database.execute("SELECT is_checked FROM files WHERE path = ?", (name,)).fetchone() == (1,):
            return True
        try:
            if hashlib.sha256(path_in(self.folder, name).read_bytes()).hexdigest() != sha256:
                self._reported.add(name)
                return False
        except OSError:
            return False
        self._database.execute("UPDATE files SET is_checked = 1 WHERE path = ?", (name,))
        return True

    def _free_folder(self, source: str) -> str:
        for name in _numbered(folder_name(source)):
            path = f"{self.folder}/{name}"
            if not os.path.lexists(path) or (os.path.isdir(path) and not os.path.islink(path)):  # noqa: PTH112, PTH114
                return name
        raise AssertionError("there is always another number")

    @staticmethod
    def _make_room(path: Path) -> None:
        """What lies in a file's place may be somebody's edit, so it is only renamed."""
        if os.path.lexists(path):
            names = (path.with_stem(stem) for stem in _numbered(f"{path.stem}-changed"))
            path.rename(next(name for name in names if not os.path.lexists(name)))


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in count(2))


def write_all(file: BinaryIO, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
