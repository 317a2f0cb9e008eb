"""Pages and screenshots in an object store, or anywhere else that fsspec reaches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, urlsplit

from imgfilter.capture import Opened
from imgfilter.causes import Cause
from imgfilter.errors import ImgfilterError, InputError
from imgfilter.formats import HEAD_BYTES, HTML_SUFFIXES
from imgfilter.model import MAX_RESOURCE_BYTES, OUTPUT_MARKER, Page, Resource
from imgfilter.options import Options
from imgfilter.places import as_path, stamp_of
from imgfilter.sources.base import Source
from imgfilter.sources.files import (
    MAX_FILE_BYTES,
    PAGED_SUFFIXES,
    PIXEL_SUFFIXES,
    open_bytes,
    page_count,
    page_suffix,
    unreadable,
)
from imgfilter.sources.lists import INPUT_SUFFIXES
from imgfilter.sources.neighbours import SAVED_FOLDER, type_of_neighbour


@dataclass(frozen=True)
class RemoteSource(Source):
    """A file at the address `place`. Any worker can read it for itself."""

    place: str = field(repr=False)
    page: int | None = None

    def open(self) -> Opened:
        data = (
            self.read()
            if self.page is None
            else _last_read(replace(self, name=self._file_name, page=None), self.stamp())
        )
        opened = open_bytes(self.name, data, self._suffix, self.page)
        if not isinstance(opened, Page) or opened.mhtml:
            return opened
        # As a file: URL, it is kept from the network and from other folders just as a local page is.
        return replace(opened, url=_as_file_url(self.place), lookup=self._neighbour)

    def read(self, limit: int = MAX_FILE_BYTES) -> bytes:
        """Raises InputError."""
        with reading(self.name), as_path(self.place).open("rb") as file:
            if (getattr(file, "size", None) or 0) > limit or len(data := file.read(limit + 1)) > limit:
                raise InputError(self.name, Cause.TOO_LARGE, f"the limit is {limit >> 20} MB")
            return data

    def pages(self) -> list[RemoteSource]:
        count = 1
        if self._suffix in PAGED_SUFFIXES:
            with suppress(InputError):
                count = page_count(self.name, self.read())
        if count == 1:
            return [self]
        return [replace(self, name=self.name + page_suffix(page), page=page) for page in range(count)]

    def needs_browser(self, options: Options) -> bool:
        return super().needs_browser(options) and self._suffix not in PIXEL_SUFFIXES

    def may_download(self, options: Options) -> bool:
        return True

    def stamp(self, known: str = "") -> str:
        with suppress(InputError), reading(self.name):
            return stamp_of(as_path(self.place))
        return ""

    @property
    def _suffix(self) -> str:
        return PurePosixPath(urlsplit(self.name).path).suffix.lower()

    @property
    def _file_name(self) -> str:
        return self.name.removesuffix(page_suffix(self.page))

    def _neighbour(self, url: str) -> Resource | None:
        folder = self.place.rpartition("/")[0]
        inside = url.partition("?")[0].removeprefix(f"{_as_file_url(folder)}/")
        path = PurePosixPath(unquote(inside))
        if "://" in inside or path.is_absolute() or any(step.startswith(".") for step in path.parts):
            return None
        with suppress(InputError):
            data = RemoteSource(url, f"{folder}/{path}").read(MAX_RESOURCE_BYTES)
            return None if (kind := type_of_neighbour(path, data[:HEAD_BYTES])) is None else Resource(data, kind)
        return None


@lru_cache(1)
def _last_read(source: RemoteSource, stamp: str) -> bytes:
    """The pages of one file follow each other, and should not each download it."""
    return source.read()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Each store's library raises errors of its own, as for missing credentials."""
    try:
        yield
    except ImgfilterError:
        raise
    except FileNotFoundError as error:
        raise unreadable(name, error) from error
    except Exception as error:
        raise InputError(name, Cause.UNREADABLE, str(error) or type(error).__name__) from error


def places_under(name: str, place: str, skipped: Counter[str]) -> list[str] | None:
    """The inputs in a folder or that a pattern matches, sorted, or None if the place is one file. Raises InputError."""
    if place.lower().endswith(INPUT_SUFFIXES) and "*" not in place:
        return None
    with reading(name):
        path = as_path(place)
        file_system = path.fs  # type: ignore[attr-defined]
        if "*" in place:
            return [file_system.unstrip_protocol(each) for each in sorted(file_system.glob(place))]
        if not path.is_dir():
            return None
        found = [PurePosixPath(each) for each in sorted(file_system.find(place))]
        root = len(PurePosixPath(path.path).parts)  # type: ignore[attr-defined]
    outputs = {each.parent for each in found if each.name == OUTPUT_MARKER}
    pages = {each.with_suffix("") for each in found if each.suffix.lower() in HTML_SUFFIXES}

    def is_left_out(folder: PurePosixPath) -> bool:
        saved = SAVED_FOLDER.fullmatch(folder.name)
        return folder in outputs or bool(saved and folder.with_name(saved[1]) in pages)

    places = []
    for each in found:
        if any(step.startswith(".") for step in each.parts[root:]) or any(map(is_left_out, each.parents)):
            continue
        if each.name.lower().endswith(INPUT_SUFFIXES):
            places.append(file_system.unstrip_protocol(str(each)))
        else:
            skipped[each.suffix.lower() or "no suffix"] += 1
    return places


def _as_file_url(place: str) -> str:
    """
    >>> _as_file_url("s3://bucket/my page.html")
    'file://s3/bucket/my%20page.html'
    """
    scheme, _, rest = place.partition("://")
    return f"file://{scheme}/{quote(rest.lstrip('/'))}"
