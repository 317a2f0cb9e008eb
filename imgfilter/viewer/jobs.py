"""Slow work, such as splitting a page or embedding pictures, during which the visitor gets a page that says so."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 0.4
_REMEMBERED = 8


class StillWorking(Exception):
    """Its message says at what."""


class Jobs(Generic[T]):
    def __init__(self) -> None:
        self._lock, self._jobs = threading.Lock(), OrderedDict[Hashable, Future[T]]()

    def result(self, key: Hashable, work: Callable[[], T], doing: str, *, keep: bool) -> T:
        """Start the work unless it is under way. Raises StillWorking if it takes a while. Unless we are to `keep` the
        result, the next call starts afresh."""
        with self._lock:
            if key not in self._jobs:
                self._jobs[key] = Future()
                threading.Thread(target=_run, args=(self._jobs[key], work), daemon=True).start()
            job = self._jobs[key]
            self._jobs.move_to_end(key)
            if len(self._jobs) > _REMEMBERED:
                self._jobs.popitem(last=False)
        if not wait([job], _PATIENCE_SECONDS).done:
            raise StillWorking(doing)
        if job.exception() or not keep:
            with self._lock:
                self._jobs.pop(key, None)
        return job.result()


def _run(job: Future[T], work: Callable[[], T]) -> None:
    try:
        job.set_result(work())
    except Exception as error:
        job.set_exception(error)
