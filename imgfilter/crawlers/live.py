"""The record of a Playwright page that is open already."""

import asyncio
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from imgfilter.capture.live import LiveCapture, capture_live, without_loop
from imgfilter.causes import Cause
from imgfilter.credentials import masked_url, without_login
from imgfilter.errors import ArgumentError, InputError
from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.record import Record
from imgfilter.sources import FailedSource, Source
from imgfilter.sources.stamps import stamp_data


class Answer(NamedTuple):
    """How the server answered a crawler. `requested` is the URL that was asked for, before any redirect."""

    status: int = 200
    headers: Mapping[str, str] = {}
    requested: str | None = None

    @staticmethod
    def of(response: Any) -> "Answer":
        """From what Playwright's `page.goto` gave, if anything."""
        if not response:
            return Answer()
        request = response.request
        while request.redirected_from:
            request = request.redirected_from
        return Answer(response.status, response.headers, request.url)


@dataclass(frozen=True)
class _LiveSource(Source):
    capture: LiveCapture = field(repr=False)

    @property
    def key(self) -> str:
        """A page that was filled by `set_content` has no address to be known by."""
        return f"{self.name} {self.stamp()}" if self.name.startswith("about:") else self.name

    @property
    def secret_key(self) -> str:
        return f"{self.key} {self.capture.url}"

    def stamp(self, known: str = "") -> str:
        html = self.capture.layout.html.encode(errors="replace")
        return stamp_data(b"".join([html, *(data for _, data in self.capture.tiles)]))

    def open(self) -> LiveCapture:
        return self.capture


def capture(page: Any, response: Any = None, **settings: Any) -> Record:
    """The record of a page of Playwright's synchronous API, as it stands. No other browser starts.

    Args:
        response: what `page.goto` gave, so that its status and its opt-outs count.
        settings: any field of `Options`. Those that say how to open a page have no effect.
    """
    extractor = Extractor(**settings)
    return extractor.extract(source_of(page, response, extractor.options))


async def acapture(page: Any, response: Any = None, **settings: Any) -> Record:
    """As `capture`, for the asynchronous API. It does not block the event loop."""
    extractor = await asyncio.to_thread(lambda: Extractor(**settings))
    return await extractor.aextract(await asource_of(page, Answer.of(response), extractor.options))


def source_of(page: Any, response: Any, options: Options) -> Source:
    if inspect.iscoroutinefunction(page.screenshot):
        raise ArgumentError("this page is of Playwright's asynchronous API; await acapture or aadd_page")
    return without_loop(asource_of(page, Answer.of(response), options))


async def asource_of(page: Any, answer: Answer, options: Options) -> Source:
    name = masked_url(page.url)
    if answer.status >= 400:
        return FailedSource(name, Cause.http(answer.status))
    try:
        taken = await capture_live(page, options)
    except InputError as error:
        return FailedSource.of(name, error)
    taken.url, taken.headers, taken.requested = without_login(page.url), answer.headers, answer.requested or page.url
    return _LiveSource(name, taken)
