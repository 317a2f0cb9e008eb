"""Capture against the usual Playwright script: speed, or with a flag accuracy or memory. Nothing leaves loopback."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path

from bench.measuring import ROOT, corpus_parser, print_table, seconds
from bench.peers import screenshots
from bench.picture_scores import TIGHT, Tally
from imgfilter import Extractor, Options, extract, find_pictures
from imgfilter.capture import Opener
from imgfilter.model import Page
from imgfilter.sources import as_source
from training.pictures.labelling import label_of
from training.pictures.rendering import Screen, offline_browser, render

AT_A_TIME = 4
# Builds its cards by script. It loads nothing lazily, so that the usual script gets the same pictures.
LIVE_PAGE = """<!doctype html><title>Cards</title><body style="columns:3"><script>
for (let i = 0; i < 24; i++) document.body.insertAdjacentHTML("beforeend",
  `<figure><img src="${PHOTOS[i % PHOTOS.length]}?${i}" width=340><p>${"A line about the card. ".repeat(12)}</figure>`)
</script>"""


def capture(urls: Sequence[str]) -> None:
    """Load and settle each page, read its layout, and take and decode its screenshot."""
    options = Options()
    opener = Opener(options)

    def one(url: str) -> None:
        page = as_source(url, options).open()
        assert isinstance(page, Page)
        with opener.open("page", page) as capture:
            capture.screenshot()

    with ThreadPoolExecutor(AT_A_TIME) as pool:
        list(pool.map(one, urls))
    opener.close()


def command(urls: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        arguments = [
            sys.executable,
            "-c",
            "from imgfilter.cli import main; main()",
            "extract",
            *urls,
            "-o",
            folder,
            "--per-host=4",
        ]
        subprocess.run(arguments, check=True, capture_output=True)


@contextmanager
def live_site(count: int) -> Iterator[list[str]]:
    photos = ROOT / "samples" / "pages" / "photos"
    html = LIVE_PAGE.replace(
        "<script>", f"<script>const PHOTOS = {json.dumps(sorted(p.name for p in photos.iterdir()))}"
    )

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self) -> None:
            if not self.path.startswith("/?"):
                return super().do_GET()
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + html.encode())
            return None

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(photos))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield [f"http://127.0.0.1:{server.server_port}/?{number}" for number in range(count)]
        server.shutdown()


@contextmanager
def copies(pages: Sequence[Path], count: int) -> Iterator[list[str]]:
    """The pages, repeated under new names, so that none is skipped as already done."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.mhtml") for number in range(count)]
        for path, page in zip(paths, cycle(pages)):
            path.write_bytes(page.read_bytes())
        yield [path.as_uri() for path in paths]


def speed_rows(kind: str, urls: Sequence[str]) -> Iterator[list[str]]:
    peer = seconds(partial(screenshots, urls, 3), 2)
    for name, job in ("capture", capture), ("`imgfilter extract`", command):
        ours = seconds(partial(job, urls), 2)
        yield [f"{len(urls)} {kind}", name, f"{len(urls) / ours:.1f}", f"{peer / ours:.2f}x"]


def accuracy(pages: Sequence[Path]) -> dict[str, Tally]:
    """The scores with the layout and without it, on as much of each page as its label covers."""
    with offline_browser() as browser:
        labels = [label_of(render(browser, page.resolve().as_uri(), {}.get, Screen(1280, 3000))) for page in pages]
    tallies = {"layout and pixels": Tally(), "pixels alone": Tally()}
    for page, label in zip(pages, labels, strict=True):
        record = extract(page, offline=True, keep_page=True, max_height=label["height"])
        assert record.screenshot is not None, record.error
        for name, pictures in zip(tallies, (record.pictures, find_pictures(record.screenshot)), strict=True):
            tallies[name] += Tally.of([picture.box for picture in pictures if picture.box], label)
    return tallies


def accuracy_rows(pages: Sequence[Path]) -> Iterator[list[object]]:
    for part, chosen in ("tuned on", pages[::2]), ("kept out", pages[1::2]):
        for name, tally in accuracy(chosen).items():
            yield [part, name, tally.pictures, f"{tally.f1():.3f}", f"{tally.f1(TIGHT):.3f}"]


def megabytes(pid: int) -> float:
    """The memory of a process and of all below it, on Linux, with shared pages counted once."""
    own = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()
    children = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    return int(own[0] if own else 0) / 1024 + sum(megabytes(int(child)) for child in children)


def memory_rows(pages: Sequence[Path], count: int) -> Iterator[list[object]]:
    with live_site(1) as live, Extractor() as extractor:
        for done, page in enumerate(islice(cycle([*map(str, pages), *live * 8]), count), 1):
            extractor.extract(page).pack("page")
            if done % 200 == 0:
                yield [done, round(megabytes(os.getpid()))]


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--accuracy", action="store_true")
    parser.add_argument("--memory", action="store_true", help="over ten times --pages")
    arguments = parser.parse_args()
    pages = sorted((arguments.corpus / "pages").glob("*.mhtml"))
    if arguments.accuracy:
        print_table(["pages", "method", "pictures", "F1@0.5", "F1@0.9"], accuracy_rows(pages))
    elif arguments.memory:
        print_table(["pages done", "MB, all processes"], memory_rows(pages, 10 * arguments.pages))
    else:
        with copies(pages, arguments.pages) as archives, live_site(arguments.pages // 5) as live:
            rows = (row for kind, urls in [("archives", archives), ("live", live)] for row in speed_rows(kind, urls))
            print_table(["pages", "job", "pages/s", "against the script"], rows)


if __name__ == "__main__":
    main()
