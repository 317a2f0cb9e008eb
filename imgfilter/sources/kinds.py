"""The kinds of source. Each is frozen and picklable, and reads nothing until it is opened."""

from __future__ import annotations

import mimetypes
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from imgfilter.errors import InputError
from imgfilter.images import IMAGE_SUFFIXES, decode_pixels
from imgfilter.model import MAX_RESOURCE_BYTES, Page, Pixels, Resource
from imgfilter.sources.marks import mark_data, mark_file
from imgfilter.sources.mhtml import is_mhtml, open_mhtml

HTML_SUFFIXES = frozenset({".html", ".htm", ".xhtml", ".shtml"})
MHTML_SUFFIXES = frozenset({".mhtml", ".mht"})
WARC_SUFFIXES = (".warc", ".warc.gz")
MAX_FILE_BYTES = 1 << 30

_MARKUP = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")


@dataclass(frozen=True)
class Source(ABC):
    """One input. `name` is its plain path or URL."""

    name: str

    @abstractmethod
    def open(self) -> Page | Pixels:
        """Give the page, or a screenshot's pixels. Raises InputError."""

    @property
    def key(self) -> str:
        """What tells it from other inputs, however it was spelled."""
        return self.name

    @property
    def warc(self) -> dict[str, Any] | None:
        """The WARC record that it comes from."""
        return None

    def mark(self, known: str = "") -> str:
        """What changes with its content; see `marks`. `known` is an earlier mark, which may save reading it."""
        return ""


@dataclass(frozen=True)
class FileSource(Source):
    """A screenshot, an MHTML archive, or an HTML file with the files in its folder."""

    path: Path

    @property
    def key(self) -> str:
        # A link to a file is an input of its own, since its name may be what a data set knows it by.
        return os.path.join(os.path.realpath(self.path.parent), self.path.name)  # noqa: PTH118

    @property
    def is_screenshot(self) -> bool:
        return self.path.suffix.lower() in IMAGE_SUFFIXES

    @property
    def is_warc(self) -> bool:
        return self.path.name.lower().endswith(WARC_SUFFIXES)

    def mark(self, known: str = "") -> str:
        return mark_file(self.path, known)

    def neighbours(self, urls: Iterable[str]) -> dict[str, Path]:
        """The files of the page's folder that these URLs name, by their path in it."""
        found, folder = {}, Path(os.path.realpath(self.path)).parent
        for url in sorted(urls):
            with suppress(ValueError):
                path = Path(url2pathname(urlsplit(url).path))
                if _may_show(folder, path):
                    found[path.relative_to(folder).as_posix()] = path
        return found

    def read(self) -> bytes:
        try:
            return read_file(self.path, self.name)
        except (OSError, ValueError) as error:
            raise unreadable(self.name, error) from error

    def open(self) -> Page | Pixels:
        if self.is_warc:
            raise InputError(self.name, "many pages", "give a WARC file to `imgfilter extract`, or to find_sources")
        return self.open_data(self.read())

    def open_data(self, data: bytes) -> Page | Pixels:
        """As `open`, for a caller that has read the file already."""
        opened = open_bytes(self.name, data, self.path.suffix.lower())
        if not isinstance(opened, Page) or opened.mhtml:
            return opened
        path = self.path.resolve()
        return replace(opened, url=path.as_uri(), lookup=partial(_read_from_folder, path.parent))


@dataclass(frozen=True)
class DataSource(Source):
    """HTML, MHTML or a screenshot that is already in memory. `url` is the address that HTML is relative to."""

    data: bytes | str = field(repr=False)
    url: str | None = None

    @property
    def key(self) -> str:
        return f"{self.url or self.name} {self.mark()}"

    def mark(self, known: str = "") -> str:
        return mark_data(self.data.encode(errors="replace") if isinstance(self.data, str) else self.data)

    def open(self) -> Page | Pixels:
        if isinstance(self.data, str):
            document = Resource(self.data.encode(errors="replace"), "text/html; charset=utf-8")
            return Page(name=self.name, url=self.url, document=document)
        opened = open_bytes(self.name, self.data)
        return replace(opened, url=self.url) if isinstance(opened, Page) and opened.document else opened


@dataclass(frozen=True)
class UrlSource(Source):
    """A page on the web. `url` may hold a user and password, which `name` leaves out.

    robots.txt applies to one that is `listed`, since nobody chose it by hand.
    """

    url: str = field(repr=False)
    listed: bool = False

    def open(self) -> Page:
        return Page(name=self.name, url=self.url, fetched=True)


@dataclass(frozen=True)
class FailedSource(Source):
    """An input that is already known to be unusable, so that it gets its error record like any other."""

    cause: str
    detail: str = ""

    def open(self) -> Page:
        raise InputError(self.name, self.cause, self.detail)


def is_markup(data: bytes) -> bool:
    return _MARKUP.match(data) is not None


def read_file(path: Path, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
    if path.is_dir():
        raise InputError(name, "a folder", "name one file, or go through it with imgfilter.sources.find_sources")
    if path.stat().st_size > limit:
        raise InputError(name, "too large", f"the limit is {limit >> 20} MB")
    with path.open("rb") as file:
        return file.read(-1 if path.is_file() else limit)  # a pipe or a device may have no end


def unreadable(name: str, error: OSError | ValueError) -> InputError:
    if isinstance(error, FileNotFoundError):
        like_host = re.match(r"www\.|[\w.-]+\.(com|org|net|edu|gov|cn|io)(/|$)", name)
        return InputError(name, "no such file", "a URL starts with https://" if like_host else "")
    return InputError(name, "unreadable", getattr(error, "strerror", None) or str(error))


def open_bytes(name: str, data: bytes, suffix: str = "") -> Page | Pixels:
    if not data or data.isspace():
        raise InputError(name, "empty file")
    if is_mhtml(data):
        return open_mhtml(name, data)
    is_text = b"\0" not in data[:1024] or data.startswith((b"\xff\xfe", b"\xfe\xff"))
    if suffix not in IMAGE_SUFFIXES and (is_markup(data) or (is_text and suffix in HTML_SUFFIXES)):
        return Page(name=name, url=None, document=Resource(data, "text/html"))
    if suffix in MHTML_SUFFIXES:
        raise InputError(name, "damaged archive", "it does not start with MHTML headers")
    return decode_pixels(data, name)


def _may_show(folder: Path, path: Path) -> bool:
    """Whether the path really lies in `folder`, and neither it nor a folder above it is hidden."""
    return all(
        each.is_relative_to(folder) and not any(step.startswith(".") for step in each.relative_to(folder).parts)
        for each in (path, Path(os.path.realpath(path)))
    )


def _read_from_folder(folder: Path, url: str) -> Resource | None:
    """The file at a file: URL, if a page in `folder` may show it."""
    parts = urlsplit(url)
    if parts.scheme != "file":
        return None
    try:
        asked = Path(url2pathname(parts.path))
        if not (_may_show(folder, asked) and asked.is_file()):
            return None
        return Resource(read_file(asked, url, MAX_RESOURCE_BYTES), mimetypes.guess_type(asked.name)[0] or "")
    except (OSError, ValueError, InputError):
        return None
