"""One pass through a WARC file, which notes each record that can answer a request."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

from imgfilter.errors import InputError
from imgfilter.formats import HEAD_BYTES, is_markup
from imgfilter.model import request_key
from imgfilter.net.addresses import host_of
from imgfilter.sources.warc.records import MAX_HEAD_BYTES, Message, WarcRecord, decoded, message_in, records_in
from imgfilter.sources.warc.stream import Stream

_FIRST_BYTES = 8 * HEAD_BYTES  # nearly always the headers and the start of the body
_MAX_REQUEST_BYTES = 4 << 20
_ANSWERS = "response", "revisit", "resource", "continuation"
_PAGE_FILE = re.compile(r"image/|font/|text/css|\w+/(?:x-)?javascript", re.IGNORECASE)
_VAGUE_TYPES = "", "application/xml", "text/xml", "unknown/unknown", "application/unknown", "*/*"


class Entry(NamedTuple):
    """A record in the catalogue. `member` and `inside` are its `Position` in its volume."""

    volume: int
    member: int
    inside: int
    kind: str
    id: str
    url: str
    address: str
    """What a crawler's and a browser's spellings of the URL have in common."""
    date: str | None
    status: int
    """For a continuation, the number of its segment."""
    is_page: bool | None
    """None for a revisit that does not say what it is."""
    is_page_file: bool
    """Whether it is a picture, a style sheet, a script or a font."""
    digest: str | None
    refers: str | None
    """For a revisit, the ID or else the address of its original; for a continuation, the ID of its first segment."""
    concurrent: str | None
    """The ID of the request that a response belongs to, or the other way round."""
    request: str
    """For any request but a GET, and for its response, the method and a hash of the body, as `request_key` has them."""


def address_of(url: str) -> str:
    """Raises ValueError.

    >>> address_of("HTTP://Site.test:80/%7Ea b?y=%C4%E3&x=1#top") == address_of("https://site.test/~a%20b?x=1&y=%c4%e3")
    True
    """
    parts = urlsplit(url)
    port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    path, *query = (
        unquote_to_bytes(part).decode("latin-1") for part in (parts.path or "/", *sorted(parts.query.split("&")))
    )
    return f"{host_of(url)}{port}{path}?{'&'.join(query)}"


def scan(stream: Stream, volume: int) -> Iterator[Entry]:
    """The whole records. Raises Damage after the last one if more should follow."""
    for record in records_in(stream):
        if record.kind in (*_ANSWERS, "request") and record.url.lower().startswith(("http:", "https:")):
            block = record.read(_MAX_REQUEST_BYTES if record.kind == "request" else _FIRST_BYTES)
            if b"\n\r\n" not in block and b"\n\n" not in block:
                block += record.read(MAX_HEAD_BYTES)
            record.finish()
            with suppress(ValueError):  # a URL that no browser could ask for
                if entry := entry_of(record, block, volume):
                    yield entry


def entry_of(record: WarcRecord, block: bytes, volume: int) -> Entry | None:
    """`block` is at least the start of the record's. A GET request needs no entry, since it is the default."""
    kind, header = record.kind, record.headers.get
    if kind == "request" and block[:4].upper() in (b"GET ", b""):
        return None
    message, refers, request = message_in(kind, record.headers, block), None, ""
    if kind == "request":
        with suppress(InputError):
            message = message._replace(body=decoded(record.url, message._replace(headers=_transfer(message))).body)
        request = request_key(message.first_line.partition(" ")[0].upper(), "", message.body)
    elif kind == "revisit":
        refers = header("warc-refers-to") or address_of(record.reference("warc-refers-to-target-uri") or record.url)
    elif kind == "continuation":
        refers = header("warc-segment-origin-id")
    status = 200 if kind == "revisit" and message.status == 304 else message.status
    if kind == "continuation":
        status = int(header("warc-segment-number", "0"))
    is_page = _is_page(kind, record.url, message) if status == 200 and kind in _ANSWERS[:-1] else False
    identity = header("warc-record-id") or f"{volume}:{record.position.member}:{record.position.inside}"
    return Entry(
        *(volume, *record.position, kind, identity, record.url, address_of(record.url), header("warc-date")),
        *(
            status,
            is_page,
            bool(_PAGE_FILE.match(message.content_type)),
            header("warc-payload-digest"),
            refers,
            header("warc-concurrent-to"),
            request,
        ),
    )


def _transfer(message: Message) -> dict[str, str]:
    return {"transfer-encoding": message.headers.get("transfer-encoding", "")}


def _is_page(kind: str, url: str, message: Message) -> bool | None:
    stated = message.content_type.partition(";")[0].strip().lower()
    if stated not in _VAGUE_TYPES:
        return stated.startswith(("text/html", "application/xhtml"))
    if kind == "revisit":
        return None
    try:
        start = decoded(url, message).body[:HEAD_BYTES].lower()
    except InputError:
        return False
    return is_markup(start) and (b"<html" in start or not (stated or b"<svg" in start or b"<?xml" in start))
