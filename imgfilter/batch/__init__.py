"""Many sources, into one output folder."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.sources import OUTPUT_MARKER, find_sources


def run_batch(inputs: Iterable[str], folder: Path, options: Options, jobs: int | None) -> Iterator[dict[str, Any]]:
    """Store each source's record, and yield its line."""
    with Extractor(options) as extractor, ThreadPoolExecutor(jobs) as pool:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / OUTPUT_MARKER).touch()
        for record in pool.map(extractor.extract, find_sources(inputs, options)):
            line, files = record.pack(Path(tempfile.mkdtemp(dir=folder)).name)
            for name, data in files.items():
                (folder / name).write_bytes(data)
            with (folder / "records.jsonl").open("a") as records:
                records.write(json.dumps(line) + "\n")
            yield line
