"""When a URL may be opened: a few at a time on each host, and after a pause when its server is in trouble."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from imgfilter.batch.workers import Workers
from imgfilter.causes import Cause
from imgfilter.net.responses import MAX_PAUSE_SECONDS, pause_after
from imgfilter.options import Options
from imgfilter.pipeline.extractor import Outcome
from imgfilter.pipeline.work import failure
from imgfilter.store import Task


@dataclass
class _Host:
    """`resting` is the time until which its server asked to be left alone."""

    waiting: deque[Task] = field(default_factory=deque)
    running: int = 0
    resting: float = 0


class Hosts:
    """Stands before the workers, and holds back the tasks whose turn has not come."""

    def __init__(self, options: Options, workers: Workers) -> None:
        self._options, self._workers = options, workers
        self._hosts: dict[str, _Host] = {}
        self._retries: list[tuple[float, Task]] = []
        self._failures: dict[str, int] = {}

    def add(self, task: Task) -> None:
        self._host(task).waiting.append(task)

    def collect(self, timeout: float) -> list[tuple[Task, Outcome]]:
        """Start what may start, and give the tasks that have ended for good."""
        ended = list(self._start())
        for task, outcome in self._workers.collect(0 if ended else timeout):
            if not (task.source.host and self._tries_again(task, outcome)):
                ended.append((task, outcome))
        return ended

    def _host(self, task: Task) -> _Host:
        return self._hosts.setdefault(task.source.host or "", _Host())

    def _start(self) -> Iterator[tuple[Task, Outcome]]:
        now = time.monotonic()
        for due, task in self._retries:
            if due <= now:
                self._host(task).waiting.appendleft(task)
        self._retries = [retry for retry in self._retries if retry[0] > now]
        for name, host in list(self._hosts.items()):
            while host.waiting and host.resting > now + MAX_PAUSE_SECONDS:
                task, detail = host.waiting.popleft(), f"{name} asked for {host.resting - now:,.0f} s; run again later"
                yield task, failure(task.source, self._options, Cause.HOST_RESTING, detail)
            while host.waiting and host.resting <= now and host.running < self._options.per_host:
                if not self._workers.has_room(host.waiting[0]):
                    return
                self._workers.submit(host.waiting.popleft())
                host.running += 1
            if not (host.waiting or host.running or host.resting > now):
                del self._hosts[name]

    def _tries_again(self, task: Task, outcome: Outcome) -> bool:
        host, now = self._host(task), time.monotonic()
        host.running -= 1
        failures = self._failures.pop(task.key, 0)
        if not (outcome.record.cause and outcome.record.cause.is_transient):
            return False
        asked = outcome.record.retry_after or 0
        host.resting = max(host.resting, now + asked)
        if failures >= self._options.retries or asked > MAX_PAUSE_SECONDS:
            return False
        self._failures[task.key] = failures + 1
        self._retries.append((now + pause_after(failures + 1), task))
        return True
