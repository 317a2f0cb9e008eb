"""The steps from a source to its record."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from imgfilter.capture import Capture, Opened, Opener
from imgfilter.credentials import Secrets
from imgfilter.errors import InputError
from imgfilter.model import Page, Resource
from imgfilter.net.responses import retry_pause
from imgfilter.options import Options
from imgfilter.pipeline.picture_steps import PictureSteps
from imgfilter.pipeline.text_steps import TextSteps
from imgfilter.pipeline.warming import load_picture_kernels, load_text_kernels
from imgfilter.record import Record
from imgfilter.record.masking import masked
from imgfilter.sources import Source, SourceLike, as_source

if TYPE_CHECKING:
    from imgfilter.net.guard import Resolver
    from imgfilter.text import ParsedArticle, Query


class Outcome(NamedTuple):
    """`asked` are the URLs that the page looked up in its source."""

    record: Record
    asked: frozenset[str] = frozenset()


def extract(source: SourceLike, query: str | Query | None = None, **settings: Any) -> Record:
    """Extract the pictures and the text of one page or screenshot. For many, an `Extractor` keeps its browser.

    Args:
        source: a path, an http(s) or file URL, a string of HTML (see `base_url`), or the bytes of a file.
        query: a Boolean query. A page that fails it gets the status "filtered", and no pictures.
        settings: any field of `Options`.
    """
    with Extractor(query=query if query is None else getattr(query, "expression", query), **settings) as extractor:
        return extractor.extract(source)


class Extractor:
    """Extracts one source after another, or several at once from threads or tasks, on one browser.

    Args:
        settings: fields of `Options`, which override those of `options`.
        resolver: an async function from a host name to its IP addresses, in place of the system's DNS.
        shared_folder: where the extractors of one run, in several processes, share their downloads.
    """

    def __init__(
        self,
        options: Options | None = None,
        *,
        resolver: Resolver | None = None,
        shared_folder: Path | None = None,
        **settings: Any,
    ) -> None:
        self.options = options = (options or Options()).changed(**settings)
        self._text, self._pictures = TextSteps(options), PictureSteps(options)

        def load_kernels() -> None:
            load_text_kernels()
            load_picture_kernels(options)

        self._opener = Opener(options, resolver, shared_folder, while_starting=load_kernels)

    def extract(self, source: SourceLike) -> Record:
        """The source's record. A failed input gets the status "error"; only a wrong call or set-up raises."""
        return self.outcome(as_source(source, self.options)).record

    async def aextract(self, source: SourceLike) -> Record:
        """As `extract`, without blocking the event loop."""
        import asyncio

        return await asyncio.to_thread(self.extract, source)

    def outcome(self, source: Source) -> Outcome:
        """As `extract`, with what an output folder must know to tell later whether the record is up to date."""
        record = Record(source=source.name, options=self.options, warc=source.warc)
        asked: set[str] = set()
        urls: list[str | None] = []
        try:
            opened = _noting_lookups(source.open(), asked)
            urls += [opened.url, opened.requested] if isinstance(opened, Page | Capture) else []
            record = self._with_retries(record, opened)
        except InputError as error:
            record = record.failed(error)
        secrets = Secrets([*urls, record.url], self._opener.login.secret_values)
        return Outcome(masked(record, secrets), frozenset(asked))

    def article(self, source: Source) -> ParsedArticle:
        """The source's text alone, with its tree. The options must ask for text. Raises InputError."""
        with self._opener.open(source.name, source.open()) as capture:
            _, article = self._text.run(Record(source=source.name), capture)
        assert article is not None
        return article

    def close(self) -> None:
        """Stop the browser. The next page would start another."""
        self._opener.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def _with_retries(self, blank: Record, opened: Opened) -> Record:
        """A page whose picture failed for a passing reason is opened again, as its scripts may have given up on it."""
        record, failures = None, 0
        while True:
            try:
                with self._opener.open(blank.source, opened) as capture:
                    record = self._steps(blank, capture)
            except InputError:
                if record:  # the earlier try is better than nothing
                    return record
                raise
            failures += 1
            pauses = [retry_pause(error, failures, self.options.timeout) for error in capture.failures.values()]
            if not (record.incomplete and any(pauses)) or failures > self.options.retries:
                return record
            time.sleep(max(filter(None, pauses)))

    def _steps(self, record: Record, capture: Capture) -> Record:
        record = replace(
            record, url=capture.url, size=capture.size, truncated=capture.is_truncated, missing=capture.missing
        )
        record, article = self._text.run(record, capture)
        if record.status == "filtered" or self.options.text_only:
            return record
        return self._pictures.run(record, capture, article)


def _noting_lookups(opened: Opened, asked: set[str]) -> Opened:
    if not isinstance(opened, Page) or not (lookup := opened.lookup) or opened.mhtml:
        return opened

    def noted(url: str) -> Resource | None:
        asked.add(url)
        return lookup(url)

    return replace(opened, lookup=noted)
