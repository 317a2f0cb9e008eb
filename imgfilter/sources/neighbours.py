"""The files beside a local page. It gets only what pages are made of, so that it cannot show a neighbour's text."""

import mimetypes
import os
import re
from pathlib import Path, PurePath
from urllib.parse import urlsplit
from urllib.request import url2pathname

from imgfilter.formats import HEAD_BYTES, HTML_SUFFIXES, image_type, is_markup
from imgfilter.model import MAX_RESOURCE_BYTES, Resource

SAVED_FOLDER = re.compile(r"(.+)[_.-](files|Dateien|fichiers|archivos|arquivos|ficheiros|bestanden|file|pliki)")
"""What browsers call a saved page's folder, in the languages that rename it."""

# Browsers save a script as app.js.download, or so in their language, and wget keeps a URL's query in the name.
_SCRIPT = re.compile(r"\.m?js(?:\.(?!json|map|bak|orig)[^./]+|[?@].*)?$", re.IGNORECASE)
_STYLE_SHEET = re.compile(r"\.css(?:[?@].*)?$", re.IGNORECASE)
_FONT = re.compile(rb"wOF[F2]|OTTO|ttcf|\0\x01\0\0\0")
_SERVER_SCRIPTS = frozenset({".php", ".asp", ".aspx", ".axd", ".ashx", ".jsp", ".cgi"})


def neighbour_at(folder: Path, url: str) -> Path | None:
    """The path of a file: URL, if it really lies in `folder`, and neither it nor a folder above it is hidden."""
    try:
        if (parts := urlsplit(url)).scheme != "file":
            return None
        path = Path(url2pathname(parts.path))
        for each in path, Path(os.path.realpath(path)):
            if any(step.startswith(".") for step in each.relative_to(folder).parts):
                return None
    except ValueError:
        return None
    return path


def read_neighbour(folder: Path, url: str) -> Resource | None:
    try:
        if not ((path := neighbour_at(folder, url)) and path.is_file()) or path.stat().st_size > MAX_RESOURCE_BYTES:
            return None
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            # By the real name, or a link called a.html would show any file.
            content_type = type_of_neighbour(path.resolve().relative_to(folder), head)
            return None if content_type is None else Resource(head + file.read(), content_type)
    except (OSError, ValueError):
        return None


def type_of_neighbour(path: PurePath, head: bytes) -> str | None:
    """None for a file that is no part of a page, and "" for one that may be a style sheet or a script."""
    suffix, guessed = path.suffix.lower(), mimetypes.guess_type(path.name)[0] or ""
    if kind := image_type(head):
        return kind
    if _FONT.match(head):
        return "font/any"
    if suffix in HTML_SUFFIXES:
        return "text/html"
    if _STYLE_SHEET.search(path.name):
        return "text/css"
    if _SCRIPT.search(path.name):
        return "text/javascript"
    if (guessed.startswith(("video/", "audio/")) and b"\0" in head) or (suffix == ".svg" and is_markup(head)):
        return guessed
    # A browser names the files that it saves after their URLs, which need not end in a type.
    if any(map(SAVED_FOLDER.fullmatch, path.parts[:-1])) and (not guessed or suffix in _SERVER_SCRIPTS):
        return "text/html" if is_markup(head) else ""
    return None
