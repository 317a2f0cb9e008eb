"""WARC archives. One pass notes where each record lies, and a page's files are read from there when it asks."""

from __future__ import annotations

import gzip
import shutil
import sqlite3
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from w3lib.url import canonicalize_url
from warcio.archiveiterator import WARCIterator
from warcio.bufferedreaders import BufferedReader, ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed

from imgfilter.errors import InputError
from imgfilter.model import MAX_RESOURCE_BYTES, Page, Resource
from imgfilter.sources.kinds import FailedSource, FileSource, Source, is_markup, unreadable

_MAX_REDIRECTS = 20
_PAGES_AT_ONCE = 500
_BLOCK_BYTES = 1 << 18
_KEPT_HEADERS = ("x-robots-tag", "access-control-allow-origin")
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE records (file, offset, url, id, date, status, location, is_revisit, digest, refers, address, is_page);
    CREATE INDEX by_address ON records (address, file);
    CREATE INDEX by_digest ON records (digest);
    CREATE INDEX by_id ON records (id);
    CREATE INDEX by_file ON records (file, offset);
"""


class _Entry(NamedTuple):
    """`refers` is the record, or else the address, whose body a revisit stands for."""

    file: str
    offset: int
    url: str
    id: str
    date: str | None
    status: int
    location: str | None
    is_revisit: bool
    digest: str | None
    refers: str | None
    address: str
    is_page: bool


@dataclass(frozen=True)
class WarcSource(Source):
    """An HTML page in the WARC file `archive`, which is `size` bytes long. Its `name` is its URL."""

    archive: str
    size: int
    entry: _Entry = field(repr=False)
    catalogue: Catalogue = field(repr=False)

    @property
    def key(self) -> str:
        return f"{self.name} {self.entry.id}"

    @property
    def warc(self) -> dict[str, Any]:
        return {"file": self.archive, "record_id": self.entry.id, "date": self.entry.date}

    def mark(self, known: str = "") -> str:
        return f"{self.size}-{self.entry.digest}"  # a longer archive may hold files that the page lacked

    def open(self) -> Page:
        document = self.catalogue.read(self.entry)
        return Page(
            name=self.name, url=self.entry.url, document=document, lookup=self._lookup, online=False, fetched=True
        )

    def _lookup(self, url: str) -> Resource | None:
        with suppress(InputError, ValueError):
            for redirects in range(_MAX_REDIRECTS):
                if not (entry := self.catalogue.nearest(url, self.entry)):
                    break
                if entry.location:
                    url = urljoin(entry.url, entry.location)
                    continue
                found = self.catalogue.read(entry)
                # What a style sheet or a frame names is relative to where it ended up, so the browser must know.
                has_links = found.content_type.startswith(("text/css", "text/html"))
                return Resource(b"", headers={"location": url}) if redirects and has_links else found
        return None


class Catalogue:
    """Where the records of a job's archives lie. It is a temporary file, which other processes may read."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="imgfilter-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        with self._connect() as database:
            database.executescript(_SCHEMA)

    def add(self, archive: FileSource) -> Archive:
        """Read through the archive. Raises InputError if it cannot be read at all."""
        try:
            path, fault = self._seekable(archive.path)
            with self._connect() as database, database:
                database.execute("DELETE FROM records WHERE file = ?", (path.as_uri(),))
                try:
                    database.executemany(f"INSERT INTO records VALUES (?{', ?' * 11})", _scan(path))
                except _Damage as damage:
                    fault = str(damage)
            return Archive(self, archive, path.as_uri(), archive.path.stat().st_size, fault)
        except (OSError, ValueError) as error:
            raise unreadable(archive.name, error) from error

    def select(self, condition: str, *values: object) -> list[_Entry]:
        with self._connect() as database:
            return [_Entry(*row) for row in database.execute(f"SELECT * FROM records WHERE {condition}", values)]

    def nearest(self, url: str, page: _Entry) -> _Entry | None:
        """Of the URL's captures in the page's archive, the one that was made closest to it."""
        condition = "address = ? AND file = ? ORDER BY location IS NOT NULL, abs(offset - ?) LIMIT 1"
        return next(iter(self.select(condition, _address(url), page.file, page.offset)), None)

    def original(self, revisit: _Entry) -> _Entry | None:
        for column, value in ("id", revisit.refers), ("digest", revisit.digest), ("address", revisit.refers):
            if found := self.select(f"{column} = ? AND NOT is_revisit AND status = 200 LIMIT 1", value):
                return found[0]
        return None

    def read(self, entry: _Entry) -> Resource:
        if not (stored := self.original(entry) if entry.is_revisit else entry):
            raise InputError(entry.url, "missing original", "it is a revisit; also name the archive that it refers to")
        try:
            with Path(url2pathname(urlsplit(stored.file).path)).open("rb") as file:
                file.seek(stored.offset)
                return _resource(entry.url, next(WARCIterator(file)))
        except InputError:
            raise
        except Exception as error:  # warcio passes on whatever its decoders raise
            raise InputError(entry.url, "damaged archive", str(error)) from error

    def _connect(self) -> closing[sqlite3.Connection]:
        database = sqlite3.connect(self._folder / "catalogue", timeout=60)
        database.execute("PRAGMA synchronous = OFF")
        return closing(database)

    def _seekable(self, path: Path) -> tuple[Path, str | None]:
        """The archive or, if it was gzipped as a whole, an unpacked copy and what was wrong with its end."""
        with path.open("rb") as file:
            try:
                records = WARCIterator(file, no_record_parse=True)
                next(records), next(records)
            except (ArchiveLoadFailed, StopIteration, AttributeError) as error:
                is_whole = "non-chunked gzip" in str(error)
            else:
                is_whole = False
        if not is_whole:
            return path, None
        with gzip.open(path) as packed, tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as copy:
            try:
                while block := packed.read1(_BLOCK_BYTES):
                    copy.write(block)
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                return Path(copy.name), str(error)
        return Path(copy.name), None


@dataclass(frozen=True)
class Archive:
    """An archive in the catalogue. `fault` says why it could not be read to its end."""

    catalogue: Catalogue
    source: FileSource
    file: str
    size: int
    fault: str | None

    def needs_others(self) -> bool:
        """Whether it revisits a record that the catalogue does not have yet."""
        original = "SELECT 1 FROM records AS other WHERE other.digest = records.digest AND NOT other.is_revisit"
        return bool(self.catalogue.select(f"file = ? AND is_revisit AND NOT EXISTS ({original}) LIMIT 1", self.file))

    def sources(self) -> Iterator[Source]:
        offset, condition = -1, f"file = ? AND offset > ? AND is_page ORDER BY offset LIMIT {_PAGES_AT_ONCE}"
        while entries := self.catalogue.select(condition, self.file, offset):
            for entry in entries:
                yield WarcSource(entry.url, self.source.name, self.size, entry, self.catalogue)
            offset = entries[-1].offset
        if self.fault:
            yield FailedSource(self.source.name, "damaged archive", self.fault)
        elif offset < 0:
            yield FailedSource(self.source.name, "nothing to extract", "the archive holds no HTML page")


class _Damage(Exception):
    pass


def _scan(path: Path) -> Iterator[_Entry]:
    """The whole records that can answer a request. Raises _Damage after the last one if more should follow."""
    end = 0
    with path.open("rb") as file:
        records = WARCIterator(file)
        with suppress(ArchiveLoadFailed, AttributeError, zlib.error):  # AttributeError: a header without its URL
            for record in records:
                if not record.rec_headers.get_header("Content-Length"):
                    break
                start = record.raw_stream.read(512)
                offset = records.get_record_offset()  # reads to the record's end
                if record.raw_stream.limit:
                    break
                end = offset + records.get_record_length()
                if entry := _entry(path, offset, record, start):
                    yield entry
        file.seek(end)
        if file.read(_BLOCK_BYTES).strip():
            raise _Damage(f"it is cut off or damaged after byte {end:,}" if end else "it starts with no whole record")


def _entry(path: Path, offset: int, record: Any, start: bytes) -> _Entry | None:
    header, http = record.rec_headers.get_header, record.http_headers
    url, is_revisit = header("WARC-Target-URI") or "", record.rec_type == "revisit"
    if record.rec_type not in ("response", "revisit", "resource") or not url.lower().startswith(("http:", "https:")):
        return None
    try:
        status, address = int(http.get_statuscode()) if http else 200, _address(url)
        refers = header("WARC-Refers-To") or _address(header("WARC-Refers-To-Target-URI") or url)
    except ValueError:
        return None
    status = 200 if status == 203 or (is_revisit and status == 304) else status
    location = http.get_header("location") if http and 300 <= status < 400 else None
    if status != 200 and not location:
        return None
    kind = _content_type(record).lower()
    is_page = status == 200 and (kind.startswith(("text/html", "application/xhtml")) or (not kind and is_markup(start)))
    identity = header("WARC-Record-ID") or f"{path.name}:{offset}"
    facts = header("WARC-Date"), status, location, is_revisit, header("WARC-Payload-Digest"), refers, address, is_page
    return _Entry(path.as_uri(), offset, url, identity, *facts)


def _resource(url: str, record: Any) -> Resource:
    headers = {name.lower(): value for name, value in record.http_headers.headers} if record.http_headers else {}
    coding = headers.get("content-encoding", "").strip().lower().removeprefix("x-")
    if coding in ("zstd", "compress"):
        raise InputError(url, "damaged archive", f"its body is packed with {coding}, which is not supported")
    reader = ChunkedDataReader if "chunked" in headers.get("transfer-encoding", "").lower() else BufferedReader
    stream = reader(record.raw_stream, decomp_type=coding if coding in reader.DECOMPRESSORS else None)
    if len(body := stream.read(MAX_RESOURCE_BYTES + 1)) > MAX_RESOURCE_BYTES:
        raise InputError(url, "too large", f"the limit is {MAX_RESOURCE_BYTES >> 20} MB")
    return Resource(body, _content_type(record), {name: headers[name] for name in _KEPT_HEADERS if name in headers})


def _content_type(record: Any) -> str:
    return str((record.http_headers or record.rec_headers).get_header("content-type") or "")


def _address(url: str) -> str:
    """What a crawler's and a browser's spellings of a URL have in common."""
    return canonicalize_url(url).partition(":")[2]
