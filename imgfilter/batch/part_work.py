"""What a worker does for one part: it reads its share of the inputs, extracts them, and writes the results."""

from __future__ import annotations

import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from imgfilter.batch.jobs import Job
from imgfilter.batch.scheduling import schedule
from imgfilter.batch.threads import Threads
from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.places import as_path, write_at_once
from imgfilter.record import InputState, Record
from imgfilter.sources import Source
from imgfilter.sources.archives import ArchiveSource
from imgfilter.sources.shares import Share
from imgfilter.sources.stamps import content_of
from imgfilter.sources.warc import Catalogue, pages_in
from imgfilter.store import Task
from imgfilter.store.part_writing import EarlierPart, PartWriter
from imgfilter.store.parts import PARTS
from imgfilter.store.resuming import is_up_to_date
from imgfilter.store.tally import tally_of

_SHOWN_ERRORS = 3
# Another try would end the same way, so these do not keep a part from being done. Nor does a bad page in an archive.
_LASTING = (
    Cause.ROBOTS,
    Cause.NOT_AN_IMAGE,
    Cause.NOT_A_PAGE,
    Cause.TOO_LARGE,
    Cause.BAD_URL,
    Cause.http(404),
    Cause.http(410),
)
_WORKERS_FAULTS = Cause.TIME_OUT, Cause.CRASH, Cause.BROWSER, Cause.OUT_OF_MEMORY

Crawl = tuple[tuple[ArchiveSource, str], ...]
"""Archives whose pages may have their files in each other, each with the name of its index among the parts."""


@dataclass(frozen=True)
class Order:
    """What is the same for all parts of a run. `settings` is the hash of its options."""

    job: Job
    folder: str
    settings: str


@dataclass
class Report:
    """`needs_crawl` says that nothing was done, since the archive is one of several that belong together."""

    tally: Counter[str] = field(default_factory=Counter)
    errors: list[Record] = field(default_factory=list)
    """The first few."""
    is_new: bool = True
    needs_crawl: bool = False

    def note(self, record: Record) -> None:
        if record.error and len(self.errors) < _SHOWN_ERRORS:
            self.errors.append(record)


def failed_part(share: Share, cause: Cause, detail: str) -> Report:
    name = (share.archive or share.sources[0]).name
    record = Record(source=name).failed(InputError(name, cause, detail))
    return Report(tally_of(record), [record])


def do_part(order: Order, share: Share, crawl: Crawl | None, is_alone: bool) -> Report:
    """With no `crawl`, an archive that holds more than HTML is put off, unless it `is_alone`."""
    try:
        stamps = [(each.key, content_of(each.stamp())) for each in filter(None, [share.archive, *share.sources])]
        state, crawl_name = _digest(order.settings, stamps), _digest([name for _, name in crawl]) if crawl else ""
        with closing(EarlierPart(as_path(order.folder), share.name)) as earlier:
            had = earlier.manifest
            is_restored = earlier.restore(state)
            if earlier.manifest and earlier.manifest.crawl and not (crawl or is_alone):
                return Report(needs_crawl=True)
            if earlier.manifest and earlier.is_done(state) and (not crawl or earlier.manifest.crawl == crawl_name):
                tally = Counter(earlier.manifest.tally)
                tally["restored" if is_restored else "earlier"] = tally["inputs"]
                report = Report(tally, is_new=False)
            elif (sources := _sources(order, share, crawl, is_alone)) is None:
                return Report(needs_crawl=True)
            else:
                report = _Part(order, share, earlier).write(sources, state, crawl_name)
            if had and earlier.manifest and had.state != earlier.manifest.state:
                report.tally["replaced"] = had.tally.get("inputs", 0) - had.tally.get("error", 0)
            return report
    except InputError as error:
        return failed_part(share, error.cause, error.detail)
    except OSError as error:
        return failed_part(share, Cause.UNWRITABLE, f"its part in {order.folder}: {error.strerror or error}")


def index_archive(order: Order, share: Share) -> str | None:
    """Store where the archive's records lie, for the other workers. Gives the index's name, or None if it fails."""
    assert share.archive
    try:
        path = as_path(order.folder) / PARTS / f"{share.name}-{_digest(share.archive.stamp())}.index"
    except InputError:
        return None
    if not path.exists():
        (catalogue := Catalogue()).add(share.archive.name, share.archive.place)
        write_at_once(path, catalogue.index_of(share.archive.name))
    return path.name


def _sources(order: Order, share: Share, crawl: Crawl | None, is_alone: bool) -> Iterable[Source] | None:
    if not (archive := share.archive):
        return share.sources
    if crawl:
        return pages_in(_pooled(order.folder, crawl), archive.name)
    (catalogue := Catalogue()).add(archive.name, archive.place, copy=True)
    if (fault := catalogue.archives[archive.name].fault) and fault.cause != Cause.DAMAGED_ARCHIVE:
        raise fault
    if is_alone or catalogue.is_self_contained(has_pictures=not order.job.options.text_only):
        return pages_in(catalogue, archive.name, may_be_empty=not is_alone or archive.stands_alone)
    return None


@lru_cache(1)
def _pooled(folder: str, crawl: Crawl) -> Catalogue:
    """A process loads a crawl's indexes once."""
    catalogue = Catalogue()
    for archive, index in crawl:
        catalogue.add_indexed(archive.name, archive.place, (as_path(folder) / PARTS / index).read_bytes())
    return catalogue


class _Part:
    """One try at a part. The earlier part's records that still hold are carried over."""

    def __init__(self, order: Order, share: Share, earlier: EarlierPart) -> None:
        self._order, self._share, self._earlier, self._options = order, share, earlier, order.job.options
        self._report, self._is_complete = Report(), True

    def write(self, sources: Iterable[Source], state: str, crawl: str) -> Report:
        with (
            tempfile.TemporaryDirectory(prefix="imgfilter-") as scratch,
            closing(PartWriter(as_path(self._order.folder), self._share.name, self._earlier, Path(scratch))) as writer,
            closing(Threads(self._order.job.extractor())) as workers,
        ):
            for task, (record, asked) in filter(None, schedule(self._plans(sources, writer), workers, self._options)):
                writer.add(self._to_store(task, record, asked))
            names = [each.name for each in filter(None, [self._share.archive, *self._share.sources[:1]])]
            writer.finish(names, state, crawl, is_complete=self._is_complete)
        self._report.tally += writer.tally
        return self._report

    def _plans(self, sources: Iterable[Source], writer: PartWriter) -> Iterator[Task | None]:
        keys = Counter[str]()
        for source in sources:
            keys[source.key] += 1  # two URLs may differ only in a secret
            key = source.key + f" ({keys[source.key]})" * (keys[source.key] > 1)
            old, stamp = self._earlier.record_of(key), source.stamp()
            if old and is_up_to_date(old, source, stamp, self._order.settings):
                writer.add(old)
                self._report.tally["earlier"] += 1
                yield None
            else:
                yield Task(source, key, stamp, "")

    def _to_store(self, task: Task, record: Record, asked: frozenset[str]) -> Record:
        self._report.note(record)
        may_pass = record.cause in _WORKERS_FAULTS or (record.cause not in _LASTING and not self._share.archive)
        self._is_complete &= not (record.incomplete or (record.cause and may_pass))
        if record.cause and (old := self._earlier.record_of(task.key)) and not old.cause:
            self._report.tally.update({"spared": 1, "error": 1, f"cause:{record.cause}": 1})
            return old  # a failure does not replace a good record
        dependencies = task.source.dependencies(asked)
        state = InputState(
            key=task.key, given="", settings=self._order.settings, stamp=task.stamp, dependencies=dependencies
        )
        return replace(record, input=state, options=self._options)


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:16]
