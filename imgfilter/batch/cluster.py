"""Workers on a Dask cluster. Inputs and results travel as bytes, so it needs none of our files."""

import pickle
import queue
import tempfile
import threading
import time
import uuid
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from imgfilter.errors import ArgumentError, ImgfilterError, SetupError
from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.pipeline.work import Outcome, failure, work
from imgfilter.sources.bundle import PageBundle, bundle
from imgfilter.store import Task
from imgfilter.version import __version__

_SHIPPED = ("model", "storage_state")
_TASKS_PER_THREAD, _LEAST_TASKS = 3, 8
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
    size: int = 0
    rounds: int = 0
    has_killed: bool = False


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
        self._trips: dict[Any, _Trip] = {}
        self._ended = queue.SimpleQueue[Any]()
        self._bytes, self._room, self._counted = 0, 0, -float("inf")
        for worker, found in self._client.run(version, "imgfilter", on_error="return").items():
            if found != __version__:
                self._client.close()
                raise SetupError(f"the worker {worker} needs imgfilter {__version__}; install it there")
        files = {name: Path(path).expanduser().read_bytes() for name in _SHIPPED if (path := getattr(options, name))}
        self._setup = self._client.submit(bytes, pickle.dumps((options, files)), key=f"imgfilter-setup-{self._job}")

    def has_room(self, task: Task) -> bool:
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:  # clusters grow and shrink
            self._check_connection()
            threads = sum(self._client.nthreads().values())
            if not threads and not self._room:
                warnings.warn(f"the cluster at {self._address} has no worker yet; waiting for one", stacklevel=1)
            self._room, self._counted = max(_TASKS_PER_THREAD * threads, _LEAST_TASKS), time.monotonic()
        return len(self._trips) < self._room and self._bytes < _MOST_BYTES

    def submit(self, task: Task) -> None:
        self._send(_Trip(task))

    def collect(self, timeout: float) -> list[tuple[Task, Outcome]]:
        from distributed import KilledWorker

        self._check_connection()
        futures = []
        with suppress(queue.Empty):
            futures.append(self._ended.get(timeout=timeout))
            while True:
                futures.append(self._ended.get_nowait())
        if any(future.cancelled() for future in futures):
            raise self._lost()
        results = dict(self._client.gather([each for each in futures if each.status != "error"], errors="skip"))
        ended = []
        for future in futures:
            trip = self._trips.pop(future)
            self._bytes -= trip.size
            if future.key in results:
                outcome = pickle.loads(results[future.key])
                if self._lacked_files(trip, outcome):
                    self._send(trip)
                else:
                    ended.append((trip.task, outcome))
            elif not isinstance(error := future.exception(), KilledWorker | None):
                raise error if isinstance(error, ImgfilterError) else SetupError(f"a worker failed: {error!r}")
            elif trip.has_killed:
                detail = "its workers died; it may need more memory"
                ended.append((trip.task, failure(trip.task.source, self._options, "crash", detail)))
            else:  # Dask blames every task that was on the worker
                trip.has_killed = True
                self._send(trip)
        return ended

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be gone
            self._check_connection()
            self._client.cancel(list(self._trips))
            self._client.run(_end_job, self._job, on_error="ignore")
        self._client.close()

    def _send(self, trip: _Trip) -> None:
        source = bundle(trip.task.source, trip.asked)
        parcel = pickle.dumps((source, trip.task.folder))
        trip.known, trip.size = set(source.files) if isinstance(source, PageBundle) else None, len(parcel)
        key = f"imgfilter-{uuid.uuid4().hex}"
        future = self._client.submit(_work, self._job, self._setup, key + " ", parcel, key=key)
        self._trips[future] = trip
        self._bytes += trip.size
        future.add_done_callback(self._ended.put)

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
            raise self._lost()

    def _lost(self) -> ImgfilterError:
        return SetupError(f"the scheduler at {self._address} is gone; the same command goes on from here")


def _work(job: str, setup: bytes, label: str, parcel: bytes) -> tuple[str, bytes]:
    """`label` is the task's key and a space, since Dask would replace the key itself by its result."""
    with _lock:
        if job not in _extractors:
            _extractors[job] = _extractor(*pickle.loads(setup))
        extractor = _extractors[job]
    return label.strip(), pickle.dumps(work(extractor, *pickle.loads(parcel)))


def _extractor(options: Options, files: dict[str, bytes]) -> Extractor:
    with tempfile.TemporaryDirectory(prefix="imgfilter-") as folder:
        paths: dict[str, Any] = {name: str(Path(folder, name)) for name in files}
        for name, data in files.items():
            Path(paths[name]).write_bytes(data)
        return Extractor(replace(options, **paths))


def _end_job(job: str) -> None:
    if extractor := _extractors.pop(job, None):
        threading.Thread(target=extractor.close).start()  # this is the worker's event loop
