"""One source to what the output folder stores, as batches and crawlers need it."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from imgfilter.errors import ImgfilterError, InputError, NoOcrError
from imgfilter.model import Page, Pixels, Resource
from imgfilter.options import Options
from imgfilter.pipeline.extractor import Extractor
from imgfilter.pipeline.fingerprints import pack_with_fingerprints
from imgfilter.record import Packed, Record
from imgfilter.sources import FileSource, Source
from imgfilter.sources.bundle import PageBundle


class Outcome(NamedTuple):
    """`asked` are the URLs that the page looked up in its source, and `retry_after` is its server's wish."""

    packed: Packed
    asked: frozenset[str] = frozenset()
    retry_after: float | None = None


@dataclass(frozen=True)
class _Watched(Source):
    """Notes what a page looks up."""

    source: Source
    asked: set[str]

    @property
    def warc(self) -> dict[str, Any] | None:
        return self.source.warc

    def open(self) -> Page | Pixels:
        opened = self.source.open()
        if not isinstance(opened, Page) or not (lookup := opened.lookup):
            return opened

        def watched(url: str) -> Resource | None:
            self.asked.add(url)
            return lookup(url)

        return replace(opened, lookup=watched)


def work(extractor: Extractor, source: Source, folder: str) -> Outcome:
    """Raises only for a wrong call or set-up, which would fail every other input too."""
    asked: set[str] = set()
    watched = isinstance(source, FileSource | PageBundle)
    try:
        record = extractor.extract(_Watched(source.name, source, asked) if watched else source)
        return Outcome(pack_with_fingerprints(record, folder), frozenset(asked), record.retry_after)
    except NoOcrError as error:
        if extractor.options.ocr:
            raise
        return failure(source, extractor.options, "no OCR", str(error))
    except ImgfilterError:
        raise
    except Exception as error:
        logging.getLogger("imgfilter").debug("%s failed", source.name, exc_info=True)
        cause = "out of memory" if isinstance(error, MemoryError) else "internal error"
        return failure(source, extractor.options, cause, repr(error))


def failure(source: Source, options: Options, cause: str, detail: str) -> Outcome:
    error = str(InputError(source.name, cause, detail))
    record = Record(source=source.name, status="error", error=error, cause=cause, options=options, warc=source.warc)
    return Outcome(pack_with_fingerprints(record, ""))
