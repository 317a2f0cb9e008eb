"""Worker processes on this machine. They only compute: the parent alone writes, so an orphan can do no harm."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path

from imgfilter.batch.threads import THREADS, Load, Pools
from imgfilter.causes import Cause
from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.pipeline.extractor import Outcome
from imgfilter.pipeline.warming import load_numba
from imgfilter.pipeline.work import failure
from imgfilter.resources import tune_memory
from imgfilter.store import Task

# Pages spend half their time waiting. A browser is slow to start, so one serves two cores.
_CORES_PER_BROWSER = 2
_PAGES_PER_CORE = THREADS[Load.RENDERING] // _CORES_PER_BROWSER
_QUEUED = 2  # tasks that only compute: one at work, and the next at hand
_CLOSING_SECONDS = 8


class _Worker:
    def __init__(self, options: Options, shared_folder: Path, others: list[Connection], *, renders: bool) -> None:
        # A fork starts with our imports done, but is safe only on Linux and while we have no other thread.
        forks = sys.platform == "linux" and threading.active_count() == 1
        # Or each worker would load numba, and this process again to compare duplicates. A worker with a browser loses
        # no time that way, as it must wait for the browser to start.
        if forks and not renders:
            load_numba()
        context = multiprocessing.get_context("fork") if forks else multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        inherited = [*others, self.pipe] if forks else []
        self.process = context.Process(target=_serve, args=(far_end, options, shared_folder, inherited), daemon=True)
        self.process.start()
        far_end.close()
        self.tasks: dict[int, Task] = {}
        self.is_isolated = False
        """It runs one task alone, to learn whether that is what killed another worker."""


class Processes:
    """Up to `jobs` workers, each started when it is first needed."""

    def __init__(self, options: Options, jobs: int, shared_folder: Path) -> None:
        self._options, self._jobs, self._shared_folder = options, jobs, shared_folder
        self._workers: dict[int, _Worker] = {}
        self._suspects = deque[Task]()

    def has_room(self, task: Task) -> bool:
        return not self._suspects and self._place_for(task) is not None

    def submit(self, task: Task) -> None:
        place = self._place_for(task)
        assert place is not None
        self._send(place, task)

    def collect(self, timeout: float) -> list[tuple[Task, Outcome]]:
        ended = []
        ready = wait([worker.pipe for worker in self._workers.values()], timeout)
        for place, worker in [each for each in self._workers.items() if each[1].pipe in ready]:
            try:
                number, outcome = worker.pipe.recv()
            except (EOFError, OSError):
                ended += self._remove_dead(self._workers.pop(place))
                continue
            if isinstance(outcome, BaseException):
                raise outcome
            ended.append((worker.tasks.pop(number), outcome))
            worker.is_isolated = False
        for place in range(self._jobs):
            if self._suspects and not self._load(place):
                self._send(place, self._suspects.popleft()).is_isolated = True
        return ended

    def close(self) -> None:
        for worker in self._workers.values():
            worker.pipe.close()
        for worker in self._workers.values():
            worker.process.join(_CLOSING_SECONDS)
            worker.process.kill()

    def _load(self, place: int) -> int:
        return len(self._workers[place].tasks) if place in self._workers else 0

    def _place_for(self, task: Task) -> int | None:
        kind = Load.of(task.source, self._options)
        room = dict.fromkeys(range(self._jobs), max(THREADS[kind], _QUEUED))
        if kind == Load.RENDERING:
            places = range(0, self._jobs, _CORES_PER_BROWSER)
            room = {place: _PAGES_PER_CORE * min(_CORES_PER_BROWSER, self._jobs - place) for place in places}
        isolated = {place for place, worker in self._workers.items() if worker.is_isolated}
        free = (place for place in room if self._load(place) < room[place] and place not in isolated)
        return min(free, key=self._load, default=None)

    def _send(self, place: int, task: Task) -> _Worker:
        if place not in self._workers:
            renders = Load.of(task.source, self._options) == Load.RENDERING
            others = [worker.pipe for worker in self._workers.values()]
            self._workers[place] = _Worker(self._options, self._shared_folder, others, renders=renders)
        worker = self._workers[place]
        worker.tasks[id(task)] = task
        with suppress(OSError):  # it has died, which collect finds
            worker.pipe.send((id(task), task.source))
        return worker

    def _remove_dead(self, worker: _Worker) -> list[tuple[Task, Outcome]]:
        worker.pipe.close()
        worker.process.kill()
        worker.process.join()
        if not worker.is_isolated:
            self._suspects += worker.tasks.values()
            return []
        detail = f"its worker died twice (exit code {worker.process.exitcode}); it may need more memory"
        return [(task, failure(task.source, self._options, Cause.CRASH, detail)) for task in worker.tasks.values()]


def _serve(pipe: Connection, options: Options, shared_folder: Path, inherited: list[Connection]) -> None:
    """Work until the parent hangs up or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for end in inherited:
        end.close()
    tune_memory()
    extractor, sender = Extractor(options, shared_folder=shared_folder), ThreadPoolExecutor(1)
    pools = Pools(extractor)

    def answer(number: int, done: Future[Outcome]) -> None:
        try:
            pipe.send((number, done.exception() or done.result()))
        except BaseException:
            os._exit(1)  # the parent would wait for ever

    def answer_soon(number: int, done: Future[Outcome]) -> None:
        sender.submit(answer, number, done)  # so that work goes on while the parent is busy

    with suppress(EOFError, OSError):
        while True:
            number, source = pipe.recv()
            job = pools.start(source)
            job.add_done_callback(partial(answer_soon, number))
    extractor.close()
    os._exit(0)  # without waiting for threads whose results nobody wants
