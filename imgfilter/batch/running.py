"""The loop of a batch: find, skip, hand out, store."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from imgfilter.batch.hosts import Hosts
from imgfilter.batch.order import InOrder
from imgfilter.batch.processes import Processes
from imgfilter.batch.workers import Workers
from imgfilter.errors import ArgumentError
from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.sources import UrlSource, find_sources_by_input
from imgfilter.store import Line, Run, Task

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
        self.inputs = [os.fspath(each) for each in ([inputs] if isinstance(inputs, str) else inputs)]
        self.folder, self.options = Path(folder).expanduser(), options or Options()
        if jobs is not None and jobs < 1:
            raise ArgumentError(f"jobs must be 1 or more, not {jobs}")
        self._jobs, self._scheduler = jobs or _cores(), scheduler
        self.stored = self.skipped = 0
        self.tally = Counter[str]()
        """What the inputs came to, as `Run` counts it, once the batch has ended or was interrupted."""

    def run(self, watch: Callable[[Line | None], Any] = lambda _: None) -> Counter[str]:
        """Give the tally. `watch` gets each new line, and None several times a second."""
        Extractor(self.options)  # a wrong call fails before anything is written
        if os.path.realpath(self.folder) in map(os.path.realpath, self.inputs):
            raise ArgumentError(f"{self.folder} is an input, so it cannot be the output folder too")
        with closing(self._workers()) as workers, Run(self.folder, self.options) as run:
            self.tally, results = run.tally, InOrder()
            for _ in self._advance(run, workers, results):
                for task, outcome in results.take():
                    line = run.store(task, outcome.packed, outcome.asked)
                    self.stored += 1
                    watch(line)
                watch(None)
            run.forget_failures(filter(None, map(_place, self.inputs)))
        return self.tally

    def _workers(self) -> Workers:
        if not self._scheduler:
            return Processes(self.options, self._jobs)
        from imgfilter.batch.cluster import Cluster

        return Cluster(self.options, self._scheduler)

    def _plans(self, run: Run) -> Iterator[Task | None]:
        for given, source in find_sources_by_input(self.inputs, self.options):
            plan = run.plan(source, _place(given))
            self.skipped += not isinstance(plan, Task)
            yield plan if isinstance(plan, Task) else None

    def _advance(self, run: Run, workers: Workers, results: InOrder) -> Iterator[None]:
        """Keep the workers busy and put their results in order. Yields after each step."""
        hosts, plans = Hosts(self.options, workers), self._plans(run)
        task, unfinished, has_more = None, 0, True
        while has_more or unfinished:
            timeout = _TICK_SECONDS
            for _ in range(_PLANS_PER_TICK):
                try:
                    if not (task := task or next(plans)):
                        continue
                except StopIteration:
                    has_more = False
                    break
                if isinstance(task.source, UrlSource) and unfinished < _MOST_UNFINISHED:
                    hosts.add(task)
                elif not isinstance(task.source, UrlSource) and workers.has_room(task):
                    workers.submit(task)
                else:
                    break
                results.expect(task)
                task, unfinished = None, unfinished + 1
            else:
                timeout = 0
            for ended in hosts.collect(timeout if unfinished else 0):
                results.put(*ended)
                unfinished -= 1
            yield


def _place(given: str) -> str:
    """An input's name, whatever the working directory. A URL is one source, and may hold a password."""
    return "" if "://" in given or given == "-" else os.path.abspath(given)  # noqa: PTH100 (it also folds "..")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
