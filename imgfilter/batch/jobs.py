"""What a worker on another machine needs for a run, and what it keeps between that run's tasks."""

import shutil
import tempfile
import threading
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from imgfilter.options import Options
from imgfilter.pipeline import Extractor

_SHIPPED = ("model", "storage_state")

_extractors: dict[str, Extractor] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Job:
    """`files` are the contents of the files that the options name."""

    options: Options
    files: dict[str, bytes] = field(repr=False)
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    @staticmethod
    def of(options: Options) -> "Job":
        paths = {name: getattr(options, name) for name in _SHIPPED}
        return Job(options, {name: Path(path).expanduser().read_bytes() for name, path in paths.items() if path})

    def extractor(self) -> Extractor:
        """This process's. The workers of one machine share their downloads."""
        with _lock:
            if self.name not in _extractors:
                (shared := _shared_folder(self.name)).mkdir(mode=0o700, exist_ok=True)
                with tempfile.TemporaryDirectory(prefix="imgfilter-") as folder:
                    paths: dict[str, Any] = {name: str(Path(folder, name)) for name in self.files}
                    for name, data in self.files.items():
                        Path(paths[name]).write_bytes(data)
                    _extractors[self.name] = Extractor(replace(self.options, **paths), shared_folder=shared)
            return _extractors[self.name]


def end_job(name: str) -> None:
    if extractor := _extractors.pop(name, None):
        threading.Thread(target=extractor.close).start()  # a Dask worker calls this on its event loop
    shutil.rmtree(_shared_folder(name), ignore_errors=True)


def _shared_folder(name: str) -> Path:
    return Path(tempfile.gettempdir(), f"imgfilter-{name}")
