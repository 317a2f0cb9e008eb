"""What a batch shows while it runs, and when it ends."""

from __future__ import annotations

import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from imgfilter.cli.terminal import counted, say
from imgfilter.sources import find_sources
from imgfilter.sources.discovery import is_stream

if TYPE_CHECKING:
    from rich.live import Live

    from imgfilter.batch import Batch
    from imgfilter.store import Line

_FIRST_SECONDS = 0.5
_BAR_SECONDS, _LOG_SECONDS = 0.25, 30
_COUNTING_SHARE = 0.1  # of the time between two reports
_SHOWN_ERRORS = 20


class Progress:
    """A bar on a terminal, and elsewhere a line now and then. The inputs are counted bit by bit on the way."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._began, self._errors = batch, time.monotonic(), 0
        self._is_terminal = sys.stderr.isatty()
        self._due = self._began + (_FIRST_SECONDS if self._is_terminal else _LOG_SECONDS)
        self._live: Live | None = None
        self._uncounted = None if any(map(is_stream, batch.inputs)) else find_sources(batch.inputs, batch.options)
        self._counted = 0
        self._total: int | None = None

    def __call__(self, line: Line | None) -> None:
        if line and line["error"]:
            self._errors += 1
            if self._errors <= _SHOWN_ERRORS:
                self.close()
                say(line["error"] if self._errors < _SHOWN_ERRORS else "Further errors are in records.jsonl.")
        if time.monotonic() >= self._due:
            pause = _BAR_SECONDS if self._is_terminal else _LOG_SECONDS
            self._count(time.monotonic() + _COUNTING_SHARE * pause)
            self._report()
            self._due = time.monotonic() + pause

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _count(self, deadline: float) -> None:
        if self._uncounted and self._total is None:
            for _ in self._uncounted:
                self._counted += 1
                if time.monotonic() > deadline:
                    return
            self._total = self._counted

    def _report(self) -> None:
        done, total = self._batch.stored + self._batch.skipped, self._total
        rate = self._batch.stored / (time.monotonic() - self._began)
        left = f", {timedelta(seconds=round(max(total - done, 0) / rate))} left" if total and rate else ""
        state = f"{done:,}{f' of {total:,}' if total else ''} inputs, {rate:.1f}/s{left}"
        if not self._is_terminal:
            say(state)
            return
        from rich.columns import Columns
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar

        if not self._live:
            console = Console(stderr=True, highlight=False)
            self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stderr=False)
            self._live.start()
        self._live.update(Columns([ProgressBar(total, done, width=30), state]), refresh=True)


def summarize(batch: Batch) -> None:
    from imgfilter.store import RECORDS

    tally = batch.tally
    statuses = ", ".join(f"{tally[each]:,} {each}" for each in ("ok", "filtered", "duplicate", "error") if tally[each])
    say(f"{counted(tally['pictures'], 'picture')} from {counted(tally['inputs'], 'input')} in {batch.folder}")
    causes = [
        (name.removeprefix("cause:"), number) for name, number in tally.most_common() if name.startswith("cause:")
    ]
    notes = {
        "status": statuses,
        "errors": ", ".join(f"{cause} ({number:,})" for cause, number in causes),
        "failures that keep their earlier records": tally["spared"],
        "already done": tally["earlier"],
        "duplicate pictures": tally["duplicate pictures"],
        "missing resources": tally["missing"],
        "pictures that did not load": tally["failed pictures"],
        "pages that opted out": tally["opted out"],
        "pages cut short": tally["truncated"],
        "pictures whose original changed, which the next run writes": tally["unwritten"],
        "records": Path(batch.folder, RECORDS),
    }
    for label, value in notes.items():
        if value:
            say(f"  {label}: {value:,}" if isinstance(value, int) else f"  {label}: {value}")
