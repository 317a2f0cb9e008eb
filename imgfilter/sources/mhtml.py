"""MHTML archives. The browser reads them itself, so they are only taken apart when no browser runs."""

import codecs
import email
import re

from imgfilter.errors import InputError
from imgfilter.model import Page, Resource

_HEAD_BYTES = 16_384
_FIRST_HEADER = re.compile(rb"(\xef\xbb\xbf)?\s*[A-Za-z-]+:")
_MULTIPART = re.compile(rb"(?:^|[\r\n])content-type:\s*multipart/related", re.IGNORECASE)
_HTML_PART = re.compile(rb"\ncontent-type:\s*(text/html|application/xhtml)", re.IGNORECASE)


def is_mhtml(data: bytes) -> bool:
    return bool(_FIRST_HEADER.match(data) and _MULTIPART.search(data, 0, _HEAD_BYTES))


def open_mhtml(name: str, data: bytes) -> Page:
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    # Chromium shows a blank page unless lines end in CRLF. Where they already do, parts may be binary.
    if not re.match(rb"[^\r\n]*\r\n", data):
        data = b"\r\n".join(data.splitlines()) + b"\r\n"
    head = email.message_from_bytes(data[:_HEAD_BYTES])
    boundary = head.get_boundary()
    if not boundary or f"--{boundary}--".encode(errors="replace") not in data[-_HEAD_BYTES:]:
        raise InputError(name, "damaged archive", "its end is missing; save the page again")
    if not _HTML_PART.search(data):
        raise InputError(name, "damaged archive", "it holds no HTML")
    locations = (part["Content-Location"] for part in head.walk())
    url = head["Snapshot-Content-Location"] or next(filter(None, locations), None)
    return Page(name=name, url="".join(str(url).split()) if url else None, mhtml=data, online=False)


def main_document(name: str, mhtml: bytes) -> Resource:
    """The archive's own HTML."""
    for part in email.message_from_bytes(mhtml).walk():
        body = part.get_payload(decode=True)
        if "html" in part.get_content_type() and isinstance(body, bytes):
            return Resource(body, str(part["Content-Type"]))
    raise InputError(name, "damaged archive", "it holds no HTML")
