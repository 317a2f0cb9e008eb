"""What the processes of one run share through a temporary folder: each host's turns, and the files fetched so far."""

import asyncio
import hashlib
import json
import os
import random
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from filelock import lock_descriptor, unlock_descriptor

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.model import Resource

CACHE_BYTES = 2 << 30
"""Past this, the files that were used least recently are dropped."""

_POLL_SECONDS = 0.005
_HOST_BUCKETS = 1 << 12  # hosts share lock files by a hash, so that a million hosts do not leave a million files


class SharedDownloads:
    """Belongs to one event loop. The system releases the locks of a process that dies."""

    def __init__(self, folder: Path, per_host: int) -> None:
        self._folder, self._per_host, self._unchecked_bytes = folder, per_host, 0
        self._queues = WeakValueDictionary[str, asyncio.Semaphore]()

    @asynccontextmanager
    async def turn(self, host: str) -> AsyncIterator[None]:
        """Wait until fewer than `per_host` requests to the host are under way."""
        async with self._lock(f"host-{int(_digest(host), 16) % _HOST_BUCKETS}", self._per_host):
            yield

    async def once(self, key: str, fetch: Callable[[], Awaitable[Resource]]) -> Resource:
        """What `fetch` gives or raises. It is called once for a key, unless it fails for a reason that may pass."""
        path = self._folder / f"{_digest(key)}.file"
        async with self._lock(path.stem, 1):
            try:
                return _load(path, key)
            except (FileNotFoundError, ValueError):  # the latter: its writer died
                pass
            try:
                resource = await fetch()
            except InputError as error:
                if not error.cause.is_transient:
                    self._save(path, {"cause": error.cause, "detail": error.detail}, b"")
                raise
            about = {"type": resource.content_type, "headers": resource.headers, "cut": resource.is_truncated}
            self._save(path, about, resource.body)
            return resource

    @asynccontextmanager
    async def _lock(self, name: str, places: int) -> AsyncIterator[None]:
        # Our own requests queue in memory, so that only those whose turn has come ask the file system.
        queue = self._queues.setdefault(name, asyncio.Semaphore(places))
        async with queue:
            while (descriptor := self._try_lock(name, places)) is None:
                await asyncio.sleep(_POLL_SECONDS)
            try:
                yield
            finally:
                unlock_descriptor(descriptor)
                os.close(descriptor)

    def _try_lock(self, name: str, places: int) -> int | None:
        """A locked file's descriptor. A `FileLock` costs forty times as much, and each request needs one."""
        first = random.randrange(places)
        for place in range(first, first + places):
            descriptor = os.open(f"{self._folder}/{name}-{place % places}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            if lock_descriptor(descriptor, blocking=False):
                return descriptor
            os.close(descriptor)
        return None

    def _save(self, path: Path, about: dict[str, object], body: bytes) -> None:
        with suppress(OSError):  # with no room, the file is only fetched again
            path.write_bytes(json.dumps(about | {"bytes": len(body)}).encode() + b"\n" + body)
        self._unchecked_bytes += max(len(body), 1 << 14)
        if self._unchecked_bytes > CACHE_BYTES // 16:
            self._unchecked_bytes = 0
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        with suppress(OSError):  # another process is doing the same
            size = 0
            files = [(path.stat(), path) for path in self._folder.glob("*.file")]
            for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
                if (size := size + max(status.st_size, 1 << 14)) > CACHE_BYTES:
                    path.unlink()
                    path.with_name(f"{path.stem}-0.lock").unlink(missing_ok=True)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _load(path: Path, name: str) -> Resource:
    head, _, body = path.read_bytes().partition(b"\n")
    about = json.loads(head)
    if about["bytes"] != len(body):
        raise ValueError(path)
    os.utime(path)
    if "cause" in about:
        raise InputError(name, Cause(about["cause"]), about["detail"])
    return Resource(body, about["type"], about["headers"], is_truncated=about["cut"])
