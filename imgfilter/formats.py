"""What kind of file some bytes are. Names and stated types are often wrong, so the content decides."""

import re

from imgfilter.causes import Cause
from imgfilter.errors import InputError

HTML_SUFFIXES = frozenset({".html", ".htm", ".xhtml", ".shtml"})
MHTML_SUFFIXES = frozenset({".mhtml", ".mht"})
WARC_SUFFIXES = (".warc", ".warc.gz", ".warc.zst", ".wacz")
HEAD_BYTES = 4096
"""This much of a file's start tells its kind."""

_MARKUP = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")
_PROLOGUE = rb"(?:\xef\xbb\xbf)?\s*+(?:<\?[^>]*+>\s*+|<!--(?s:.*?)-->\s*+|<!DOCTYPE[^>\[]*+(?:\[[^\]]*+\])?>\s*+)*+"
_SITEMAP = re.compile(_PROLOGUE + rb"<(?:\w+:)?(?:urlset|sitemapindex)\b")
_IMAGES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF(?s:.{4})WEBP",
    "image/avif": rb"(?s:.{4})ftypavi[fs]",
    "image/heic": rb"(?s:.{4})ftyp(?:hei[cx]|mif1)",
    "image/bmp": rb"BM(?s:.{4})\0\0\0\0",
    "image/tiff": rb"II[*+]\0|MM\0[*+]",
    "image/x-icon": rb"\0\0\x01\0",
    "image/svg+xml": _PROLOGUE + rb"<svg\b",
}
_IMAGE = re.compile(b"|".join(b"(%b)" % signature for signature in _IMAGES.values()))
_LEAST_CONFIDENCE = 0.3  # puremagic gives a tenth for each byte of a signature, and two bytes match by chance


def is_markup(data: bytes) -> bool:
    return _MARKUP.match(data) is not None


def is_sitemap(data: bytes) -> bool:
    head = data[:HEAD_BYTES]
    return _SITEMAP.match(head[2:].replace(b"\0", b"") if head[:2] in (b"\xff\xfe", b"\xfe\xff") else head) is not None


def is_pdf(data: bytes) -> bool:
    return re.match(rb"(?:\xef\xbb\xbf)?\s*%PDF-", data) is not None


def is_text(data: bytes) -> bool:
    return b"\0" not in data[:HEAD_BYTES] or data.startswith((b"\xff\xfe", b"\xfe\xff"))


def image_type(data: bytes) -> str | None:
    """
    >>> image_type(b"GIF89a"), image_type(b"<?xml version='1.0'?><svg/>"), image_type(b"<html>")
    ('image/gif', 'image/svg+xml', None)
    """
    found = _IMAGE.match(data, 0, HEAD_BYTES)
    return list(_IMAGES)[found.lastindex - 1] if found and found.lastindex else None


def unsupported(name: str, data: bytes) -> InputError | None:
    """The error for a file in a well-known format that we do not read."""
    import puremagic

    try:
        best = puremagic.magic_string(data, name)[0]
    except (puremagic.PureError, ValueError, IndexError):
        return None
    if best.confidence < _LEAST_CONFIDENCE:
        return None
    detail = (
        f"it is {best.name} ({best.extension}); imgfilter reads HTML, MHTML, WARC, WACZ, PDF, screenshots and lists"
    )
    return InputError(name, Cause.UNSUPPORTED_FORMAT, detail)
