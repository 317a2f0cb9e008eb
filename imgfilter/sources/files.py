"""Files on this machine, and the same kinds of content in memory."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from xml.parsers import expat

from imgfilter.capture import Opened, pdf
from imgfilter.causes import Cause
from imgfilter.credentials import masked_url
from imgfilter.errors import InputError
from imgfilter.formats import HTML_SUFFIXES, MHTML_SUFFIXES, is_markup, is_pdf, is_sitemap, is_text, unsupported
from imgfilter.images import IMAGE_SUFFIXES, count_pages, decode_pixels
from imgfilter.model import Page, Resource
from imgfilter.options import Options
from imgfilter.sources.base import FailedSource, Source
from imgfilter.sources.bundle import bundle
from imgfilter.sources.mhtml import is_mhtml, open_mhtml
from imgfilter.sources.neighbours import neighbour_at, read_neighbour
from imgfilter.sources.stamps import is_unchanged, stamp_data, stamp_file

MAX_FILE_BYTES = 1 << 30

PAGED_SUFFIXES = ".tif", ".tiff", ".pdf"
PIXEL_SUFFIXES = frozenset({*IMAGE_SUFFIXES, ".pdf"})
"""Files that need neither a browser nor the network."""


@dataclass(frozen=True)
class FileSource(Source):
    """A screenshot, an MHTML archive, or an HTML file with the files in its folder."""

    path: Path
    page: int | None = None
    """Of a file with several pages, the one that it stands for, from 0."""

    def open(self) -> Opened:
        if self._suffix == ".pdf" and self.page is not None:
            return pdf.PdfCapture(self.name, self.path, self.page)
        return self._open(read_file(self.path, self.name))

    def pages(self) -> list[FileSource]:
        """A source for each of its pages, if it has several. If it cannot be read, `open` says why."""
        count = 1
        if self._suffix in PAGED_SUFFIXES:
            with suppress(InputError):
                count = page_count(self.name, read_file(self.path, self.name))
        return (
            [replace(self, name=self.name + page_suffix(page), page=page) for page in range(count)]
            if count > 1
            else [self]
        )

    def needs_browser(self, options: Options) -> bool:
        return super().needs_browser(options) and self._suffix not in PIXEL_SUFFIXES

    def may_download(self, options: Options) -> bool:
        return super().may_download(options) and self._suffix not in PIXEL_SUFFIXES

    def portable(self, asked: Iterable[str], options: Options) -> Source:
        try:
            if self._suffix == ".pdf" and self.page is not None:
                return DataSource(self.name, pdf.one_page(self.name, self.path, self.page), suffix=".pdf")
            data = read_file(self.path, self.name)
            if self._suffix not in PIXEL_SUFFIXES and not is_mhtml(data) and isinstance(page := self._open(data), Page):
                return bundle(page, None, asked, options)
        except InputError as error:
            return FailedSource.of(self.name, error)
        return DataSource(self.name, data, suffix=self._suffix, page=self.page)

    @property
    def key(self) -> str:
        # A link to a file is an input of its own, since its name may be what a data set knows it by.
        return os.path.join(os.path.realpath(self.path.parent), self.path.name) + page_suffix(self.page)  # noqa: PTH118

    @property
    def is_gone(self) -> bool:
        return not os.access(self.path, os.R_OK)

    def stamp(self, known: str = "") -> str:
        return stamp_file(self.path, known)

    def has_moved_from(self, key: str, stamp: str) -> bool:
        return not os.path.lexists(key.removesuffix(page_suffix(self.page))) and not self.has_changed_since(stamp)

    def has_changed_since(self, stamp: str) -> bool:
        return not is_unchanged(self.path, stamp)

    def dependencies(self, asked: Iterable[str]) -> dict[str, str]:
        folder = self._folder
        paths = filter(None, (neighbour_at(folder, url) for url in sorted(asked)))
        return {path.relative_to(folder).as_posix(): stamp_file(path) for path in paths}

    def are_current(self, dependencies: Mapping[str, str]) -> bool:
        folder = self._folder if dependencies else Path()
        return all(is_unchanged(folder / name, stamp) for name, stamp in dependencies.items())

    @property
    def _suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def _folder(self) -> Path:
        return Path(os.path.realpath(self.path)).parent

    def _open(self, data: bytes) -> Opened:
        opened = open_bytes(self.name, data, self._suffix, self.page)
        if not isinstance(opened, Page) or opened.mhtml:
            return opened
        return replace(opened, url=self.path.resolve().as_uri(), lookup=partial(read_neighbour, self._folder))


@dataclass(frozen=True)
class DataSource(Source):
    """HTML, MHTML or a screenshot that is already in memory. `url` is the address that HTML is relative to."""

    data: bytes | str = field(repr=False)
    url: str | None = field(default=None, repr=False)
    suffix: str = ""
    page: int | None = None

    @property
    def key(self) -> str:
        return f"{masked_url(self.url) if self.url else self.name} {self.stamp()}"

    def stamp(self, known: str = "") -> str:
        return stamp_data(self.data.encode(errors="replace") if isinstance(self.data, str) else self.data)

    def open(self) -> Opened:
        if isinstance(self.data, str):
            document = Resource(self.data.encode(errors="replace"), "text/html; charset=utf-8")
            return Page(name=self.name, url=self.url, document=document)
        opened = open_bytes(self.name, self.data, self.suffix, self.page)
        return replace(opened, url=self.url) if isinstance(opened, Page) and not opened.mhtml else opened


def read_file(path: Path, name: str) -> bytes:
    """Raises InputError."""
    try:
        if path.is_dir():
            raise InputError(name, Cause.FOLDER, "name one file, or go through it with imgfilter.sources.find_sources")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(name, Cause.TOO_LARGE, f"the limit is {MAX_FILE_BYTES >> 20} MB")
        with path.open("rb") as file:
            return file.read(-1 if path.is_file() else MAX_FILE_BYTES)  # a pipe or a device may have no end
    except (OSError, ValueError) as error:
        raise unreadable(name, error) from error


def unreadable(name: str, error: OSError | ValueError) -> InputError:
    if isinstance(error, FileNotFoundError):
        like_host = re.match(r"www\.|[\w.-]+\.(com|org|net|edu|gov|cn|io)(/|$)", name)
        return InputError(name, Cause.NO_SUCH_FILE, "a URL starts with https://" if like_host else "")
    return InputError(name, Cause.UNREADABLE, getattr(error, "strerror", None) or str(error))


def open_bytes(name: str, data: bytes, suffix: str = "", page: int | None = None) -> Opened:
    if not data or data.isspace():
        raise InputError(name, Cause.EMPTY_FILE)
    if is_mhtml(data):
        return open_mhtml(name, data)
    if is_sitemap(data):
        raise InputError(name, Cause.SITEMAP, "give it to `imgfilter extract`, or to find_sources")
    if suffix not in IMAGE_SUFFIXES and (is_markup(data) or (is_text(data) and suffix in HTML_SUFFIXES)):
        is_xhtml = suffix == ".xhtml" and _is_well_formed(data)
        return Page(name=name, url=None, document=Resource(data, "application/xhtml+xml" if is_xhtml else "text/html"))
    if page is None and (count := page_count(name, data)) > 1:
        raise InputError(name, Cause.MANY_PAGES, f"it has {count}; give it to `imgfilter extract`, or to find_sources")
    if is_pdf(data):
        return pdf.PdfCapture(name, data, page or 0)
    try:
        return decode_pixels(data, name, page or 0)
    except InputError as error:
        if error.cause != Cause.NOT_AN_IMAGE:
            raise
        if suffix in MHTML_SUFFIXES:
            error = InputError(name, Cause.DAMAGED_ARCHIVE, "it does not start with MHTML headers")
        raise unsupported(name, data) or error from None


def page_count(name: str, data: bytes) -> int:
    """Raises InputError."""
    return pdf.count_pages(name, data) if is_pdf(data) else count_pages(data)


def page_suffix(page: int | None) -> str:
    """As a PDF viewer takes it in a URL."""
    return "" if page is None else f"#page={page + 1}"


def _is_well_formed(data: bytes) -> bool:
    """A browser shows XHTML only up to its first fault, while as HTML it shows all of it."""
    with suppress(expat.ExpatError, ValueError):
        expat.ParserCreate().Parse(data, True)
        return b"http://www.w3.org/1999/xhtml" in data
    return False
