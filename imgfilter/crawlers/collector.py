"""An output folder that a crawler fills page by page."""

import asyncio
import os
import threading
from collections import Counter
from pathlib import Path
from typing import Any, Self

from imgfilter.crawlers.live import Answer, asource_of, source_of
from imgfilter.errors import ArgumentError
from imgfilter.pipeline import Extractor
from imgfilter.pipeline.work import work
from imgfilter.places import is_remote
from imgfilter.record import Record
from imgfilter.sources import Source
from imgfilter.store import Run, Task


class Collector:
    """Writes the same folder as `imgfilter extract`, with its duplicates marked. Any thread may add to it.

    Each `add` gives the page's stored record. A page that the folder holds unchanged is not done again, and one that
    has changed replaces its record. `settings` are fields of `Options`.
    """

    def __init__(self, folder: str | os.PathLike[str], **settings: Any) -> None:
        if is_remote(folder):
            raise ArgumentError(f"a crawler writes to a folder on its own machine, which {folder} is not")
        self._extractor = Extractor(**settings)
        self.options = self._extractor.options
        self._run = Run(Path(folder).expanduser(), self.options)
        self._changed = threading.Condition()
        self._under_way: set[str] = set()

    def add(self, source: Source) -> Record:
        key = source.secret_key
        with self._changed:
            self._changed.wait_for(lambda: key not in self._under_way)
            plan = self._run.plan(source, again=True)
            if not isinstance(plan, Task):
                assert plan is not None
                return plan
            self._under_way.add(key)
        try:
            outcome = work(self._extractor, plan.source)
            with self._changed:
                return self._run.store(plan, *outcome)
        finally:
            with self._changed:
                self._under_way.discard(key)
                self._changed.notify_all()

    def add_page(self, page: Any, response: Any = None) -> Record:
        """Add a live page of Playwright's synchronous API; see `capture`."""
        return self.add(source_of(page, response, self.options))

    async def aadd_page(self, page: Any, response: Any = None) -> Record:
        """Add a live page of the asynchronous API, without blocking the event loop."""
        return await asyncio.to_thread(self.add, await asource_of(page, Answer.of(response), self.options))

    def close(self) -> Counter[str]:
        """Finish the folder, and give the counts of `Run.tally`."""
        with self._changed:
            self._changed.wait_for(lambda: not self._under_way)
            self._extractor.close()
            self._run.close()
        return self._run.tally

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
