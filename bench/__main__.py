"""Each feature through each interface, on a small and a ten times larger input, beside its peer.

    python -m bench [FEATURE ...]

A command or a crawl is timed from its start to its exit, and so is its peer, as a script. The library is timed warm.
Both sides get one core, or all of them where a browser runs.
"""

import argparse
import json
import os
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import imgfilter
from bench import inputs, peers
from bench.measuring import print_table, run, seconds
from imgfilter.images import load_pixels
from imgfilter.search import Index


def command(*arguments: object):
    return partial(run, "imgfilter", *arguments)


def script(peer, *arguments: object):
    return partial(run, "bench.peers", peer.__name__, *arguments)


@contextmanager
def served(pages: list[Path]) -> Iterator[str]:
    """The address of a page on loopback that links to all the others."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

    folder = pages[0].parent
    for page in pages:
        page.write_text(page.read_text().replace("href='/", "href='#"))
    (folder / "index.html").write_text("".join(f"<a href={page.name}>next</a>" for page in pages[1:]))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/index.html"
        server.shutdown()


def crawl(url: str, setting: str):
    spider = "examples/scrapy_spider.py", "-a", f"url={url}"
    return partial(run, "scrapy", "runspider", *spider, "-s", "IMGFILTER_OUTPUT={out}", "-s", setting)


def order_filter(folder: Path, times: int):
    path = inputs.write_screenshots(folder, 1)[0]
    pixels = load_pixels(path)[: 300 * times]
    peers.save(pixels, path)
    yield "library", partial(imgfilter.order_filter, pixels), "SciPy's median", partial(peers.median, pixels)
    yield (
        "command",
        command("filter", path, "-o", "{out}/a.png"),
        "SciPy's median",
        script(peers.median_file, path, "{out}"),
    )


def screenshots(folder: Path, times: int):
    paths, extractor = inputs.write_screenshots(folder, 20 * times), imgfilter.Extractor()

    def library():
        for path in paths:
            extractor.extract(path).pack("page")

    yield "library", library, "OpenCV", partial(peers.opencv, folder, folder.parent)
    yield "command", command("extract", folder, "-o", "{out}"), "OpenCV", script(peers.opencv, folder, "{out}")


def pages(folder: Path, times: int):
    paths = inputs.write_pages(folder, 4 * times)

    def library():
        with imgfilter.Extractor(offline=True) as extractor, ThreadPoolExecutor(4) as pool:
            list(pool.map(extractor.extract, paths))

    peer = "Playwright's screenshots, three at a time"
    yield "library", library, peer, partial(peers.playwright, *paths)
    yield "command", command("extract", *paths, "--offline", "-o", "{out}"), peer, script(peers.playwright, *paths)
    with served(paths) as url:
        yield "Scrapy", crawl(url, "IMGFILTER_ALLOW_PRIVATE=1"), peer, script(peers.playwright, *paths)


def text(folder: Path, times: int):
    paths = inputs.write_pages(folder, 100 * times)

    def library():
        return [imgfilter.clean(path.read_bytes()).text for path in paths]

    yield "library", library, "trafilatura's text", partial(peers.trafilatura, folder)
    peer, in_full = "trafilatura's Markdown", script(peers.trafilatura_in_full, folder)
    yield "command", command("extract", *paths, "--text-only", "-o", "{out}"), peer, in_full
    with served(paths) as url:
        swapped = json.dumps({"imgfilter.crawlers.scrapy.Addon": None, "bench.peers.TrafilaturaAddon": 0})
        yield "Scrapy", crawl(url, "IMGFILTER_TEXT_ONLY=1"), f"{peer} in Scrapy", crawl(url, f"ADDONS={swapped}")


def export(folder: Path, times: int):
    paths = inputs.write_pages(folder, 100 * times)
    run("imgfilter", "extract", *paths, "--no-browser", "-o", (out := folder.with_name("out")))
    peer, flags = "a loop with pyarrow", ("--duplicates", "--format", "parquet")
    yield "command", command("export", out, *flags, "-o", "{out}/set"), peer, script(peers.parquet, out, "{out}")


def split(folder: Path, times: int):
    (path,), peer = inputs.write_pages(folder, 1, 5 * times), "Playwright's screenshot"
    yield "library", partial(imgfilter.split, path, offline=True), peer, partial(peers.playwright, path)
    yield "command", command("split", path, "--offline", "-o", "{out}"), peer, script(peers.playwright, path)


def topics(folder: Path, times: int):
    rows = [
        {"url": f"{k}.html", "html": inputs.article(k, 2), "label": f"topic{k % inputs.TOPICS}"}
        for k in range(80 * times)
    ]
    (path := folder.with_suffix(".jsonl")).write_text("".join(json.dumps(row) + "\n" for row in rows))
    fit, peer = partial(imgfilter.Classifier().fit, rows, [row["label"] for row in rows]), "trafilatura and an SVM"
    yield "library", fit, peer, partial(peers.svm, path)
    yield "command", command("train", path, "-o", "{out}/model"), peer, script(peers.svm, path)


def search(folder: Path, times: int):
    word, peer = inputs.WORDS[5000], "a scan of the records"
    with Index(inputs.write_output(folder, 2000 * times)) as index:
        index.categories()
        yield "library", partial(index.search, word), peer, partial(peers.scan, folder, word)
    yield "command", command("search", folder, word), peer, script(peers.scan, folder, word)


# Each with its small input.
FEATURES = {
    order_filter: "1280 x 300 pixels",
    screenshots: "20 of 1280 x 2,800",
    pages: "4 pages",
    text: "100 pages",
    export: "500 pictures",
    split: "a page of 5 sections",
    topics: "80 pages",
    search: "2,000 records",
}


_CORES = sorted(os.sched_getaffinity(0))


def measured(feature, times: int) -> Iterator[tuple[str, str, str]]:
    os.sched_setaffinity(0, _CORES if feature in (pages, split) else _CORES[:1])  # threads and processes inherit it
    with tempfile.TemporaryDirectory() as scratch:
        for interface, ours, peer, theirs in feature(Path(scratch, "inputs"), times):
            own, other = (seconds(job, 2 if times == 1 else 1) for job in (ours, theirs))
            yield interface, peer, f"{own:.3g} s, {other / own:.3g}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(each.__name__ for each in FEATURES))
    chosen = parser.parse_args().features
    rows = (
        [f"{feature.__name__}: {size}", *small, large[-1]]
        for feature, size in FEATURES.items()
        if feature.__name__ in chosen or not chosen
        for small, large in zip(list(measured(feature, 1)), measured(feature, 10), strict=True)
    )
    print_table(["feature", "interface", "peer", "time, and speed to the peer's", "at ten times the input"], rows)


if __name__ == "__main__":
    main()
