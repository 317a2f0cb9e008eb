"""Archives as crawlers write them, and as the formats allow."""

import base64
import gzip
import hashlib
import resource
import zipfile
import zlib
from email.message import EmailMessage

import brotli
import pytest

from imgfilter import Extractor, Options
from imgfilter.net.codings import zstd
from imgfilter.sources import find_sources
from tests.batch.archives import SITE, http, record, response, story, write
from tests.batch.inputs import checked, prose
from tests.capture.pages import page, png, shown
from tests.command import imgfilter

STORY = story(1).encode()


@pytest.fixture(scope="module")
def browser():
    with Extractor() as extractor:
        yield extractor


def records_of(*paths, extractor=None):
    extractor = extractor or Extractor(text_only=True)
    return [extractor.extract(source) for source in find_sources(paths, Options())]


def chunked(body):
    return b"%x;note=1\r\n%s\r\n0\r\nTrailer: x\r\n\r\n" % (len(body), body)


@pytest.mark.parametrize(
    "block",
    [
        http(STORY, status="HTTP/2 200"),
        http(STORY, status="HTTP/1.0 203 Other"),
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + http(STORY),
        b"HTTP/1.1 200 OK\nCONTENT-TYPE:\n TEXT/HTML\n\n" + STORY,
        STORY,
        http(STORY, "text/html", f"Content-Range: bytes 0-{len(STORY) - 1}/{len(STORY)}", status="HTTP/1.1 206 Part"),
        http(chunked(STORY), "text/html", "Transfer-Encoding: Chunked"),
        http(chunked(gzip.compress(STORY)), "text/html", "Transfer-Encoding: gzip, chunked"),
        http(STORY, "text/html", "Transfer-Encoding: chunked", "Content-Encoding: gzip"),  # stored unpacked
        http(brotli.compress(STORY), "text/html", "Content-Encoding: br"),
        http(zstd.compress(STORY), "text/html", "Content-Encoding: zstd"),
        http(zlib.compress(STORY, wbits=-15), "text/html", "Content-Encoding: deflate"),
        http(gzip.compress(STORY[:500]) + gzip.compress(STORY[500:]), "text/html", "Content-Encoding: x-gzip"),
        http(brotli.compress(gzip.compress(STORY)), "text/html", "Content-Encoding: gzip", "Content-Encoding: br"),
    ],
    ids=lambda block: hashlib.sha256(block).hexdigest()[:4],
)
def test_every_form_of_response_gives_the_page(tmp_path, block):
    (found,) = records_of(write(tmp_path / "a.warc", record("response", f"<{SITE}/>", block)))
    assert (found.source, found.truncated, found.article.text.endswith(prose(1))) == (f"{SITE}/", False, True)


def test_segments_are_joined(tmp_path):
    block, first = http(STORY), "<urn:first>"
    parts = [
        record("response", SITE, block[:300], Record_ID=first, Segment_Number=1),
        record(
            "continuation",
            SITE,
            block[300:],
            Segment_Origin_ID=first,
            Segment_Number=2,
            Segment_Total_Length=len(block),
        ),
    ]
    (whole,) = records_of(write(tmp_path / "a.warc", parts[0]), write(tmp_path / "b.warc", parts[1]))
    assert (whole.article.text.endswith(prose(1)), whole.truncated) == (True, False)
    assert records_of(tmp_path / "a.warc")[0].truncated


@pytest.mark.parametrize(
    ("body", "header", "cause"),
    [
        (gzip.compress(STORY)[:-100], "Content-Encoding: gzip", None),
        (STORY[:-300], f"Content-Length: {len(STORY)}", None),
        (chunked(STORY)[:-300], "Transfer-Encoding: chunked", None),
        (gzip.compress(STORY)[:60] + bytes(50) + gzip.compress(STORY)[110:], "Content-Encoding: gzip", "damaged body"),
        (b"\xff\x00\x81" * 100, "Content-Encoding: br", "damaged body"),
        (b"\x1f\x9d\x90" * 100, "Content-Encoding: compress", "damaged body"),
    ],
    ids=["cut gzip", "short", "cut chunks", "corrupt gzip", "corrupt brotli", "unknown"],
)
def test_a_bad_body_is_never_taken_for_whole_text(tmp_path, body, header, cause):
    (found,) = records_of(write(tmp_path / "a.warc", response("/", body, "text/html", header)))
    assert (found.cause, found.truncated) == (cause, not cause)
    assert cause or prose(1).startswith(found.article.text.removeprefix("Story 1\n\n"))


def test_warc_truncated(tmp_path):
    assert records_of(write(tmp_path / "a.warc", response("/", STORY, Truncated="length")))[0].truncated


def test_containers(tmp_path):
    pages = [response(f"/{seed}", story(seed)) for seed in range(3)]
    words = zstd.train_dict([response(f"/{seed}", story(seed)) for seed in range(100)], 2000)
    stored = zstd.compress(words.dict_content)
    dictionary = b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored
    (tmp_path / "frames.warc.zst").write_bytes(b"".join(map(zstd.compress, pages)))
    (tmp_path / "words.warc.zst").write_bytes(
        dictionary + b"".join(zstd.compress(each, zstd_dict=words) for each in pages)
    )
    (tmp_path / "whole.warc.gz").write_bytes(
        gzip.compress(response("/big", bytes(5 << 20), "video/mp4") + b"".join(pages))
    )
    with zipfile.ZipFile(tmp_path / "crawl.wacz", "w") as package:
        package.writestr("archive/a.warc.gz", gzip.compress(pages[0]))
        package.writestr("archive/b.warc", b"".join(pages[1:]), zipfile.ZIP_DEFLATED)
    for path in tmp_path.iterdir():
        assert [found.article.title for found in records_of(path)] == ["Story 0", "Story 1", "Story 2"], path


def test_all_archives_of_a_command_are_one(tmp_path):
    first = write(tmp_path / "a.warc.gz", response("/", story(1, "<img src=1.png>")))
    notes = write(tmp_path / "meta.warc.gz", record("metadata", "metadata://log", b"done"))
    second = write(tmp_path / "b.warc.gz", response("/1.png", png(1), "image/png"))
    assert "missing resources: 1" in imgfilter("extract", first, "-o", tmp_path / "out").stderr
    result = imgfilter("extract", first, notes, second, "-o", tmp_path / "out")
    assert (result.returncode, len(checked(tmp_path / "out")[f"{SITE}/"]["pictures"])) == (0, 1)


def test_replay_goes_by_method_and_body(tmp_path, browser):
    script = """<script>for (const body of ['b', 'a']) {
        const asking = new XMLHttpRequest(); asking.open('POST', 'http://api.test/', false);
        asking.withCredentials = true;
        asking.setRequestHeader('X-Own', '1'); asking.send(body);
        document.write(`<img src=/${asking.responseText}.png>`) }
    </script>"""
    sharing = f"Access-Control-Allow-Origin: {SITE}", "Access-Control-Allow-Credentials: true"
    records = [response("/", page(script)), *(response(f"/{seed}.png", png(seed), "image/png") for seed in (1, 2))]
    for body, answer in ("a", "1"), ("b", "2"):
        records.append(
            record("request", "http://api.test/", f"POST / HTTP/1.1\r\n\r\n{body}".encode(), Record_ID=f"<{body}>")
        )
        records.append(response("http://api.test/", answer, "text/plain", *sharing, Concurrent_To=f"<{body}>"))
    assert shown(*records_of(write(tmp_path / "a.warc", *records), extractor=browser)) == [2, 1]


def test_the_browser_gets_the_stored_bytes(tmp_path, browser):
    code = "document.write('<img src=\"/2.png\">') // 苍鹭".encode("gbk")
    digest = base64.b64encode(hashlib.sha256(code).digest()).decode()
    xhtml = '<html xmlns="http://www.w3.org/1999/xhtml"><head><script src="a.js"/></head>'
    xhtml += '<body><p>A heron.</p><img src="/2.png"/></body></html>'
    path = write(
        tmp_path / "a.warc",
        response(
            "/gbk",
            page(f"<img src=/p?n=鹭><script src=/s.js integrity=sha256-{digest}></script>").encode("gbk"),
            "text/html; charset=gbk",
        ),
        response("/xhtml", xhtml, "application/xhtml+xml"),
        response("/s.js", code, "text/javascript"),
        response("/p?n=%F0%D8", png(1), "image/png"),
        response("/2.png", png(2), "image/png"),
    )
    assert list(map(shown, records_of(path, extractor=browser))) == [[1, 2], [2]]
    assert records_of(path)[1].article.text == "A heron."


def test_revisits_keep_their_pages_and_their_opt_outs(tmp_path, browser):
    html, same = page("<img src=/1.png>"), {"Payload_Digest": "sha1:PAGE"}
    path = write(
        tmp_path / "a.warc",
        response("/", html, **same),
        response("/1.png", png(1), "image/png"),
        record("revisit", f"{SITE}/empty", **same),
        record("revisit", f"{SITE}/shy", http("", "text/html", "X-Robots-Tag: noai", "X-Robots-Tag: noindex"), **same),
    )
    assert [(shown(each), each.robots) for each in records_of(path, extractor=browser)] == [
        ([1], []),
        ([1], []),
        ([], ["noai"]),
    ]


@pytest.mark.parametrize("settings", [{}, {"no_browser": True}], ids=["browser", "no browser"])
@pytest.mark.parametrize(
    ("own", "reference", "header"),
    [
        (
            "file:///C:/My Files/doc.htm",
            "doc_files/a b.png",
            ("Content-Location", "file:///C:/My Files/doc_files/a b.png"),
        ),
        ("http://site.test/a/", "cid:one@x", ("Content-ID", "<one@x>")),
        (None, "a.png", ("Content-Location", "a.png")),
    ],
    ids=["Word", "content ID", "relative"],
)
def test_mhtml_follows_its_rfc(own, reference, header, settings):
    archive, picture, root = EmailMessage(), EmailMessage(), EmailMessage()
    picture.set_content(png(1), "image", "png", headers=[": ".join(header)])
    script = "<script>document.title = 'ran'</script>"
    root.set_content(
        story(1, f'<img src="{reference}">{script}'),
        "html",
        cid="<root>",
        headers=[f"Content-Location: {own}"] * bool(own),
    )
    archive.make_related()
    archive.set_param("start", "<root>")
    archive.set_payload([picture, root])
    with Extractor(**settings) as extractor:
        found = extractor.extract(archive.as_bytes())
    assert (shown(found), found.article.title) == ([1], "Story 1")


def test_no_bomb_unpacks_past_its_limit(tmp_path, site):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20,) * 2)

    packers = {"br": brotli.Compressor(quality=1), "zstd": zstd.ZstdCompressor()}
    zeros = bytes(16 << 20)
    bombs = {
        "br": b"".join(packers["br"].process(zeros) for _ in range(128)) + packers["br"].finish(),
        "zstd": b"".join(packers["zstd"].compress(zeros) for _ in range(128)) + packers["zstd"].flush(),
        "gzip": gzip.compress(zeros, 1) * 128,
    }
    records = [
        response(f"/{coding}", bomb, "text/html", f"Content-Encoding: {coding}") for coding, bomb in bombs.items()
    ]
    site.add("/robots.txt", bombs["br"], content_encoding="br")
    (tmp_path / "urls.txt").write_text(
        site.add("/", STORY) + "\n" + site.add("/bomb", bombs["br"], content_encoding="br")
    )
    (tmp_path / "sitemap.xml.gz").write_bytes(bombs["gzip"])
    inputs = write(tmp_path / "a.warc", *records), tmp_path / "urls.txt", tmp_path / "sitemap.xml.gz"
    result = imgfilter(
        "extract", *inputs, "--text-only", "--allow-private", "-j1", "-o", tmp_path / "out", preexec_fn=cap
    )
    assert "5 error" in result.stderr, result.stderr
    assert [line["cause"] for line in checked(tmp_path / "out").values()] == [
        *["too large"] * 3,
        None,
        *["too large"] * 2,
    ]
