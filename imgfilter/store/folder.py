"""Writing an output folder so that a run may die at any moment.

records.jsonl is the only truth. A record's files are written first, and appending its line commits them. The line that
it replaces stays until the end of the run, and leaves only once the history holds it.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.model import OUTPUT_MARKER
from imgfilter.record import Record
from imgfilter.record.lines import Line
from imgfilter.store.claim import claim
from imgfilter.store.duplicates import Duplicates, with_sharpness
from imgfilter.store.files import Files, write_all
from imgfilter.store.history import History
from imgfilter.store.records import RECORDS, RecordReader, encode_line, read_records
from imgfilter.version import RECORD_VERSION

_DRAFT = f"{OUTPUT_MARKER}-records"
_UNSETTLED = f"{OUTPUT_MARKER}-unsettled"
"""While it exists, it holds the offset from which lines were added whose effect on earlier marks is not written yet."""
_SCHEMA = """
    PRAGMA journal_mode = MEMORY;
    CREATE TABLE lines (source PRIMARY KEY, key, start, end, failed_in, is_old);
    CREATE TABLE replaced (start, end);
    CREATE INDEX lines_by_key ON lines (key);
"""


class Folder:
    """An output folder that is open for writing, by one thread at a time.

    Its index is rebuilt from records.jsonl in a temporary database, so memory does not grow with the folder.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._end, self._needs_rewriting = path, 0, False
        self._duplicates: Duplicates | None = None
        with ExitStack() as opened, self._writing():
            opened.callback(claim(path).close)
            self.database = sqlite3.connect("", check_same_thread=False, isolation_level=None)
            opened.callback(self.database.close)
            self.database.executescript(_SCHEMA)
            self._records = opened.enter_context((path / RECORDS).open("a+b", buffering=0))
            self.history = History(path, self.database)
            self.files = Files(path, self.database, self.history, os.fstat(self._records.fileno()).st_mtime_ns)
            self.read = RecordReader(path, self.files)
            self.database.execute("BEGIN")  # one transaction for the whole run is the fastest
            self._load()
            self._opened = opened.pop_all()

    def record_of(self, source: str) -> Record | None:
        span = self.database.execute("SELECT start, end FROM lines WHERE source = ?", (source,)).fetchone()
        return self.read(self._line(*span)) if span else None

    def source_with(self, key: str) -> str | None:
        row = self.database.execute("SELECT source FROM lines WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def failures(self) -> list[tuple[str, str]]:
        """The source of each error record, and the input in which it was found."""
        return self.database.execute("SELECT source, failed_in FROM lines WHERE failed_in > ''").fetchall()

    def add(self, record: Record) -> Record:
        """Store the record, with its duplicates marked, in place of its source's earlier one. Raises InputError."""
        with self._writing():
            duplicates = self._load_duplicates()
            try:
                with self._all_or_nothing():
                    record = duplicates.add(self.files.placed(record))
                    if record.options.skip_duplicates:
                        record = duplicates.without_copies(record)
                    self.files.write(record)
                    write_all(self._records, data := encode_line(record.to_json()))
                    self._index(record, self._end + len(data), is_old=False, is_new=True)
            except BaseException:  # a full disk, or Ctrl-C
                duplicates.roll_back()
                self._clear_away()
                raise
            self._end += len(data)
            self.files.commit(record)
        return record

    def forget(self, source: str) -> None:
        """Drop an error record."""
        self.database.execute("DELETE FROM lines WHERE source = ?", (source,))
        self._needs_rewriting = True

    def tidy(self) -> Iterator[Record]:
        """Leave one line for each source, with its final marks, and yield the records whose marks changed."""
        with self._writing():
            self._clear_away()
            needs_marks = self._duplicates or (self.path / _UNSETTLED).exists() or self._has_old_lines()
            outdated = self._load_duplicates().regroup() if needs_marks else set()
            if outdated or self._needs_rewriting:
                self._retire_replaced()
                self.files.retire_unused()
                yield from self._rewrite(outdated)
            self.files.save_reports()
            (self.path / _UNSETTLED).unlink(missing_ok=True)

    def close(self) -> None:
        self._opened.close()

    def _load(self) -> None:
        for end, line in read_records(self.path):
            self._index(self.read(line), end, is_old=line["version"] < RECORD_VERSION, is_new=False)
            self._end = end
        self._clear_away()
        self._retire_replaced()  # of a run that died, so that this one can bring them back

    def _load_duplicates(self) -> Duplicates:
        """Not before it is needed, since a run that finds everything done has no use for it."""
        if self._duplicates:
            return self._duplicates
        with suppress(FileExistsError), (self.path / _UNSETTLED).open("x") as note:
            note.write(str(self._end))
        noted = (self.path / _UNSETTLED).read_bytes()
        unsettled = int(noted) if noted.isdigit() else 0
        with self._all_or_nothing():
            duplicates = Duplicates(self.database, self.files, self._stored)
            for start, end, is_old in self.database.execute("SELECT start, end, is_old FROM lines ORDER BY start"):
                record = self.read(self._line(start, end))
                duplicates.put(with_sharpness(record) if is_old else record, is_settled=end <= unsettled and not is_old)
            duplicates.settle(after_loading=True)
        self._duplicates = duplicates
        return duplicates

    def _stored(self, source: str) -> Record:
        record = self.record_of(source)
        assert record is not None
        return record

    def _has_old_lines(self) -> bool:
        return bool(self.database.execute("SELECT 1 FROM lines WHERE is_old").fetchone())

    def _index(self, record: Record, end: int, *, is_old: bool, is_new: bool) -> None:
        keep = "INSERT INTO replaced SELECT start, end FROM lines WHERE source = ?"
        self._needs_rewriting |= bool(self.database.execute(keep, (record.source,)).rowcount) or is_old
        key, given = (record.input.key, record.input.given) if record.input else (record.source, "")
        row = record.source, key, self._end, end, given if record.status == "error" else None, is_old
        self.database.execute("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?, ?, ?)", row)
        self.files.note_use(record, is_checked=is_new)

    def _clear_away(self) -> None:
        """Remove what a death or an interruption has left half written."""
        (end,) = self.database.execute("SELECT max(coalesce(max(end), 0), ?) FROM lines", (self._end,)).fetchone()
        self._end = end
        if self._records.seek(0, os.SEEK_END) > end:
            self._records.truncate(end)
        self.files.remove_unfinished()
        (self.path / _DRAFT).unlink(missing_ok=True)

    def _retire_replaced(self) -> None:
        records = (self.read(self._line(*span)) for span in self.database.execute("SELECT * FROM replaced").fetchall())
        self.history.add(record for record in records if record.status != "error")
        self.database.execute("DELETE FROM replaced")

    def _rewrite(self, outdated: set[str]) -> Iterator[Record]:
        draft = self.path / _DRAFT
        try:
            with draft.open("xb") as file:
                for source, start, end, is_old in self.database.execute(
                    "SELECT source, start, end, is_old FROM lines ORDER BY start"
                ):
                    text = self._text(start, end)
                    if is_old or source in outdated:
                        record = self.read(line := json.loads(text))
                        record = self._load_duplicates().marked(with_sharpness(record) if is_old else record)
                        text = encode_line(line | record.to_json())  # with any field that the user has added
                        yield record
                    file.write(text)
                file.flush()
                os.fsync(file.fileno())
            self._records.close()
            draft.replace(self.path / RECORDS)
        finally:
            draft.unlink(missing_ok=True)

    def _text(self, start: int, end: int) -> bytes:
        self._records.seek(start)
        return self._records.read(end - start).lstrip()

    def _line(self, start: int, end: int) -> Line:
        line: Line = json.loads(self._text(start, end))
        return line

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """The index is left as it was if the block fails."""
        self.database.execute("SAVEPOINT step")
        try:
            yield
        except BaseException:
            self.database.execute("ROLLBACK TO step")
            raise
        finally:
            self.database.execute("RELEASE step")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            detail = (
                f"{getattr(error, 'strerror', error)}; what is done is kept, and the same command goes on from there"
            )
            raise InputError(str(self.path), Cause.UNWRITABLE, detail) from error
