"""A batch: find the sources, skip those that are done, hand out the rest, and count what came of them."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from imgfilter.batch.processes import Processes
from imgfilter.batch.scheduling import Plans, schedule
from imgfilter.batch.workers import Workers
from imgfilter.causes import Cause
from imgfilter.errors import ArgumentError
from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.pipeline.extractor import Outcome
from imgfilter.places import as_path, is_remote
from imgfilter.record import Record
from imgfilter.resources import usable_cores
from imgfilter.sources import Inputs, Source
from imgfilter.sources.shares import shares_of
from imgfilter.store import Run, Task

Watch = Callable[[Record | None], Any]


class Batch:
    """Extracts inputs into an output folder, and skips those that it holds already.

    Args:
        inputs: files, folders, lists, archives and URLs, as the command takes them.
        folder: a path, or an fsspec address.
        jobs: the cores to use, all by default.
        scheduler: the address of a Dask cluster to use instead.
        shared_disk: the workers read the inputs and write the folder for themselves, as they do with a remote folder.
    """

    def __init__(
        self,
        inputs: Iterable[str | os.PathLike[str]],
        folder: str | os.PathLike[str],
        options: Options | None = None,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        shared_disk: bool = False,
    ) -> None:
        self.options = options or Options()
        self.inputs = Inputs([inputs] if isinstance(inputs, str) else inputs, self.options)
        self.folder = as_path(folder)
        if jobs is not None and jobs < 1:
            raise ArgumentError(f"jobs must be 1 or more, not {jobs}")
        self._jobs, self._scheduler = jobs or usable_cores(), scheduler
        self.unit = "part" if shared_disk or is_remote(folder) else "input"
        self.stored = self.skipped = 0
        """How many units it has done so far, and how many it has found done."""
        self.tally = Counter[str]()
        """What the inputs came to, as `Run` counts it, once the batch has ended or was interrupted."""

    def units(self) -> Iterator[object]:
        """One thing for each unit of progress, or None if they cannot be counted."""
        return shares_of(self.inputs) if self.unit == "part" else self.inputs.for_counting()

    def run(self, watch: Watch = lambda _: None) -> Counter[str]:
        """Give the tally. `watch` gets None several times a second, and each new record, or of parts a few errors."""
        options = self.inputs.options
        Extractor(options)  # a wrong call fails before anything is written
        if os.path.realpath(str(self.folder)) in map(os.path.realpath, self.inputs.names):
            raise ArgumentError(f"{self.folder} is an input, so it cannot be the output folder too")
        (self._run_parts if self.unit == "part" else self._run_inputs)(options, watch)
        return self.tally

    def _run_inputs(self, options: Options, watch: Watch) -> None:
        def plans(sources: Iterable[tuple[str, Source]]) -> Plans:
            for given, source in sources:
                plan = run.plan(source, _place(given))
                self.skipped += not isinstance(plan, Task)
                yield plan if isinstance(plan, Task) else None

        def in_sitemap(task: Task, outcome: Outcome) -> Plans | None:
            """For a sitemap whose URL did not say what it is."""
            if outcome.record.cause == Cause.SITEMAP and task.source.host and run.withdraw(task):
                return plans(("", source) for source in self.inputs.in_sitemap(task.source))
            return None

        with (
            tempfile.TemporaryDirectory(prefix="imgfilter-", ignore_cleanup_errors=True) as shared,
            closing(self._workers(options, Path(shared))) as workers,
            Run(self.folder, options) as run,
        ):
            self.tally = run.tally
            for ended in schedule(plans(self.inputs), workers, options, in_sitemap):
                self.stored += bool(ended)
                watch(ended and run.store(ended[0], *ended[1]))
            run.forget_failures(filter(None, map(_place, self.inputs.names)))

    def _workers(self, options: Options, shared_folder: Path) -> Workers:
        if not self._scheduler:
            return Processes(options, self._jobs, shared_folder)
        from imgfilter.batch.cluster import Cluster

        return Cluster(options, self._scheduler)

    def _run_parts(self, options: Options, watch: Watch) -> None:
        from imgfilter.batch.executors import DaskExecutor, LocalExecutor
        from imgfilter.batch.jobs import Job
        from imgfilter.batch.part_work import Order, Report
        from imgfilter.batch.parted import run_parts
        from imgfilter.store.claim import mark_for_parts
        from imgfilter.store.resuming import settings_digest

        order = Order(Job.of(options), str(self.folder.absolute()), settings_digest(options))
        reports: dict[str, Report] = {}
        with closing(
            DaskExecutor(order, self._scheduler) if self._scheduler else LocalExecutor(order, self._jobs)
        ) as executor:
            mark_for_parts(self.folder)
            try:
                for ended in run_parts(shares_of(self.inputs), executor):
                    if ended:
                        share, report = ended
                        if share.name not in reports:
                            self.stored, self.skipped = self.stored + report.is_new, self.skipped + (not report.is_new)
                        reports[share.name] = Report(report.tally)
                        for record in report.errors:
                            watch(record)
                    watch(None)
            finally:
                for report in reports.values():
                    self.tally += report.tally
                self.tally["parts"] = len(reports)


def _place(given: str) -> str:
    """An input's name, whatever the working directory. A URL is one source, and may hold a password."""
    return "" if "://" in given or given in ("-", "") else os.path.abspath(given)  # noqa: PTH100 (it also folds "..")
