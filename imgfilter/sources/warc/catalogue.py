"""Where the records of all of a command's archives lie, so that a page finds its files in any of them."""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.model import Resource
from imgfilter.net import opt_outs
from imgfilter.places import as_path, is_remote, open_file
from imgfilter.sources.remote import reading
from imgfilter.sources.warc.records import MAX_BLOCK_BYTES, Message, decoded, message_in, records_in
from imgfilter.sources.warc.scanning import Entry, address_of, scan
from imgfilter.sources.warc.stream import Damage, Position
from imgfilter.sources.warc.volumes import Volume, volumes_of

_FARTHEST_INSIDE = 4 << 20  # bytes that may have to be unpacked to reach a record
_SCHEMA = f"""
    CREATE TABLE volumes (id INTEGER PRIMARY KEY, archive, place, start, end);
    CREATE TABLE records ({", ".join(Entry._fields)});
    CREATE INDEX by_address ON records (address);
    CREATE INDEX by_digest ON records (digest);
    CREATE INDEX by_id ON records (id);
    CREATE INDEX by_volume ON records (volume);
    CREATE INDEX segments ON records (refers) WHERE kind = 'continuation';
"""
# A request and its response name each other in either direction. If neither does, they stand side by side.
_PAIR_REQUESTS = """
    UPDATE records AS answer SET request = asked.request FROM records AS asked
    WHERE asked.volume = ? AND asked.kind = 'request' AND answer.address = asked.address AND answer.kind != 'request'
    AND (instr(asked.concurrent, answer.id) OR instr(answer.concurrent, asked.id) OR (
        asked.concurrent IS NULL AND answer.concurrent IS NULL AND answer.rowid = asked.rowid + iif(
            (SELECT kind FROM records WHERE volume = asked.volume AND address = asked.address LIMIT 1) = 'request',
            1, -1
        )
    ))
"""
_ADD_VOLUME = "INSERT INTO volumes VALUES (NULL, ?, ?, ?, ?)"
_ADD_RECORD = f"INSERT INTO records VALUES (?{', ?' * (len(Entry._fields) - 1)})"
_MOST_STRAY_FILES = 0.01  # of its records; a crawl of HTML meets a few pictures by following links
_BODY_HEADERS = "content-encoding", "transfer-encoding", "content-length"


_reader_lock = threading.Lock()


class Archive(NamedTuple):
    """`fault` says why the file could not be read to its end."""

    size: int
    fault: InputError | None


class _PackedWhole(Exception):
    """The records of a volume were packed together, not one by one."""


class Catalogue:
    """A temporary database. A pickled copy reads the same one, as worker processes do."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="imgfilter-"))
        self.archives: dict[str, Archive] = {}
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        with self._connect() as database:
            database.executescript(_SCHEMA)

    def __getstate__(self) -> dict[str, Path]:
        return {"_folder": self._folder}

    def add(self, name: str, place: str, *, copy: bool = False) -> None:
        """Read through the archive, unless that has been done.

        With `copy`, a remote one is fetched to this machine in one pass, so that no page costs a request of its own.
        """
        if name in self.archives:
            return
        size, fault = 0, None
        with self._connect() as database, database:
            try:
                with reading(name):
                    size, fault = self._add_volumes(
                        database, name, self._copy(place) if copy and is_remote(place) else place
                    )
            except InputError as error:
                fault = error
        self.archives[name] = Archive(size, fault)

    def index_of(self, name: str) -> bytes:
        """What `add_indexed` needs in order not to read the archive. It is empty if records lie in a temporary copy."""
        size, fault = self.archives[name]
        volumes = self._ask("SELECT id, place, start, end FROM volumes WHERE archive = ?", name)
        if any(place.startswith(str(self._folder)) for _, place, *_ in volumes):
            return b""
        listed = [(start, end, self.select("volume = ?", number)) for number, _, start, end in volumes]
        return zlib.compress(json.dumps([size, fault and (fault.cause, fault.detail), listed]).encode())

    def add_indexed(self, name: str, place: str, index: bytes) -> None:
        if not index:
            self.add(name, place)
            return
        size, fault, volumes = json.loads(zlib.decompress(index))
        with self._connect() as database, database:
            for start, end, entries in volumes:
                number = database.execute(_ADD_VOLUME, (name, place, start, end)).lastrowid
                database.executemany(_ADD_RECORD, ([number, *entry[1:]] for entry in entries))
        self.archives[name] = Archive(size, fault and InputError(name, Cause(fault[0]), fault[1]))

    def is_self_contained(self, *, has_pictures: bool) -> bool:
        """Whether it looks like a crawl of HTML alone, which neither needs another archive nor has files for one."""
        if any(not self.original(revisit) for revisit in self.select("kind = 'revisit' AND status = 200")):
            return False
        (answers, files), *_ = self._ask("SELECT count(*), total(is_page_file) FROM records WHERE kind != 'request'")
        return not has_pictures or bool(files <= _MOST_STRAY_FILES * answers)

    def select(self, condition: str, *values: object) -> list[Entry]:
        return list(map(Entry._make, self._ask(f"SELECT * FROM records WHERE {condition}", *values)))

    def possible_pages(self, name: str) -> Iterator[Entry]:
        for (volume,) in self._ask("SELECT id FROM volumes WHERE archive = ? ORDER BY id", name):
            question, last = (
                "SELECT rowid, * FROM records WHERE volume = ? AND rowid > ? "
                "AND is_page IS NOT 0 ORDER BY rowid LIMIT 500",
                0,
            )
            while rows := self._ask(question, volume, last):
                yield from (Entry._make(row[1:]) for row in rows)
                last = rows[-1][0]

    def answer(self, key: str, page: Entry) -> Entry | None:
        """Of the captures of a `request_key`, a good one that was made close to the page."""
        url, mark, request = key.partition("#")
        try:
            address = address_of(url)
        except ValueError:
            return None
        captures = self.select(
            "address = ? AND kind NOT IN ('request', 'continuation') AND status >= 200 AND status NOT IN (206, 304) "
            "ORDER BY status >= 400, status >= 300, volume != ?, "
            "abs(julianday(date) - julianday(?)), abs(volume - ?), abs(member - ?) LIMIT 1000",
            *(address, page.volume, page.date, page.volume, page.member),
        )
        if exact := next((each for each in captures if each.request == mark + request), None):
            return exact
        # A body often holds the time or a random number. With only one on record, there is no other to mistake it for.
        alike = [each for each in captures if request and each.request.startswith(f"#{request.partition(':')[0]}:")]
        return alike[0] if len({each.request for each in alike}) == 1 else None

    def original(self, revisit: Entry) -> Entry | None:
        """By its ID, its digest, or else its address, as long as the digest does not say that it is another."""
        ways = ("id", revisit.refers), ("digest", revisit.digest), ("address", revisit.refers)
        for column, value in ways:
            for found in self.select(
                f"{column} = ? AND kind IN ('response', 'resource') AND status = 200 LIMIT 50", value
            ):
                if column != "address" or not _are_different(found.digest, revisit.digest):
                    return found
        return None

    def read(self, entry: Entry) -> Resource:
        """Raises InputError."""
        message, is_truncated = self._message(entry)
        if entry.kind == "revisit" and entry.status == 200:
            if not (original := self.original(entry)):
                raise InputError(
                    entry.url, Cause.MISSING_ORIGINAL, "it is a revisit; also name the archive that it refers to"
                )
            stored, is_truncated = self._message(original)
            message = stored._replace(headers=_revisited(stored.headers, message.headers))
        return decoded(entry.url, message, is_truncated=is_truncated)

    def _copy(self, place: str) -> str:
        with open_file(as_path(place)) as remote, tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as copy:
            shutil.copyfileobj(remote, copy, 1 << 20)
        return copy.name

    def _add_volumes(self, database: sqlite3.Connection, name: str, place: str) -> Archive:
        try:
            volumes, fault = volumes_of(place, self._folder), None
        except Damage as damage:
            return Archive(0, InputError(name, Cause.DAMAGED_ARCHIVE, str(damage)))
        for volume in volumes:
            try:
                self._add_volume(database, name, volume)
            except Damage as damage:  # the other WARC files of a WACZ file may be whole
                fault = InputError(name, Cause.DAMAGED_ARCHIVE, str(damage))
        return Archive(sum(volume.end - volume.start for volume in volumes), fault)

    def _add_volume(self, database: sqlite3.Connection, name: str, volume: Volume) -> None:
        number = database.execute(_ADD_VOLUME, (name, *volume)).lastrowid or 0
        count = 0
        try:
            with volume.open() as stream:
                for count, entry in enumerate(scan(stream, number), 1):  # noqa: B007
                    if entry.inside > _FARTHEST_INSIDE:
                        raise _PackedWhole
                    database.execute(_ADD_RECORD, entry)
        except Damage as damage:
            raise Damage(f"{damage}, after {count:,} whole responses" if count else str(damage)) from damage
        except _PackedWhole:
            database.execute("DELETE FROM records WHERE volume = ?", (number,))
            copy, damage_at_end = volume.unpacked(self._folder)
            self._add_volume(database, name, copy)
            if damage_at_end:
                raise damage_at_end from None
        finally:
            database.execute(_PAIR_REQUESTS, (number,))

    def _message(self, entry: Entry) -> tuple[Message, bool]:
        """A record's message, joined from its segments if it has several, and whether it was cut short."""
        headers, block = self._block(entry, MAX_BLOCK_BYTES)
        is_cut = "warc-truncated" in headers
        if "warc-segment-number" in headers:
            segments = self.select("kind = 'continuation' AND refers = ? ORDER BY status", entry.id)
            last = headers
            for segment in takewhile(lambda each: each[0] == each[1].status, enumerate(segments, 2)):
                last, data = self._block(segment[1], MAX_BLOCK_BYTES - len(block))
                block += data
            is_cut |= "warc-truncated" in last or last.get("warc-segment-total-length") != str(len(block))
        return message_in(entry.kind, headers, block), is_cut

    def _block(self, entry: Entry, most: int) -> tuple[dict[str, str], bytes]:
        volume = Volume(*self._ask("SELECT place, start, end FROM volumes WHERE id = ?", entry.volume)[0])
        try:
            with volume.open(Position(entry.member, entry.inside)) as stream:
                record = next(records_in(stream))
                return record.headers, record.read(most)
        except (Damage, StopIteration, OSError) as error:
            raise InputError(entry.url, Cause.DAMAGED_ARCHIVE, "it has changed, or can no longer be read") from error

    def _ask(self, question: str, *values: object) -> list[Any]:
        with _reader_lock:
            return _reader(self._folder, os.getpid()).execute(question, values).fetchall()

    def _connect(self) -> closing[sqlite3.Connection]:
        database = sqlite3.connect(self._folder / "catalogue", timeout=60, check_same_thread=False)
        database.execute("PRAGMA synchronous = OFF")
        return closing(database)


@lru_cache(2)
def _reader(folder: Path, process: int) -> sqlite3.Connection:
    """Connecting costs ten times what a question does. A forked process must not use its parent's connection."""
    return sqlite3.connect(folder / "catalogue", timeout=60, check_same_thread=False)


def _are_different(one: str | None, other: str | None) -> bool:
    """Digests by different algorithms say nothing."""
    return bool(one and other and one != other and one.partition(":")[0] == other.partition(":")[0])


def _revisited(stored: dict[str, str], later: dict[str, str]) -> dict[str, str]:
    """The later visit's headers, but for those that describe the stored body. An opt-out of either visit holds."""
    headers = stored | {name: value for name, value in later.items() if value and name not in _BODY_HEADERS}
    return headers | {
        name: f"{stored[name]}\n{later[name]}" for name in opt_outs.HEADERS if name in stored and name in later
    }
