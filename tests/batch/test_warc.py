"""Web archives, as wget writes them."""

import gzip
import os
import random
import subprocess
import zlib
from urllib.parse import urlsplit

import brotli
import numpy as np
import pytest
from PIL import Image

from imgfilter import Options
from imgfilter.sources import FailedSource, find_sources
from tests.batch.inputs import checked
from tests.capture.pages import page, photo, png
from tests.command import imgfilter


def wget(folder, name, *arguments):
    command = [
        "wget",
        "-q",
        "--no-config",
        "--no-proxy",
        "-erobots=off",
        "-p",
        f"-P{name}-files",
        f"--warc-file={name}",
    ]
    subprocess.run([*command, *arguments], cwd=folder, timeout=60)
    return next(folder.glob(f"{name}.warc*"))


def in_chunks(site, path, body, **headers):
    answer = site._answer

    def chunked(handler):
        if handler.path != path:
            return answer(handler)
        head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
        chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:20], body[20:], b""))
        return handler.wfile.write(f"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n{head}\r\n".encode() + chunks)

    site._answer = chunked


def crawl(site):
    """The URLs to fetch. Page N shows photo N."""
    for seed in range(6):
        site.add(f"/{seed}.png", png(seed))
    site.add("/moved.png", status=302, location="/1.png")
    site.add("/old.css", status=301, location="/style/new.css")
    site.add("/style/new.css", "div{width:200px;height:120px;background:url(back.png)}")
    site.add("/style/back.png", png(2))
    site.add("/0", page("<p>港口的潮汐</p><img src=0.png>").encode("gbk"), content_type="text/html; charset=gbk")
    site.add("/1", page("<img src=moved.png>"))
    site.add("/2", page("<div></div>", "<link rel=stylesheet href=old.css>"))
    site.add("/3", brotli.compress(page("<img src=3.png>").encode()), content_encoding="br")
    body = gzip.compress(page("<img src=4.png>").encode())
    in_chunks(site, "/4", body, content_type="text/html", content_encoding="gzip")
    site.add("/5", zlib.compress(page("<img src=5.png><img src=never.png>").encode()), content_encoding="deflate")
    paths = [site.add("/start", status=301, location="/0"), *(f"{site.url}/{path}" for path in (*"12345", "absent"))]
    return [*paths, *(f"{site.url}/{seed}.png" for seed in (3, 4, 5))]


def assert_pages_show_their_photos(out, lines):
    for line in lines:
        (picture,) = line["pictures"]
        assert np.array_equal(Image.open(out / picture["file"]), photo(int(urlsplit(line["url"]).path[1:])))


@pytest.mark.parametrize("flags", [(), ("--no-warc-compression",)], ids=["gzip", "plain"])
def test_pages_come_from_the_archive_alone(site, tmp_path, flags):
    archive, out = wget(tmp_path, "crawl", *flags, *crawl(site)), tmp_path / "out"
    site.requests.clear()
    assert imgfilter("extract", archive, "-o", out).returncode == 0
    lines = checked(out)
    assert list(lines) == [f"{site.url}/{seed}" for seed in range(6)]
    assert_pages_show_their_photos(out, lines.values())
    first = lines[f"{site.url}/0"]
    assert "港口的潮汐" in first["article"]["text"]
    raw = archive.read_bytes() if flags else gzip.decompress(archive.read_bytes())
    assert first["warc"]["file"] == str(archive)
    assert all(first["warc"][name].encode() in raw for name in ("record_id", "date"))
    assert (lines[f"{site.url}/5"]["missing"], site.requests) == (1, [])
    assert "already done: 6" in imgfilter("extract", archive, "-o", out).stderr


def test_revisits(site, tmp_path):
    urls = crawl(site)[:2]
    first = wget(tmp_path, "first", "--warc-cdx", *urls)
    again = wget(tmp_path, "again", "--warc-dedup=first.cdx", *urls)
    assert b"WARC-Type: revisit" in gzip.decompress(again.read_bytes())
    command = "extract", "-o", tmp_path / "out"
    assert "missing original (2)" in imgfilter(*command, again).stderr
    assert imgfilter(*command, again, first).returncode == 0
    lines = checked(tmp_path / "out").values()
    assert sorted(line["warc"]["file"] for line in lines) == [str(again)] * 2 + [str(first)] * 2
    assert_pages_show_their_photos(tmp_path / "out", lines)


@pytest.mark.parametrize("packing", ["by record", "none", "as a whole"])
def test_cut_anywhere(site, tmp_path, packing):
    bodies = {site.add(f"/{n}", body := f"<p>{os.urandom(900).hex()}".encode()): body for n in range(3)}
    data = wget(tmp_path, "crawl", *bodies).read_bytes()
    data = {"by record": data, "none": gzip.decompress(data), "as a whole": gzip.compress(gzip.decompress(data))}[
        packing
    ]
    path, unnoticed, counts = tmp_path / ("cut.warc" if packing == "none" else "cut.warc.gz"), 0, []
    for end in [*sorted(random.Random(0).sample(range(len(data)), 100)), len(data)]:
        path.write_bytes(data[:end])
        sources = list(find_sources([path], Options()))
        failure = sources.pop() if isinstance(sources[-1], FailedSource) else None
        assert [source.open().document.body for source in sources] == list(bodies.values())[: len(sources)]
        unnoticed += failure is None
        counts.append(len(sources))
    assert (failure, counts, set(counts)) == (None, sorted(counts), {0, 1, 2, 3})
    assert unnoticed < 8  # a cut between two records leaves a whole archive
