"""WARC records, as WARC 1.1 describes them, and the HTTP messages in them, as RFC 9112 does."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.formats import image_type, is_markup
from imgfilter.model import MAX_RESOURCE_BYTES, Resource
from imgfilter.net.codings import decode_body
from imgfilter.net.responses import joined_headers
from imgfilter.sources.warc.stream import Damage, Position, Stream

MAX_HEAD_BYTES = 1 << 18
MAX_BLOCK_BYTES = MAX_RESOURCE_BYTES + 4 * MAX_HEAD_BYTES

_HEAD_END = re.compile(rb"\n\r?\n")
_FOLD = re.compile(r"\r?\n[ \t]+")
_STATUS_LINE = re.compile(r"HTTP/[\d.]+ +(\d{3})\b", re.IGNORECASE)
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")
_WHOLE_RANGE = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})")


class WarcRecord:
    """A record whose block can be read until the next record is asked for."""

    def __init__(self, stream: Stream, position: Position, headers: dict[str, str]) -> None:
        self.position, self.headers, self._stream = position, headers, stream
        self.kind = headers.get("warc-type", "").lower()
        self.url = self.reference("warc-target-uri")
        if not re.fullmatch(r"[0-9]{1,18}", headers.get("content-length", "")):
            raise Damage("a record has no length")
        self._left = int(headers["content-length"])

    def reference(self, name: str) -> str:
        """A URL in a header. WARC 1.0 put angle brackets around it."""
        return self.headers.get(name, "").removeprefix("<").removesuffix(">")

    def read(self, most: int) -> bytes:
        data = self._stream.read(size := min(most, self._left))
        if len(data) < size:
            raise Damage("it is cut off")
        self._left -= size
        return data

    def finish(self) -> None:
        """Pass the rest of the record. Raises Damage if it is not whole."""
        if not self._stream.skip(self._left):
            raise Damage("it is cut off")
        self._left = 0
        self._stream.end_record()


class Message(NamedTuple):
    """An HTTP message. `body` is as it was sent, and may be only its start."""

    first_line: str
    headers: dict[str, str]
    body: bytes

    @property
    def status(self) -> int:
        """0 if it is no response. A partial answer that holds the whole file counts as a whole one."""
        status = int(found[1]) if (found := _STATUS_LINE.match(self.first_line)) else 0
        stated = _WHOLE_RANGE.fullmatch(self.headers.get("content-range", "")) if status == 206 else None
        return 200 if status == 203 or (stated and int(stated[1]) + 1 == int(stated[2])) else status

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").rpartition("\n")[2]


def records_in(stream: Stream) -> Iterator[WarcRecord]:
    """Raises Damage where the records stop making sense."""
    while position := stream.position():
        if not (line := stream.readline(64)).strip():
            continue
        if not line.upper().startswith(b"WARC/"):
            raise Damage("no record starts here")
        lines, room = [], MAX_HEAD_BYTES
        while (line := stream.readline(room)).strip():
            lines.append(line)
            room -= len(line)
        if not line.endswith(b"\n"):
            raise Damage("it is cut off")
        yield (record := WarcRecord(stream, position, _fields(b"".join(lines).decode(errors="replace"))))
        record.finish()


def message_in(kind: str, headers: Mapping[str, str], block: bytes) -> Message:
    """The message in a record's block. A `resource` record has no HTTP headers, and nor has an answer in HTTP/0.9."""
    if kind == "resource" or (kind != "request" and not block[:64].lstrip().upper().startswith(b"HTTP/")):
        stated = headers.get("content-type", "")
        return Message("HTTP/1.1 200", {} if stated.startswith("application/http") else {"content-type": stated}, block)
    while True:
        end = _HEAD_END.search(block := block.lstrip(), 0, MAX_HEAD_BYTES)
        head, block = (block[: end.start()], block[end.end() :]) if end else (block[:MAX_HEAD_BYTES], b"")
        first_line, _, rest = _header_text(head).partition("\n")
        message = Message(first_line.strip(), _fields(rest), block)
        if not 100 <= message.status < 200:  # such as "103 Early Hints", before the real answer
            return message


def decoded(name: str, message: Message, *, is_truncated: bool = False) -> Resource:
    """The message with its transfer and content codings undone. Raises InputError."""
    body, headers = message.body, message.headers
    transfer = re.findall(r"[\w-]+", headers.get("transfer-encoding", "").lower())
    if "chunked" in transfer:
        body, is_whole = _unchunked(body)
        is_truncated |= not is_whole
    codings = ",".join([headers.get("content-encoding", ""), *(each for each in transfer if each != "chunked")])
    # Some crawlers store a body unpacked, under the headers that it came with.
    is_unpacked = (is_markup(body) and body[:256].isascii() and b"\0" not in body[:256]) or image_type(body)
    if is_unpacked and re.fullmatch(r"(?:gzip|deflate|br|zstd)?", codings.strip().lower()):
        has_length, codings = not codings.strip(), ""
    else:
        has_length = True
    if has_length and not transfer and re.fullmatch(r"[0-9]{1,18}", length := headers.get("content-length", "")):
        is_truncated |= len(body) < int(length)
    found = decode_body(name, body, codings, MAX_RESOURCE_BYTES)
    if found.is_over:
        raise InputError(name, Cause.TOO_LARGE, f"the limit is {MAX_RESOURCE_BYTES >> 20} MB")
    if found.is_cut and not found.data:
        raise InputError(name, Cause.DAMAGED_BODY, "too little of it is left to unpack")
    return Resource(found.data, message.content_type, headers, message.status, is_truncated or found.is_cut)


def _header_text(head: bytes) -> str:
    """Browsers read the bytes of a Location as UTF-8 where they can."""
    try:
        return head.decode()
    except UnicodeDecodeError:
        return head.decode("latin-1")


def _fields(text: str) -> dict[str, str]:
    lines = (line.partition(":") for line in _FOLD.sub(" ", text).split("\n"))
    return joined_headers((name.strip(), value.strip()) for name, colon, value in lines if colon)


def _unchunked(body: bytes) -> tuple[bytes, bool]:
    """The chunks joined, and whether the last one came. Some crawlers join them, and keep the header."""
    parts, at = list[bytes](), 0
    while chunk := _CHUNK_SIZE.match(body, at):
        if not (size := int(chunk[1], 16)):
            return b"".join(parts), True
        parts.append(body[chunk.end() : (at := min(chunk.end() + size, len(body)))])
    return (b"".join(parts), False) if parts else (body, True)
