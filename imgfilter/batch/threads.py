"""Tasks on the threads of this process."""

import queue
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from enum import Enum, auto

from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.pipeline.extractor import Outcome
from imgfilter.pipeline.work import work
from imgfilter.sources import Source
from imgfilter.store import Task


class Load(Enum):
    """What a task spends its time on."""

    COMPUTING = auto()
    RENDERING = auto()
    DOWNLOADING = auto()
    DOWNLOADING_FILES = auto()
    """A stored page, which asks for many files at once."""

    @staticmethod
    def of(source: Source, options: Options) -> "Load":
        if source.needs_browser(options):
            return Load.RENDERING
        if not source.may_download(options):
            return Load.COMPUTING
        return Load.DOWNLOADING if source.host else Load.DOWNLOADING_FILES


THREADS = {Load.COMPUTING: 1, Load.RENDERING: 4, Load.DOWNLOADING: 128, Load.DOWNLOADING_FILES: 16}
"""How many tasks of a kind one process has under way."""


class Pools:
    """A pool of threads for each kind of load. Threads start as they are needed."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor
        self._pools = {load: ThreadPoolExecutor(threads) for load, threads in THREADS.items()}

    def start(self, source: Source) -> Future[Outcome]:
        return self._pools[Load.of(source, self._extractor.options)].submit(work, self._extractor, source)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)


class Threads:
    """`Workers` for a process that does a part by itself."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor, self._pools = extractor, Pools(extractor)
        self._running = Counter[Load]()
        self._ended = queue.SimpleQueue[tuple[Task, Future[Outcome]]]()

    def has_room(self, task: Task) -> bool:
        load = self._load(task)
        return self._running[load] < THREADS[load]

    def submit(self, task: Task) -> None:
        self._running[self._load(task)] += 1
        self._pools.start(task.source).add_done_callback(lambda future: self._ended.put((task, future)))

    def collect(self, timeout: float) -> list[tuple[Task, Outcome]]:
        try:
            task, future = self._ended.get(timeout=timeout)
        except queue.Empty:
            return []
        self._running[self._load(task)] -= 1
        return [(task, future.result())]

    def close(self) -> None:
        self._pools.close()

    def _load(self, task: Task) -> Load:
        return Load.of(task.source, self._extractor.options)
