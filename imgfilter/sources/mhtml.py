"""MHTML archives, as RFC 2557 describes them."""

import binascii
import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from email.parser import HeaderParser
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.model import Page, Resource

_HEAD_BYTES = 16_384
_MAX_DEPTH, _MAX_PARTS = 8, 100_000
_FIRST_HEADER = re.compile(rb"(\xef\xbb\xbf)?\s*[A-Za-z-]+:")
_MULTIPART = re.compile(
    rb"(?:^|[\r\n])(?:content-type:\s*multipart/related|x-document-type:|x-mimeole: produced by microsoft mimeole)",
    re.IGNORECASE,
)
_MIME = re.compile(rb"(?:\A|[\r\n])mime-version:", re.IGNORECASE)
_LOCATED = re.compile(rb"[\r\n]content-location:", re.IGNORECASE)
_HEAD_END = re.compile(rb"\r?\n\r?\n|\A\r?\n")
# The base of an archive that states none is "thismessage:/", but Python joins URLs only to schemes that it knows.
_NO_BASE = "file:///thismessage/"


class _Part(NamedTuple):
    """`base` is what relative addresses in its headers are relative to."""

    headers: Message
    body: bytes
    base: str

    @property
    def location(self) -> str | None:
        stated = _address_in(self.headers, "Content-Location")
        return _joined(self.base, stated) if stated else None

    @property
    def content_id(self) -> str:
        return "cid:" + str(self.headers.get("Content-ID", "")).strip().strip("<>")

    @property
    def is_html(self) -> bool:
        return self.headers.get_content_type() in ("text/html", "application/xhtml+xml")

    def resource(self) -> Resource:
        coding, body = str(self.headers.get("Content-Transfer-Encoding", "")).strip().lower(), self.body
        if coding == "quoted-printable":
            body = binascii.a2b_qp(body)
        elif coding == "base64":
            body = binascii.a2b_base64(body + b"==")
        return Resource(body, " ".join(str(self.headers.get("Content-Type", "")).split()))


class _Archive:
    """The parts after the page's own are looked at only if one of them is asked for."""

    def __init__(self, name: str, data: bytes) -> None:
        self._name, self.whole = name, _part(data, _NO_BASE)

    def root(self, part: _Part, depth: int = 0) -> _Part | None:
        """The page: the part that `start` names or else the first, and of alternatives the one in HTML."""
        if part.headers.get_content_maintype() != "multipart" or depth > _MAX_DEPTH:
            return part if part.is_html else None
        children = _children(part)
        if start := part.headers.get_param("start"):
            children = iter(sorted(children, key=lambda child: child.content_id != "cid:" + str(start).strip("<>")))
        return next(filter(None, (self.root(child, depth + 1) for child in children)), None)

    def lookup(self, url: str) -> Resource | None:
        with suppress(binascii.Error):
            return part.resource() if (part := self._parts.get(_comparable(url))) else None
        return None

    @cached_property
    def _parts(self) -> dict[str, _Part]:
        found: dict[str, _Part] = {}
        parts = [(self.whole, 0)]
        for part, depth in parts:
            if part.headers.get_content_maintype() != "multipart":
                for address in filter(None, (part.location, part.content_id)):
                    found.setdefault(_comparable(address), part)
            elif depth <= _MAX_DEPTH and len(parts) < _MAX_PARTS:
                parts += ((child, depth + 1) for child in _children(part))
        return found


def is_mhtml(data: bytes) -> bool:
    """A page with no files may be saved as one part, which only its location tells from a mail."""
    head = data[:_HEAD_BYTES]
    return bool(
        _FIRST_HEADER.match(head) and (_MULTIPART.search(head) or (_MIME.search(head) and _LOCATED.search(head)))
    )


def open_mhtml(name: str, data: bytes) -> Page:
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    # Chromium shows a blank page unless lines end in CRLF. Where they already do, parts may be binary.
    if not re.match(rb"[^\r\n]*\r\n", data):
        data = b"\r\n".join(data.splitlines()) + b"\r\n"
    archive = _Archive(name, data)
    headers = archive.whole.headers
    if headers.get_content_maintype() == "multipart" and data.rfind(_delimiter(headers) + b"--") < 0:
        raise InputError(name, Cause.DAMAGED_ARCHIVE, "its end is missing; save the page again")
    if not (root := archive.root(archive.whole)):
        raise InputError(name, Cause.DAMAGED_ARCHIVE, "it holds no HTML")
    try:
        document = root.resource()
    except binascii.Error as error:
        raise InputError(name, Cause.DAMAGED_ARCHIVE, "its page is not valid base 64") from error
    snapshot_of = _address_in(headers, "Snapshot-Content-Location")
    url = snapshot_of or root.location or root.base
    is_snapshot = bool(snapshot_of)
    return Page(
        name=name, url=url, document=document, lookup=archive.lookup, mhtml=data, is_snapshot=is_snapshot, online=False
    )


def _part(data: bytes, base: str) -> _Part:
    end = _HEAD_END.search(data, 0, _HEAD_BYTES)
    head, body = (data[: end.start()], data[end.end() :]) if end else (b"", b"")
    headers = HeaderParser().parsestr(head.decode(errors="replace"))
    return _Part(headers, body, _joined(base, _address_in(headers, "Content-Base")))


def _delimiter(headers: Message) -> bytes:
    return b"\n--" + (headers.get_boundary() or "").encode(errors="replace")


def _children(part: _Part) -> Iterator[_Part]:
    body, base = b"\n" + part.body, part.location or part.base
    previous = None
    for line in re.finditer(re.escape(_delimiter(part.headers)) + rb"(--)?[ \t]*(?:\r?\n|\Z)", body):
        if previous:
            yield _part(body[previous.end() : line.start()].removesuffix(b"\r"), base)
        if line[1]:
            return
        previous = line


def _address_in(headers: Message, name: str) -> str:
    """A long address is folded over lines, and one that is not ASCII may be written as RFC 2047 says."""
    stated = str(headers.get(name, ""))
    if "=?" in stated:
        with suppress(MessageError, LookupError, ValueError):
            stated = str(make_header(decode_header(stated)))
    return re.sub(r"\s*\n\s*", "", stated).strip().strip('"')


def _joined(base: str, address: str) -> str:
    try:
        return urljoin(base, address)
    except ValueError:
        return address


def _comparable(url: str) -> str:
    """Browsers escape what archives leave as it is, and Windows writes its paths with backslashes."""
    return unquote(url.partition("#")[0]).replace("\\", "/").replace("thismessage:/", _NO_BASE)
