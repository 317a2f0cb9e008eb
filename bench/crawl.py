"""Archives of HTML, as Common Crawl has them: the whole job against trafilatura, its memory, and the client's cost."""

import gzip
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path

from bench import inputs
from bench.batch import dask_cluster, measure
from bench.measuring import corpus_parser, print_table, run, seconds
from training.text.examples import read_pages

_PARTS = 100, 1100


def write_warc(path: Path, pages: Iterable[tuple[str, str]], most_bytes: int = 1 << 62) -> int:
    """Returns how many pages it holds."""
    with path.open("wb") as file:
        for number, (url, html) in enumerate(pages, 1):
            block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n" + html.encode(errors="replace")
            head = (
                f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <{uuid.uuid4().urn}>\r\nWARC-Target-URI: {url}\r\n"
                "WARC-Date: 2026-01-01T00:00:00Z\r\nContent-Type: application/http; msgtype=response\r\n"
                f"Content-Length: {len(block)}\r\n\r\n"
            )
            file.write(gzip.compress(head.encode() + block + b"\r\n\r\n", 6))
            if file.tell() > most_bytes:
                return number
    return number


def speed_rows(folder: Path, pages: list[tuple[str, str]]) -> Iterator[list[object]]:
    for chosen in pages[::10], pages:
        write_warc(warc := folder / "real.warc.gz", chosen)
        peer = seconds(partial(run, "bench.peers", "trafilatura_warc", warc, "{out}", on_one_core=True), 2)
        for flags in ["--no-browser"], ["--no-browser", "--shared-disk"], ["--text-only"]:
            own = seconds(partial(run, "imgfilter", "extract", warc, *flags, "-o", "{out}", on_one_core=True), 2)
            yield [len(chosen), f"`{' '.join(flags)}`", f"{len(chosen) / own:.0f}", f"{peer / own:.2f}x"]


def large_row(folder: Path, pages: list[tuple[str, str]], megabytes: int) -> list[object]:
    """The corpus over and over, under new addresses."""
    repeated = ((f"{url}?copy={copy}", html) for copy in count() for url, html in pages)
    number = write_warc(warc := folder / "large.warc.gz", repeated, megabytes << 20)
    took, _, peak = measure(warc, "--no-browser", "--shared-disk", "-j1", "-o", folder / "large")
    stored = sum(path.stat().st_size for path in (folder / "large").rglob("*") if path.is_file())
    return [megabytes, f"{number:,}", f"{took:.0f}", f"{peak:.0f}", stored >> 20]


def client_row(folder: Path) -> list[object]:
    """The difference between two runs leaves out the start. Parts are tiny, as the client never sees their pages."""
    for number in range(max(_PARTS)):
        write_warc(folder / f"{number}.warc.gz", [(f"http://site.test/{number}", inputs.article(number, 1))])
    costs = []
    with dask_cluster(1) as (address, _):
        for parts in _PARTS:
            (paths := folder / "warc.paths").write_text(
                "".join(f"{number}.warc.gz\n" for number in islice(count(), parts))
            )
            command = paths, "--no-browser", "--shared-disk", "--scheduler", address, "-o", folder / f"out-{parts}"
            costs.append([measure(*command)[1], measure(*command)[1]])
    return [f"{1000 * (many - few) / (_PARTS[1] - _PARTS[0]):.1f}" for few, many in zip(*costs, strict=True)]


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--megabytes", type=int, help="time one archive of this size in place of the rest")
    arguments = parser.parse_args()
    pages = [
        (page.get("url") or f"http://site.test/{page['id']}", page["html"]) for page in read_pages(arguments.corpus)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.megabytes:
            row = large_row(Path(scratch), pages, arguments.megabytes)
            print_table(["archive, MB", "pages", "seconds", "peak MB", "output, MB"], [row])
            return
        print_table(["pages", "job", "pages a second", "to trafilatura's plain text"], speed_rows(Path(scratch), pages))
        print_table(["client, CPU ms for each part", "on a rerun"], [client_row(Path(scratch))])


if __name__ == "__main__":
    main()
