"""What a batch itself costs: memory and time as inputs grow, resuming, and the Dask client's time for each input."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from bench.measuring import ROOT, corpus_parser, print_table, write_corpus_screenshots
from training.text.examples import read_pages

_CORES, _CLIENT_INPUTS = 200, 1500


@contextmanager
def dask_cluster(workers: int, *flags: str) -> Iterator[tuple[str, list[subprocess.Popen[bytes]]]]:
    """A scheduler's address, and its workers' processes. All are on loopback."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:

        def start(*arguments: str) -> subprocess.Popen[bytes]:
            local = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = running.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
            return process

        scheduler, note = start("scheduler", "--port=0", "--scheduler-file=address"), Path(folder, "address")
        while not (note.exists() and note.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(note.read_text())["address"]
        yield address, [start("worker", address, "--nthreads=1", "--no-nanny", *flags) for _ in range(workers)]


def write_screenshots(folder: Path, number: int) -> Path:
    """Small ones, with one picture each, so that the batch's own work shows."""
    photos = [Image.open(path).convert("RGB") for path in sorted(ROOT.glob("samples/pages/photos/*"))]
    dice = np.random.default_rng(0)
    folder.mkdir()
    for index in range(number):
        photo, (x, y) = photos[index % len(photos)], dice.integers(0, 200, 2)
        page = Image.new("RGB", (320, 200), "white")
        page.paste(photo.crop((x, y, x + 128, y + 96)), (40, 40))
        page.save(folder / f"{index}.png", compress_level=1)
    return folder


def measure(*arguments: object) -> tuple[float, float, float]:
    """Seconds in all, CPU seconds of the main process, and the peak MB of it and its workers together."""
    began, peak, cpu = time.perf_counter(), 0, 0.0
    command = [sys.executable, "-m", "imgfilter", "extract", *map(str, arguments)]
    process = psutil.Popen(command, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            cpu = sum(process.cpu_times()[:2])
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(0.02)
    assert process.returncode == os.EX_OK
    return time.perf_counter() - began, cpu, peak / 2**20


def client_cost(address: str, paths: list[Path], *flags: str) -> tuple[str, str]:
    """The client's CPU milliseconds for each input, and a worker's, both after the first."""
    with tempfile.TemporaryDirectory() as scratch:
        for copy in range(_CLIENT_INPUTS // len(paths)):
            (folder := Path(scratch, "copies", str(copy))).mkdir(parents=True)
            for path in paths:
                (folder / path.name).symlink_to(path.resolve())
        _, one, originals, copies = (
            measure(inputs, "-o", f"{scratch}/{run}", "--scheduler", address, "--offline", *flags)
            for run, inputs in enumerate((paths[0], paths[0], folder, folder.parent))
        )
    client = (copies[1] - one[1]) / ((copy + 1) * len(paths) - 1)
    return f"{1000 * client:.1f}", f"{1000 * (originals[0] - one[0]) / (len(paths) - 1):.0f}"


def client_costs(root: Path, corpus: Path) -> Iterator[tuple[str, ...]]:
    with dask_cluster(1, f"--nthreads={_CORES}", f"--preload={ROOT / 'bench' / 'replay.py'}") as (address, _):
        yield "small screenshots", *client_cost(address, list(write_screenshots(root / "small", 500).iterdir()))
        if not corpus.is_dir():
            return
        real = list(write_corpus_screenshots(corpus, root / "real", 1))
        yield "the corpus's screenshots", *client_cost(address, real)
        pages = {root / f"{page['id']}.html": page["html"] for page in read_pages(corpus)[::5]}
        for path, html in pages.items():
            path.write_text(html, "utf-8")
        yield "its HTML, as text alone", *client_cost(address, list(pages), "--text-only")
        yield "its saved pages", *client_cost(address, sorted(corpus.glob("pages/*.mhtml")))


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--inputs", type=int, default=1000, help="the smaller batch; the larger has ten times as many")
    arguments = parser.parse_args()
    number = arguments.inputs
    with tempfile.TemporaryDirectory() as temporary:
        root, rows = Path(temporary), []
        for size in number, 10 * number:
            command = write_screenshots(root / str(size), size), "-o", root / f"out-{size}"
            seconds, cpu, peak = measure(*command)
            again = measure(*command)[0]
            rows.append([f"{size:,}", f"{seconds:.1f}", f"{1000 * cpu / size:.2f}", f"{peak:.0f}", f"{again:.1f}"])
        print_table(["screenshots", "seconds", "main process, CPU ms each", "peak MB", "seconds to resume"], rows)
        print_table(["inputs", "Dask client, CPU ms each", "worker, ms each"], client_costs(root, arguments.corpus))


if __name__ == "__main__":
    main()
