"""Workers on a Dask cluster. Inputs and results travel as bytes, so it needs none of our files."""

import logging
import pickle
import queue
import tempfile
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter.errors import ArgumentError, ImgfilterError, SetupError
from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.pipeline.work import Outcome, failure, work
from imgfilter.sources.bundle import PageBundle, bundle
from imgfilter.store import Task
from imgfilter.version import __version__

_Load = NDArray[np.uint8]

_SHIPPED = ("model", "storage_state")
_PARCELS_PER_THREAD, _LEAST_PARCELS = 3, 4
_PARCEL_SECONDS, _PARCEL_INPUTS, _PARCEL_BYTES = 1, 32, 16 << 20  # the most that goes into one
_MOST_BYTES = 1 << 30  # of inputs under way, which the scheduler holds in memory
_MOST_ROUNDS = 8  # of opening a page with the files that it asked for the last time
_RECOUNT_SECONDS = 5
_CONNECTING_SECONDS = 10

_extractors: dict[str, Extractor] = {}
"""On a worker, each running job's extractor."""
_lock = threading.Lock()


@dataclass
class _Trip:
    """A task on the cluster. `known` are the URLs that went with it, or None if it has no files to look up."""

    task: Task
    asked: set[str] = field(default_factory=set)
    known: set[str] | None = None
    rounds: int = 0


@dataclass
class _Parcel:
    """The trips of one Dask task, which costs us several times what an input does."""

    trips: list[_Trip] = field(default_factory=list)
    loads: list[_Load] = field(default_factory=list)
    size: int = 0
    is_trial: bool = False
    """It holds one input alone, to learn whether that is what killed workers."""


class Cluster:
    def __init__(self, options: Options, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise SetupError("--scheduler needs Dask: pip install 'imgfilter[cluster]'") from error
        self._options, self._address, self._job = options, address, uuid.uuid4().hex
        try:
            self._client: Any = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ArgumentError(f"no Dask scheduler answers at {address}: {error}") from error
        warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would die with its worker
        self._open, self._suspects = _Parcel(), deque[_Trip]()
        self._sent: dict[Any, _Parcel] = {}
        self._seconds_each: float = _PARCEL_SECONDS
        self._ended = queue.SimpleQueue[Any]()
        self._bytes, self._counted = 0, -float("inf")
        self._threads: int | None = None
        for worker, found in self._client.run(version, "imgfilter", on_error="return").items():
            if found != __version__:
                self._client.close()
                raise SetupError(f"the worker {worker} needs imgfilter {__version__}; install it there")
        files = {name: Path(path).expanduser().read_bytes() for name in _SHIPPED if (path := getattr(options, name))}
        self._setup = self._client.submit(bytes, pickle.dumps((options, files)), key=f"imgfilter-setup-{self._job}")

    def has_room(self, task: Task) -> bool:
        self._count_threads()
        room = max(_PARCELS_PER_THREAD * (self._threads or 0), _LEAST_PARCELS)
        return len(self._sent) < room and self._bytes < _MOST_BYTES

    def submit(self, task: Task) -> None:
        self._add(_Trip(task))

    def collect(self, timeout: float) -> list[tuple[Task, Outcome]]:
        self._check_connection()
        self._count_threads()
        self._send_open()
        if self._suspects and not any(parcel.is_trial for parcel in self._sent.values()):
            self._open.is_trial = True
            self._add(self._suspects.popleft())
            self._send_open()
        try:
            future = self._ended.get(timeout=timeout)
        except queue.Empty:
            return []
        return list(self._unpack(future))

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be gone
            self._check_connection()
            self._client.cancel(list(self._sent))
            self._client.run(_end_job, self._job, on_error="ignore")
        self._client.close()

    def _count_threads(self) -> None:
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:  # clusters grow and shrink
            self._check_connection()
            threads = sum(self._client.nthreads().values())
            if not threads and self._threads != 0:
                logging.getLogger("imgfilter").warning("The cluster has no worker. Waiting for one.")
            self._threads, self._counted = threads, time.monotonic()

    def _add(self, trip: _Trip) -> None:
        source, parcel = bundle(trip.task.source, trip.asked, text_only=self._options.text_only), self._open
        trip.known = set(source.files) if isinstance(source, PageBundle) else None
        parcel.trips.append(trip)
        parcel.loads.append(_load((source, trip.task.folder)))
        parcel.size += len(parcel.loads[-1])
        if (
            len(parcel.trips) >= min(_PARCEL_INPUTS, _PARCEL_SECONDS / self._seconds_each)
            or parcel.size > _PARCEL_BYTES
        ):
            self._send_open()

    def _send_open(self) -> None:
        if not self._open.trips:
            return
        parcel, self._open = self._open, _Parcel()
        key = f"imgfilter-{uuid.uuid4().hex}"
        future = self._client.submit(_work, self._job, self._setup, *parcel.loads, key=key)
        parcel.loads.clear()
        self._sent[future] = parcel
        self._bytes += parcel.size
        future.add_done_callback(self._ended.put)

    def _unpack(self, future: Any) -> Iterator[tuple[Task, Outcome]]:
        from distributed import KilledWorker

        parcel = self._sent.pop(future)
        self._bytes -= parcel.size
        try:
            seconds, outcomes = pickle.loads(future.result().data)
        except KilledWorker:  # Dask has tried several, and blames all that they held
            if parcel.is_trial:
                task = parcel.trips[0].task
                yield task, failure(task.source, self._options, "crash", "its workers died; it may need more memory")
            else:
                self._suspects += parcel.trips
            return
        except ImgfilterError:
            raise
        except Exception as error:
            self._check_connection()
            raise SetupError(f"the cluster failed ({error!r}); the same command goes on from here") from error
        self._seconds_each = (self._seconds_each + seconds) / 2
        for trip, outcome in zip(parcel.trips, outcomes, strict=True):
            if self._lacked_files(trip, outcome):
                self._add(trip)
            else:
                yield trip.task, outcome

    def _lacked_files(self, trip: _Trip, outcome: Outcome) -> bool:
        """Whether the page asked for files that we have and did not send."""
        trip.rounds += 1
        trip.asked |= outcome.asked
        if trip.known is None or outcome.asked <= trip.known or trip.rounds >= _MOST_ROUNDS:
            return False
        fuller = bundle(trip.task.source, outcome.asked)
        return isinstance(fuller, PageBundle) and any(fuller.files[url] for url in outcome.asked - trip.known)

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise SetupError(f"the scheduler at {self._address} is gone; the same command goes on from here")


def _load(value: object) -> _Load:
    """Dask neither looks into an array nor copies it."""
    return np.frombuffer(pickle.dumps(value), np.uint8)


def _work(job: str, setup: bytes, *loads: _Load) -> _Load:
    """On a worker: the seconds that an input took, and the outcomes."""
    with _lock:
        if job not in _extractors:
            _extractors[job] = _extractor(*pickle.loads(setup))
        extractor = _extractors[job]
    began = time.perf_counter()
    outcomes = [work(extractor, *pickle.loads(load.data)) for load in loads]
    return _load(((time.perf_counter() - began) / len(outcomes), outcomes))


def _extractor(options: Options, files: dict[str, bytes]) -> Extractor:
    with tempfile.TemporaryDirectory(prefix="imgfilter-") as folder:
        paths: dict[str, Any] = {name: str(Path(folder, name)) for name in files}
        for name, data in files.items():
            Path(paths[name]).write_bytes(data)
        return Extractor(replace(options, **paths))


def _end_job(job: str) -> None:
    if extractor := _extractors.pop(job, None):
        threading.Thread(target=extractor.close).start()  # this is the worker's event loop
