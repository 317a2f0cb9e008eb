"""The loop of a batch: find, skip, hand out, store."""

import os
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from imgfilter.batch.hosts import Hosts
from imgfilter.batch.order import InOrder
from imgfilter.batch.processes import Processes
from imgfilter.batch.workers import Workers
from imgfilter.causes import Cause
from imgfilter.errors import ArgumentError
from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.record import Record
from imgfilter.sources import Inputs, Source
from imgfilter.store import Run, Task

_MOST_UNFINISHED = 5000  # how far a list is read ahead, to find URLs on hosts that are free
_TICK_SECONDS = 0.1
_PLANS_PER_TICK = 50


class Batch:
    """Extracts inputs into an output folder, and skips those that it holds already.

    Args:
        inputs: files, folders, lists, archives and URLs, as the command takes them.
        jobs: the cores to use, all by default.
        scheduler: the address of a Dask cluster to use instead.
    """

    def __init__(
        self,
        inputs: Iterable[str | os.PathLike[str]],
        folder: str | os.PathLike[str],
        options: Options | None = None,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.options = options or Options()
        self.inputs = Inputs([inputs] if isinstance(inputs, str) else inputs, self.options)
        self.folder = Path(folder).expanduser()
        if jobs is not None and jobs < 1:
            raise ArgumentError(f"jobs must be 1 or more, not {jobs}")
        self._jobs, self._scheduler = jobs or _cores(), scheduler
        self.unit, self.stored, self.skipped = "input", 0, 0
        """What its progress is counted in, and how many of those were done and were found done."""
        self.tally = Counter[str]()
        """What the inputs came to, as `Run` counts it, once the batch has ended or was interrupted."""

    def units(self) -> Iterator[object]:
        """One thing for each unit of progress."""
        return iter(self.inputs)

    def run(self, watch: Callable[[Record | None], Any] = lambda _: None) -> Counter[str]:
        """Give the tally. `watch` gets each new record, and None several times a second."""
        options = self.inputs.options
        Extractor(options)  # a wrong call fails before anything is written
        if os.path.realpath(self.folder) in map(os.path.realpath, self.inputs.names):
            raise ArgumentError(f"{self.folder} is an input, so it cannot be the output folder too")
        with (
            tempfile.TemporaryDirectory(prefix="imgfilter-", ignore_cleanup_errors=True) as shared,
            closing(self._workers(options, Path(shared))) as workers,
            Run(self.folder, options) as run,
        ):
            self.tally, results = run.tally, InOrder()
            for _ in self._advance(run, workers, results):
                for task, outcome in results.take():
                    record = run.store(task, *outcome)
                    self.stored += 1
                    watch(record)
                watch(None)
            run.forget_failures(filter(None, map(_place, self.inputs.names)))
        return self.tally

    def _workers(self, options: Options, shared_folder: Path) -> Workers:
        if not self._scheduler:
            return Processes(options, self._jobs, shared_folder)
        from imgfilter.batch.cluster import Cluster

        return Cluster(options, self._scheduler)

    def _plans(self, run: Run, sources: Iterable[tuple[str, Source]]) -> Iterator[Task | None]:
        for given, source in sources:
            plan = run.plan(source, _place(given))
            self.skipped += not isinstance(plan, Task)
            yield plan if isinstance(plan, Task) else None

    def _advance(self, run: Run, workers: Workers, results: InOrder) -> Iterator[None]:
        """Keep the workers busy and put their results in order. Yields after each step."""
        hosts, queues = Hosts(self.options, workers), deque([self._plans(run, self.inputs)])
        task, unfinished = None, 0
        while queues or unfinished:
            timeout = _TICK_SECONDS
            for _ in range(_PLANS_PER_TICK):
                try:
                    if not queues:
                        break
                    if not (task := task or next(queues[0])):
                        continue
                except StopIteration:
                    queues.popleft()
                    continue
                if task.source.host and unfinished < _MOST_UNFINISHED:
                    hosts.add(task)
                elif not task.source.host and workers.has_room(task):
                    workers.submit(task)
                else:
                    break
                results.expect(task)
                task, unfinished = None, unfinished + 1
            else:
                timeout = 0
            for ended, outcome in hosts.collect(timeout if unfinished else 0):
                unfinished -= 1
                if outcome.record.cause == Cause.SITEMAP and ended.source.host and run.withdraw(ended):
                    results.drop(ended)  # its URL did not say what it is
                    queues.append(self._plans(run, (("", each) for each in self.inputs.in_sitemap(ended.source))))
                else:
                    results.put(ended, outcome)
            yield


def _place(given: str) -> str:
    """An input's name, whatever the working directory. A URL is one source, and may hold a password."""
    return "" if "://" in given or given in ("-", "") else os.path.abspath(given)  # noqa: PTH100 (it also folds "..")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
