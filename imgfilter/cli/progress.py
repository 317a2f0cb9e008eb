"""What a command shows while it runs: a bar on a terminal, and elsewhere a line now and then."""

from __future__ import annotations

import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING

from imgfilter.cli.terminal import say

if TYPE_CHECKING:
    from rich.live import Live

    from imgfilter.batch import Batch
    from imgfilter.record import Record

_FIRST_SECONDS = 0.5
_BAR_SECONDS, _LOG_SECONDS = 0.25, 30
_COUNTING_SHARE = 0.1  # of the time between two reports
_SHOWN_ERRORS = 20


class _Bar:
    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self.pause = _BAR_SECONDS if self._is_terminal else _LOG_SECONDS
        self._due = time.monotonic() + (_FIRST_SECONDS if self._is_terminal else _LOG_SECONDS)
        self._live: Live | None = None

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def show(self, label: str, done: int, total: int | None, unit: str, rate: float) -> None:
        self._due = time.monotonic() + self.pause
        left = f", {timedelta(seconds=round(max(total - done, 0) / rate))} left" if total and rate else ""
        state = f"{label}{done:,}{f' of {total:,}' if total else ''}{unit}, {rate:.1f}/s{left}"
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
        self._live.update(Columns([ProgressBar(total or None, done, width=30), state]), refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None


class StepProgress(_Bar):
    """For the long steps of reading a folder: indexing, embedding and exporting."""

    _step, _began = "", 0.0

    def __call__(self, step: str, done: int, total: int | None) -> None:
        if step != self._step:
            self._step, self._began = step, time.monotonic()
        elif self.is_due:
            self.show(f"{step}: ", done, total, "", done / (time.monotonic() - self._began))


class BatchProgress(_Bar):
    """The inputs are counted bit by bit on the way."""

    def __init__(self, batch: Batch) -> None:
        super().__init__()
        self._batch, self._began, self._errors = batch, time.monotonic(), 0
        self._uncounted, self._counted = batch.units(), 0
        self._total: int | None = None

    def __call__(self, record: Record | None) -> None:
        if record and record.error:
            self._errors += 1
            if self._errors <= _SHOWN_ERRORS:
                self.close()
                say(record.error if self._errors < _SHOWN_ERRORS else "Further errors are in the records.")
        if self.is_due:
            batch = self._batch
            self._count(time.monotonic() + _COUNTING_SHARE * self.pause)
            rate = batch.stored / (time.monotonic() - self._began)
            self.show("", batch.stored + batch.skipped, self._total, f" {batch.unit}s", rate)

    def _count(self, deadline: float) -> None:
        if self._total is None:
            for unit in self._uncounted:
                if unit is None:
                    self._total = 0
                    return
                self._counted += 1
                if time.monotonic() > deadline:
                    return
            self._total = self._counted
