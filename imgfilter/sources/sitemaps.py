"""Sitemaps and their indexes, as sitemaps.org describes them."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple
from xml.parsers import expat

from imgfilter.causes import Cause
from imgfilter.charset import decode_html, decode_text
from imgfilter.errors import InputError
from imgfilter.formats import is_sitemap
from imgfilter.net.codings import GZIP_MAGIC, decode_body
from imgfilter.net.login import Login
from imgfilter.options import Options
from imgfilter.sources.urls import UrlSource

MAX_BYTES = 64 << 20  # the protocol allows 50 MB

_USUAL_NAME = re.compile(r"[^?#]*(?:\.xml(?:\.gz)?|sitemap[^/?#]*\.(?:txt|gz))(?:[?#]|$)", re.IGNORECASE)
_BARE_AMPERSAND = re.compile(r"<!\[CDATA\[.*?\]\]>|&(?!#?\w+;)", re.DOTALL)


class Location(NamedTuple):
    url: str
    is_sitemap: bool


def is_named_like_one(url: str) -> bool:
    return _USUAL_NAME.match(url) is not None


def unpacked(name: str, data: bytes, limit: int = MAX_BYTES) -> bytes:
    """The file, or its content if it is gzipped. Raises InputError."""
    if not data.startswith(GZIP_MAGIC):
        return data
    body = decode_body(name, data, "gzip", limit)
    if body.is_over:
        raise InputError(name, Cause.TOO_LARGE, f"the limit is {limit >> 20} MB, unpacked")
    if body.is_cut:
        raise InputError(name, Cause.DAMAGED_BODY, "its end is missing")
    return body.data


def download(source: UrlSource, options: Options, login: Login) -> bytes:
    """With retries. The network's thread ends with the call, so that workers can still be forked."""
    from imgfilter.net.network import Network

    if options.offline:
        raise InputError(source.name, Cause.OFFLINE, "a URL cannot be opened without the network")
    with closing(Network(options, login)) as network:
        return unpacked(source.name, network.download(source.open(), limit=MAX_BYTES, retrying=True).resource.body)


def read_sitemap(name: str, data: bytes) -> Iterator[Location] | None:
    """None if it is no sitemap. A damaged one gives the URLs before the fault, and then raises InputError."""
    if is_sitemap(data):
        return _locations(name, data)
    if data.lstrip(b"\xef\xbb\xbf \r\n").startswith((b"http://", b"https://")):
        return (Location(line, False) for line in decode_text(data).split())
    return None


def _locations(name: str, data: bytes) -> Iterator[Location]:
    found: list[Location] = []
    path: list[str] = []
    text: list[str] = []

    def start(tag: str, _: object) -> None:
        path.append(tag.rpartition(":")[2])
        text.clear()

    def end(_: str) -> None:
        # An extension's <image:loc> lies deeper.
        if path[1:] in (["url", "loc"], ["sitemap", "loc"]) and (url := "".join(text).strip()):
            found.append(Location(url, path[1] == "sitemap"))
        path.pop()

    def refuse(*_: object) -> None:
        raise expat.ExpatError("it declares entities, which can grow without bound")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = text.append, refuse
    # Many generators leave the "&" of a query as it is.
    xml = _BARE_AMPERSAND.sub(lambda sign: "&amp;" if sign[0] == "&" else sign[0], decode_html(data).lstrip())
    try:
        parser.Parse(xml, True)
    except expat.ExpatError as error:
        yield from found
        raise InputError(name, Cause.BAD_LIST, str(error)) from error
    yield from found
