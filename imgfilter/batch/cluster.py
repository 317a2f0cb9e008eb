"""Workers on a Dask cluster. Inputs and results travel as bytes, so it needs none of our files."""

import pickle
import queue
import time
import uuid
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter.batch.dask import ThreadCount, WorkerDied, connect, disconnect, result_of
from imgfilter.batch.jobs import Job
from imgfilter.causes import Cause
from imgfilter.options import Options
from imgfilter.pipeline.extractor import Outcome
from imgfilter.pipeline.work import failure, work
from imgfilter.store import Task

_Payload = NDArray[np.uint8]

_GROUPS_PER_THREAD, _LEAST_GROUPS = 3, 4
_GROUP_SECONDS, _GROUP_INPUTS, _GROUP_BYTES = 1, 32, 16 << 20  # the most that goes into one
_MOST_BYTES = 1 << 30  # of inputs under way, which the scheduler holds in memory
_MOST_ROUNDS = 8  # of opening a page with the files that it asked for the last time


@dataclass
class _Attempt:
    """A task on the cluster. `known` are the URLs that went with it, or None if it has no files to look up."""

    task: Task
    asked: set[str] = field(default_factory=set)
    known: set[str] | None = None
    rounds: int = 0


@dataclass
class _Group:
    """The inputs that go as one Dask task, since a task costs the client several times what an input does."""

    attempts: list[_Attempt] = field(default_factory=list)
    payloads: list[_Payload] = field(default_factory=list)
    size: int = 0
    is_isolated: bool = False
    """It holds one input alone, to learn whether that is what killed workers."""


class Cluster:
    def __init__(self, options: Options, address: str) -> None:
        self._options, self._address, self._job = options, address, Job.of(options)
        self._client = connect(address)
        self._open, self._suspects = _Group(), deque[_Attempt]()
        self._sent: dict[Any, _Group] = {}
        self._seconds_each: float = _GROUP_SECONDS
        self._ended = queue.SimpleQueue[Any]()
        self._bytes, self._threads = 0, ThreadCount(self._client, address)
        self._setup = self._client.submit(bytes, pickle.dumps(self._job), key=f"imgfilter-setup-{self._job.name}")

    def has_room(self, task: Task) -> bool:
        room = max(_GROUPS_PER_THREAD * self._threads(), _LEAST_GROUPS)
        return len(self._sent) < room and self._bytes < _MOST_BYTES

    def submit(self, task: Task) -> None:
        self._add(_Attempt(task))

    def collect(self, timeout: float) -> list[tuple[Task, Outcome]]:
        self._threads()  # which notices a lost scheduler
        self._send_open()
        if self._suspects and not any(group.is_isolated for group in self._sent.values()):
            self._open.is_isolated = True
            self._add(self._suspects.popleft())
            self._send_open()
        try:
            future = self._ended.get(timeout=timeout)
        except queue.Empty:
            return []
        return list(self._unpack(future))

    def close(self) -> None:
        self._sent.clear()  # which cancels the tasks
        disconnect(self._client, self._job.name)

    def _add(self, attempt: _Attempt) -> None:
        source, group = attempt.task.source.portable(attempt.asked, self._options), self._open
        attempt.known = None if source.carried is None else set(source.carried)
        group.attempts.append(attempt)
        group.payloads.append(_payload(source))
        group.size += len(group.payloads[-1])
        if len(group.attempts) >= min(_GROUP_INPUTS, _GROUP_SECONDS / self._seconds_each) or group.size > _GROUP_BYTES:
            self._send_open()

    def _send_open(self) -> None:
        if not self._open.attempts:
            return
        group, self._open = self._open, _Group()
        key = f"imgfilter-{uuid.uuid4().hex}"
        future = self._client.submit(_work, self._setup, *group.payloads, key=key)
        group.payloads.clear()
        self._sent[future] = group
        self._bytes += group.size
        future.add_done_callback(self._ended.put)

    def _unpack(self, future: Any) -> Iterator[tuple[Task, Outcome]]:
        group = self._sent.pop(future)
        self._bytes -= group.size
        try:
            seconds, outcomes = pickle.loads(result_of(future, self._client, self._address).data)
        except WorkerDied:  # Dask has tried several, and blames all that they held
            if group.is_isolated:
                task = group.attempts[0].task
                yield (
                    task,
                    failure(task.source, self._options, Cause.CRASH, "its workers died; it may need more memory"),
                )
            else:
                self._suspects += group.attempts
            return
        self._seconds_each = (self._seconds_each + seconds) / 2
        for attempt, outcome in zip(group.attempts, outcomes, strict=True):
            if self._lacked_files(attempt, outcome):
                self._add(attempt)
            else:
                yield attempt.task, outcome

    def _lacked_files(self, attempt: _Attempt, outcome: Outcome) -> bool:
        """Whether the page asked for files that we have and did not send."""
        attempt.rounds += 1
        attempt.asked |= outcome.asked
        if attempt.known is None or outcome.asked <= attempt.known or attempt.rounds >= _MOST_ROUNDS:
            return False
        fuller = attempt.task.source.portable(outcome.asked, self._options).carried
        return fuller is not None and any(fuller.get(url) for url in outcome.asked - attempt.known)


def _payload(value: object) -> _Payload:
    """Dask neither looks into an array nor copies it."""
    return np.frombuffer(pickle.dumps(value), np.uint8)


def _work(job: bytes, *payloads: _Payload) -> _Payload:
    """On a worker: the seconds that an input took, and the outcomes."""
    extractor, began = pickle.loads(job).extractor(), time.perf_counter()
    outcomes = [work(extractor, pickle.loads(each.data)) for each in payloads]
    return _payload(((time.perf_counter() - began) / len(outcomes), outcomes))
