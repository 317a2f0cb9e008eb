"""One run on an output folder: which sources still need doing, and what became of them all."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Self

from imgfilter.options import Options
from imgfilter.record import InputState, Record
from imgfilter.sources import Source
from imgfilter.store.folder import Folder
from imgfilter.store.resuming import from_history, is_done, settings_digest
from imgfilter.store.tally import tally_of


@dataclass(frozen=True)
class Task:
    """A source to extract, under the name that its record will have. `InputState` explains the other fields."""

    source: Source
    key: str
    stamp: str
    given: str


class Run:
    """Holds the folder until it is closed.

    After that, `tally` has the sum of `tally_of` over the run's sources, and how many of them were done "earlier",
    were "restored" from the history, "replaced" a record, or failed and "spared" their earlier record.
    """

    def __init__(self, folder: Path, options: Options) -> None:
        self._options, self._settings = options, settings_digest(options)
        self._folder = Folder(folder)
        self._database = self._folder.database
        self._database.execute("CREATE TABLE seen (secret_key PRIMARY KEY, key UNIQUE, source UNIQUE, tally)")
        self._spared: set[str] = set()
        self._withdrawn: set[str] = set()
        self._is_closed = False
        self.tally = Counter[str]()

    def plan(self, source: Source, given: str = "", *, again: bool = False) -> Task | Record | None:
        """The task for a source, or its record if an earlier run did it, or None if this run has met it already.

        `given` is the input in which it was found. With `again`, a source that was met is looked at anew.
        """
        secret_key = _storable(source.secret_key)
        met = self._database.execute("SELECT key, source FROM seen WHERE secret_key = ?", (secret_key,)).fetchone()
        if met and not again:
            return None
        key, name = met or self._key_and_name(source)
        self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, NULL)", (secret_key, key, name))
        old = self._folder.record_of(name)
        stamp = source.stamp(old.input.stamp if old and old.input else "")
        if old and is_done(self._folder, old, source, stamp, self._settings):
            self.tally["earlier"] += not met
            return self._counted(old)
        if earlier := from_history(self._folder, key, source, stamp, self._settings):
            self.tally["restored"] += 1
            return self._add(replace(earlier, source=name), old)
        return Task(replace(source, name=name), key, stamp, _storable(given))

    def store(self, task: Task, record: Record, asked: Iterable[str] = ()) -> Record:
        """Write the task's record. `asked` are the URLs that its page looked up in its source.

        A failure does not replace a good record, as a site that is down or a wrong option would empty the folder.
        Only a file that has itself changed loses its record that way, to the history.
        """
        source, old = task.source, self._folder.record_of(task.source.name)
        if (
            record.status == "error"
            and old
            and old.status != "error"
            and old.input
            and not source.has_changed_since(old.input.stamp)
        ):
            self._spared.add(source.name)
            self.tally["spared"] += 1
            return self._counted(replace(record, source=source.name))
        state = InputState(
            key=task.key,
            given=task.given,
            settings=self._settings,
            stamp=task.stamp,
            dependencies=source.dependencies(asked),
        )
        # A cluster's workers have their own paths in their options.
        return self._add(replace(record, source=source.name, input=state, options=self._options), old)

    def withdraw(self, task: Task) -> bool:
        """Take back a task that is to have no record, so that its source may be planned again. That works once."""
        if task.key in self._withdrawn:
            return False
        self._withdrawn.add(task.key)
        self._database.execute("DELETE FROM seen WHERE key = ?", (task.key,))
        return True

    def forget_failures(self, inputs: Iterable[str]) -> None:
        """Drop the old error records of sources that the inputs no longer hold, such as a mended list's bad line."""
        given = set(map(_storable, inputs))
        for source, failed_in in self._folder.failures():
            if failed_in in given and not self._has_seen("source", source):
                self._folder.forget(source)

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        with closing(self._folder):
            for record in self._folder.tidy():
                if record.source not in self._spared:
                    self._counted(record)
            for (tally,) in self._database.execute("SELECT tally FROM seen WHERE tally IS NOT NULL"):
                self.tally.update(json.loads(tally))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _add(self, record: Record, old: Record | None) -> Record:
        record = self._folder.add(record)
        self.tally["replaced"] += bool(old and old.status != "error")
        return self._counted(record)

    def _counted(self, record: Record) -> Record:
        self._database.execute(
            "UPDATE seen SET tally = ? WHERE source = ?", (json.dumps(tally_of(record)), record.source)
        )
        return record

    def _has_seen(self, column: str, value: str) -> bool:
        return bool(self._database.execute(f"SELECT 1 FROM seen WHERE {column} = ?", (value,)).fetchone())

    def _key_and_name(self, source: Source) -> tuple[str, str]:
        """The name that the source had before, or its own. Another input may have that, as a relative path may."""
        key = next(key for key in _numbered(_storable(source.key)) if not self._has_seen("key", key))
        names = chain(filter(None, (self._folder.source_with(key), _storable(source.name))), _numbered(key))
        return key, next(name for name in names if self._may_take(name, source, key))

    def _may_take(self, name: str, source: Source, key: str) -> bool:
        if self._has_seen("source", name):
            return False
        if self._folder.source_with(key) == name or not (old := self._folder.record_of(name)) or old.status == "error":
            return True
        return old.input is not None and source.has_moved_from(old.input.key, old.input.stamp)


def _numbered(key: str) -> Iterator[str]:
    return chain([key], (f"{key} ({number})" for number in count(2)))


def _storable(name: str) -> str:
    """Spell out the bytes of a file name that are no text."""
    return name.encode(errors="backslashreplace").decode()
