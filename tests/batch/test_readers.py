"""Files as people save them, and seeded fuzzing of each reader: any input gives records or a clear error."""

import gzip
import random

import numpy as np
import pytest
from PIL import Image

from imgfilter import ArgumentError, Extractor, Options, Query, clean
from imgfilter.pipeline.work import work
from imgfilter.results import Selection
from imgfilter.sources import find_sources
from imgfilter.topics.examples import labelled_examples
from tests.batch.archives import http, record, response, story
from tests.batch.inputs import checked, photo, screenshot
from tests.capture.pages import png
from tests.command import imgfilter

CHINESE = "苍鹭站在浅水里等鱼，一站就是一整天。河边的柳树已经发芽，春天的风从南边吹过来。" * 3
MHTML = (
    'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="b"; start="<a>"\r\n\r\n--b\r\nContent-ID: <a>\r\n'
    "Content-Type: text/html; charset=utf-8\r\nContent-Location: =?utf-8?Q?http://site.test/?=\r\n"
    f"Content-Transfer-Encoding: quoted-printable\r\n\r\n{story(1, '<img src=3Da.png>')[:400]}\r\n--b\r\n"
    "Content-Type: image/png\r\nContent-Location: a.png\r\n"
    "Content-Transfer-Encoding: base64\r\n\r\niVBORw0KGgo=\r\n--b--\r\n"
).encode()
WARC = [
    record("request", "http://site.test/", b"POST / HTTP/1.1\r\n\r\na=1"),
    response(
        "/",
        gzip.compress(story(1, "<img src=a.png>").encode()),
        "text/html",
        "Content-Encoding: gzip",
        Payload_Digest="sha1:A",
    ),
    response("/a.png", b"8\r\n" + png(1)[:8] + b"\r\n0\r\n\r\n", "image/png", "Transfer-Encoding: chunked"),
    record("revisit", "http://site.test/b", http(""), Payload_Digest="sha1:A", Segment_Number=1),
]
SAMPLES = {
    "a.warc": b"".join(WARC),
    "a.warc.gz": b"".join(map(gzip.compress, WARC)),
    "a.mhtml": MHTML,
    "a.csv": b'Pages\r\nname;url;caption\r\n"a; b";http://site.test/a;"two\r\nlines"\r\nc;http://site.test/[b];\r\n',
    "a.jsonl": b'{"url": "http://site.test/a", "caption": 1}\n"http://site.test:80/b"\n',
    "a.txt": b"# pages\nhttp://me:pw@site.test/a?token=1\nfile:///none.html\n",
    "a.xml": b"<?xml version='1.0'?><urlset><url><loc><![CDATA[http://site.test/?a&b]]></loc></url></urlset>",
}


def mutated(data, dice):
    data = bytearray(data)
    for _ in range(dice.randint(1, 4)):
        at, length = dice.randrange(len(data) + 1), dice.choice([0, 1, 1, 3, 40, len(data)])
        other = dice.randrange(len(data) + 1)
        data[at : at + length] = dice.choice(
            [b"", b"\0", b"\xff", b'"', b"\r\n", b":", b"[", b"9" * 30, dice.randbytes(2), data[other : other + 60]]
        )
    return bytes(data)


@pytest.mark.parametrize("name", SAMPLES)
def test_fuzzed_files_give_records(tmp_path, name):
    dice, path, statuses = random.Random(name), tmp_path / name, set()
    with Extractor(no_browser=True, offline=True) as extractor:
        for _ in range(150):
            path.write_bytes(data := mutated(SAMPLES[name], dice))
            records = [work(extractor, source).record for source in find_sources([path], extractor.options)]
            assert records, data
            assert [each.error for each in records if each.cause == "internal error"] == [], data
            statuses |= {each.cause for each in records}
    assert len(statuses) > 1


def test_fuzzed_expressions_parse_or_say_why_not():
    dice, page, outcomes = random.Random(0), clean(story(1), "http://site.test/"), set()
    pieces = [
        "lang:",
        "date",
        "site:",
        "role:",
        "width",
        "has:",
        "title:",
        "shows:",
        "type:",
        ">=",
        "<",
        "=",
        ":",
        "(",
        ")",
        '"',
    ]
    pieces += [" ", " ", " OR ", " NOT ", "en", "2024", "-13", "content", "text", "猫", "*", "１", "/0", "\0", "\udcff"]
    for _ in range(2000):
        expression = "".join(dice.choices(pieces, k=dice.randint(1, 6)))
        for kind, use in (
            ("query", lambda text: Query(text).search(page)),
            ("where", lambda text: Selection(where=text)),
        ):
            try:
                use(expression)
                outcomes.add((kind, True))
            except ArgumentError as error:
                outcomes.add((kind, "column" not in str(error)))
    assert len(outcomes) == 4


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("fault", ["stray byte", "cut"])
def test_one_bad_byte_garbles_no_undeclared_page(encoding, fault):
    data = f"<p>{CHINESE}</p>".encode(encoding)
    data = data + b"<p>\xff</p>" if fault == "stray byte" else data + "<p>鹭".encode(encoding)[:-1]
    assert CHINESE in clean(data).page_text


@pytest.mark.parametrize(
    "quotes", [{3: '"{}'}, {3: '"{}', 9: '{}"'}, {3: '"{}', 9: '"{}"'}], ids=["one", "two", "and a pair"]
)
def test_a_stray_quote_swallows_no_row(tmp_path, quotes):
    urls = [f"http://site.test/{number}" for number in range(20)]
    rows = [f"{quotes.get(number, '{}').format('A title')},{url}" for number, url in enumerate(urls)]
    (tmp_path / "a.csv").write_text("\n".join(["title,url", *rows]))
    assert [source.name for source in find_sources([tmp_path / "a.csv"], Options())] == urls
    (tmp_path / "b.csv").write_text("\n".join(["text,label", *(row.partition("http")[0] + "news" for row in rows)]))
    assert len(labelled_examples(tmp_path / "b.csv", Options())) == 20


def test_a_folder_of_odd_files(tmp_path):
    folder = screenshot(tmp_path / "in" / "a.png", 0).parent
    pages = [Image.open(screenshot(tmp_path / f"{seed}.png", seed)) for seed in (1, 2)]
    pages[0].save(folder / "scan.tif", save_all=True, append_images=pages[1:])
    Image.fromarray(np.asarray(photo(3).convert("F")) * 100).save(folder / "float.tif")
    for name in "a.docx", "b.docx", "notes":
        (folder / name).write_bytes(b"PK\x03\x04\x14\0\x06\0" + bytes(99))
    result = imgfilter("extract", "in", "in/a.docx", "-o", "out", cwd=tmp_path)
    lines = checked(tmp_path / "out")
    assert (result.returncode, "skipped: .docx (2), no suffix (1)" in result.stderr) == (1, True)
    assert [len(lines[f"in/scan.tif#page={number}"]["pictures"]) for number in (1, 2)] == [1, 1]
    assert (lines["in/float.tif"]["status"], lines["in/a.docx"]["cause"]) == ("ok", "unsupported format")
    assert Extractor().extract(folder / "scan.tif").cause == "many pages"
