"""Results go into the folder in the order of their inputs, so that two runs write the same records.jsonl."""

import time
from collections import OrderedDict
from collections.abc import Iterator

from imgfilter.pipeline.extractor import Outcome
from imgfilter.store import Task

# Past these, a slow input is overtaken.
_MOST_SECONDS, _MOST_RESULTS, _MOST_BYTES = 10, 1000, 128 << 20


class InOrder:
    def __init__(self) -> None:
        self._queue = OrderedDict[str, None]()
        self._held: dict[str, tuple[Task, Outcome, float]] = {}
        self._overtaken: list[tuple[Task, Outcome]] = []
        self._bytes = 0

    def expect(self, task: Task) -> None:
        self._queue[task.key] = None

    def drop(self, task: Task) -> None:
        self._queue.pop(task.key, None)

    def put(self, task: Task, outcome: Outcome) -> None:
        if task.key in self._queue:
            self._held[task.key] = task, outcome, time.monotonic()
            self._bytes += _size(outcome)
        else:
            self._overtaken.append((task, outcome))

    def take(self) -> Iterator[tuple[Task, Outcome]]:
        while self._overtaken:
            yield self._overtaken.pop(0)
        while self._held and (next(iter(self._queue)) in self._held or self._is_overdue()):
            if held := self._held.pop(self._queue.popitem(last=False)[0], None):
                self._bytes -= _size(held[1])
                yield held[:2]

    def _is_overdue(self) -> bool:
        waited = time.monotonic() - next(iter(self._held.values()))[2]
        return waited > _MOST_SECONDS or len(self._held) > _MOST_RESULTS or self._bytes > _MOST_BYTES


def _size(outcome: Outcome) -> int:
    return sum(len(file.body) for file in outcome.record.files())
