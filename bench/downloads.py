"""A list of pictures' URLs, against img2dataset, from hosts on loopback that answer after 100 ms.

img2dataset pins old versions of our dependencies, so it needs an environment of its own:

    python -m venv /tmp/peer && /tmp/peer/bin/pip install img2dataset
    python -m bench.downloads /tmp/peer/bin/img2dataset

Both keep each file as it came, with its size, its hash and its caption, and may make as many requests at a time.
"""

import argparse
import asyncio
import io
import json
import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from bench.inputs import SAMPLES
from bench.measuring import print_table
from imgfilter import Results

_HOSTS, _PER_HOST, _DELAY = 64, 4, 0.1
_QUIET = {"NO_ALBUMENTATIONS_UPDATE": "1", "WANDB_MODE": "disabled"}  # or the peer would ask the web for updates


def photos(count: int) -> list[bytes]:
    """JPEG files of 640 x 480, no two alike: each is four parts of the sample photos, in uneven light."""
    dice, files = np.random.default_rng(0), []
    samples = [
        np.asarray(Image.open(path).convert("RGB").resize((600, 450)))
        for path in sorted(SAMPLES.glob("pages/photos/*"))
    ]

    def part() -> np.ndarray:
        y, x = dice.integers(0, (210, 280))
        return samples[dice.integers(len(samples))][y : y + 240, x : x + 320][
            :: dice.choice([1, -1]), :: dice.choice([1, -1])
        ]

    for _ in range(count):
        photo = Image.fromarray(np.vstack([np.hstack([part(), part()]) for _ in range(2)]))
        light = Image.fromarray(dice.integers(0, 256, (4, 5, 3), np.uint8)).resize(photo.size)
        Image.blend(photo, light, 0.4).save(file := io.BytesIO(), "JPEG", quality=85)
        files.append(file.getvalue())
    return files


def _serve(sockets: list[socket.socket], files: list[bytes]) -> None:
    class Host(asyncio.Protocol):
        def connection_made(self, transport) -> None:
            self.transport = transport

        def data_received(self, request: bytes) -> None:
            name = request.split(b" ", 2)[1][1:].removesuffix(b".jpg")
            status, body = (200, files[int(name)]) if name.isdigit() else (404, b"")
            head = f"HTTP/1.1 {status} -\r\nContent-Type: image/jpeg\r\nContent-Length: {len(body)}\r\n\r\n"
            asyncio.get_running_loop().call_later(_DELAY, self.transport.write, head.encode() + body)

    async def serve() -> None:
        for each in sockets:
            await asyncio.get_running_loop().create_server(Host, sock=each)
        await asyncio.Future()

    asyncio.run(serve())


@contextmanager
def served(files: list[bytes]) -> Iterator[list[str]]:
    sockets = [socket.create_server((f"127.0.0.{1 + host}", 0)) for host in range(_HOSTS)]
    hosts = ["{}:{}".format(*each.getsockname()) for each in sockets]
    (server := multiprocessing.get_context("fork").Process(target=_serve, args=(sockets, files))).start()
    try:
        yield [f"http://{hosts[number % _HOSTS]}/{number}.jpg" for number in range(len(files))]
    finally:
        server.kill()


def _seconds(*command: object) -> float:
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True, env=environment | _QUIET)
    return time.perf_counter() - began


def ours(table: Path, count: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        flags = "--no-browser", "--allow-private", f"--per-host={_PER_HOST}"
        seconds = _seconds(sys.executable, "-m", "imgfilter", "extract", table, *flags, "-o", out)
        assert len(Results(out).pictures(duplicates=True)) == count
    return seconds


def theirs(program: str, table: Path, count: int, threads: int, *flags: str) -> float:
    processes = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as out:
        seconds = _seconds(
            *(program, f"--url_list={table}", "--input_format=csv", "--caption_col=caption", f"--output_folder={out}"),
            *(f"--processes_count={processes}", f"--thread_count={threads // processes}"),
            *(
                f"--number_sample_per_shard={-(-count // processes)}",
                "--resize_mode=no",
                "--extract_exif=False",
                *flags,
            ),
        )
        assert sum(json.loads(path.read_text())["successes"] for path in Path(out).glob("*_stats.json")) == count
    return seconds


def rows(program: str, count: int) -> Iterator[list[object]]:
    with served(photos(count)) as urls, tempfile.TemporaryDirectory() as folder:
        (table := Path(folder, "list.csv")).write_text("url,caption\n" + "".join(f"{url},A photo\n" for url in urls))
        own = min(ours(table, count) for _ in range(2))
        yield [f"{count:,}", "imgfilter", f"{count / own:.0f}", ""]
        for name, flag in (
            ("the same output", "--skip_reencode=True"),
            ("no file is checked", "--disable_all_reencoding=True"),
        ):
            best = min(theirs(program, table, count, _HOSTS * _PER_HOST // share, flag) for share in (1, 2, 4))
            yield ["", f"img2dataset, {name}", f"{count / best:.0f}", f"{best / own:.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("img2dataset", help="the peer's program")
    parser.add_argument("--pictures", type=int, nargs="+", default=[1000, 10_000])
    arguments = parser.parse_args()
    found = (row for count in arguments.pictures for row in rows(arguments.img2dataset, count))
    print_table(["URLs", "program", "pictures a second", "our speed to its"], found)


if __name__ == "__main__":
    main()
