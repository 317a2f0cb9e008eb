"""One run on an output folder: which sources still need doing, and what became of them all."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, fields, replace
from itertools import chain, count
from pathlib import Path
from typing import Self

from imgfilter.options import Options
from imgfilter.record import Packed
from imgfilter.sources import FileSource, Source
from imgfilter.sources.marks import content_of, is_unchanged, mark_file
from imgfilter.store.files import are_whole, folder_name
from imgfilter.store.folder import Folder
from imgfilter.store.records import Line


@dataclass(frozen=True)
class Task:
    """A source to extract, under the name that its record will have, and the folder for its files."""

    source: Source
    folder: str
    key: str
    mark: str
    given: str


class Run:
    """Holds the folder until it is closed. After that, `tally` counts what the run's sources came to.

    Its keys are statuses, "cause:" and a cause, and "inputs", "earlier", "spared", "pictures", "duplicate pictures",
    "missing", "failed pictures", "opted out", "truncated" and "unwritten".
    """

    def __init__(self, folder: Path, options: Options) -> None:
        self._options, self._settings = options, _digest(options)
        self._folder = Folder(folder)
        self._database = self._folder.database
        self._database.execute("CREATE TABLE seen (key PRIMARY KEY, source UNIQUE, tally)")
        self._spared: set[str] = set()
        self._is_closed = False
        self.tally = Counter[str]()

    def plan(self, source: Source, given: str = "", *, again: bool = False) -> Task | Line | None:
        """The task for a source, or its line if an earlier run did it, or None if this run has met it already.

        `given` is the input in which it was found. With `again`, a source that was met is looked at anew.
        """
        key = _storable(source.key)
        met = self._database.execute("SELECT source FROM seen WHERE key = ?", (key,)).fetchone()
        if met and not again:
            return None
        name = met[0] if met else self._name_for(source, key)
        self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, NULL)", (key, name))
        old = self._line_of(name)
        mark = source.mark(old["input"]["mark"] if old else "")
        if old and self._is_done(old, source, mark):
            self.tally["earlier"] += not met
            self._count(old)
            return old
        if old:  # its copies must not rely on it any longer
            self._folder.duplicates.withdraw(old)
        source = replace(source, name=name)
        return Task(source, folder_name(name, content_of(mark), self._settings), key, mark, _storable(given))

    def store(self, task: Task, packed: Packed, asked: Iterable[str] = ()) -> Line:
        """Write the task's record. `asked` are the URLs that its page looked up in its source.

        A failure does not replace a good record, as a site that is down or a wrong option would empty the folder.
        Only a file that has itself changed loses its record that way.
        """
        old = self._line_of(task.source.name) if packed.line["status"] == "error" else None
        if old and old["status"] != "error" and not _has_changed(task, old):
            self._folder.duplicates.add(old)
            self._count(packed.line)
            self._spared.add(task.source.name)
            self.tally["spared"] += 1
            return packed.line
        files = task.source.neighbours(asked) if isinstance(task.source, FileSource) else {}
        packed.line["options"]["model"] = self._options.model  # a cluster reads a copy
        packed.line["input"] = {
            "key": task.key,
            "given": task.given,
            "settings": self._settings,
            "mark": task.mark,
            "files": {name: mark_file(path) for name, path in files.items()},
        }
        line = self._folder.add(packed, skip_duplicates=self._options.skip_duplicates)
        self._count(line)
        return line

    def forget_failures(self, inputs: Iterable[str]) -> None:
        """Drop the old error records of sources that the inputs no longer hold, such as a mended list's bad line."""
        given = set(map(_storable, inputs))
        unseen = "SELECT source, failed_in FROM lines WHERE failed_in > '' AND source NOT IN (SELECT source FROM seen)"
        for source, failed_in in self._database.execute(unseen).fetchall():
            if failed_in in given:
                self._folder.forget(source)

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        with closing(self._folder):
            for line in self._folder.tidy():
                if line["source"] not in self._spared:
                    self._count(line)
            for (tally,) in self._database.execute("SELECT tally FROM seen WHERE tally IS NOT NULL"):
                self.tally.update(json.loads(tally))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _line_of(self, name: str) -> Line | None:
        with suppress(KeyError):
            return self._folder.line_of(name)
        return None

    def _name_for(self, source: Source, key: str) -> str:
        """The name that the source had before, or its own. Another input may have that, as a relative path may."""
        usual = filter(None, (self._folder.source_with(key), _storable(source.name), key))
        names = chain(usual, (f"{key} ({number})" for number in count(2)))
        return next(name for name in names if self._may_take(name, source, key))

    def _may_take(self, name: str, source: Source, key: str) -> bool:
        if self._database.execute("SELECT 1 FROM seen WHERE source = ?", (name,)).fetchone():
            return False
        if not (old := self._line_of(name)) or old["status"] == "error" or old["input"]["key"] == key:
            return True
        has_moved = isinstance(source, FileSource) and not os.path.lexists(old["input"]["key"])
        return has_moved and content_of(source.mark()) == content_of(old["input"]["mark"])

    def _is_done(self, old: Line, source: Source, mark: str) -> bool:
        was = old["input"]
        if old["status"] == "error":
            return False
        if isinstance(source, FileSource) and not mark:
            return True  # the file is gone, and its record is all that is left of it
        if was["settings"] != self._settings or content_of(was["mark"]) != content_of(mark):
            return False
        if isinstance(source, FileSource) and was["files"]:
            folder = source.path.resolve().parent
            if not all(is_unchanged(folder / name, known) for name, known in was["files"].items()):
                return False
        has_picture = self._folder.duplicates.has_picture
        skipped = (each["duplicate_of"] for each in old["pictures"] if not each["file"])
        is_covered = all(has_picture(first) if first else old["duplicate_of"] for first in skipped)
        return is_covered and are_whole(self._folder.path, old)

    def _count(self, line: Line) -> None:
        pictures = line["pictures"]
        copies = [each for each in pictures if each["duplicate_of"] or line["duplicate_of"]]
        tally = {
            "inputs": 1,
            line["status"]: 1,
            "pictures": len(pictures),
            "duplicate pictures": len(copies),
            "unwritten": sum(not each["file"] for each in pictures) - sum(not each["file"] for each in copies),
            "missing": line["missing"],
            "failed pictures": len(line["failed_pictures"]),
            "opted out": int(bool(line["skipped"])),
            "truncated": int(line["truncated"]),
        } | ({f"cause:{line['cause']}": 1} if line["cause"] else {})
        self._database.execute("UPDATE seen SET tally = ? WHERE source = ?", (json.dumps(tally), line["source"]))


def _has_changed(task: Task, old: Line) -> bool:
    return isinstance(task.source, FileSource) and content_of(task.mark) != content_of(old["input"]["mark"])


def _storable(name: str) -> str:
    """Spell out the bytes of a file name that are no text."""
    return name.encode(errors="backslashreplace").decode()


def _digest(options: Options) -> str:
    """Of the settings that shape a record. Of a secret it holds only that there is one."""
    model = options.model and content_of(mark_file(Path(options.model).expanduser()))
    options = replace(options, model=model)
    settings = {
        each.name: bool(value) if each.metadata.get("secret") else value
        for each in fields(options)
        if not each.metadata.get("neutral") and (value := getattr(options, each.name)) != each.default
    }
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]
