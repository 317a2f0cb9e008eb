"""PDF files as a browser prints them, as a scanner makes them, and as they go wrong."""

import base64
import io
import sys

import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from imgfilter import Options, Results, extract
from imgfilter.render import find_browser
from imgfilter.sources import find_sources
from imgfilter.sources.files import DataSource
from tests.batch.inputs import screenshot
from tests.command import imgfilter

PROSE = "The tide turned at noon, and the boats of the northern fleet came in one after another. " * 5
CAPTION = "Figure 1: The harbour at dawn."


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pdf")
    photo = extract(screenshot(folder / "photo.png", 0)).pictures[0].crop.body
    rows = "".join(f"<tr><td>Boat {number}<td>{number * 17}<td>{number * 31}" for number in range(12))
    html = f"""<title>Harbour Report</title><h1>Harbour Report</h1><p>{PROSE}<p>Figure 1 shows the quay.
        <figure><img width=400 src="data:image/png;base64,{base64.b64encode(photo).decode()}">
        <figcaption>{CAPTION}</figcaption></figure><p>{PROSE}
        <p style="break-before:page">港口的渔船在中午回来了。 &lt;b&gt;
        <table border=1 rules=all width=500>{rows}</table>"""
    with sync_playwright() as playwright:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
        page = playwright.chromium.launch(executable_path=find_browser(), args=arguments).new_page()
        page.set_content(html)
        page.pdf(path=folder / "paper.pdf", margin=dict.fromkeys(("top", "left", "right"), "2cm"))
    return folder / "paper.pdf"


def test_each_page_gives_its_text_and_its_captioned_figures(paper, tmp_path):
    assert "1 picture from 2 inputs" in imgfilter("extract", paper, "-o", tmp_path).stderr
    first, second = Results(tmp_path).pages()
    assert [first.source, second.source] == [f"{paper}#page=1", f"{paper}#page=2"]
    assert first.article.text.split("\n\n")[:2] == ["Harbour Report", PROSE.strip()]
    (picture,) = first.pictures
    assert (picture.caption, second.article.title) == (CAPTION, "Harbour Report")
    assert first.article.text[picture.position :].startswith(CAPTION)
    assert picture.size == pytest.approx((800, 600), abs=4)
    assert "<b>" in second.article.text
    assert "already done: 2" in imgfilter("extract", paper, "-o", tmp_path).stderr
    assert [page.source for page in Results(tmp_path).pages("渔船")] == [second.source]


def test_a_page_travels_alone_and_may_be_turned(paper):
    first, _ = find_sources([str(paper)], Options())
    sent = first.portable((), Options())
    assert extract(sent).pictures[0].caption == CAPTION
    document = pypdfium2.PdfDocument(sent.data)
    document[0].set_rotation(90)
    document.save(turned := io.BytesIO())
    assert extract(turned.getvalue()).pictures[0].size == pytest.approx((600, 800), abs=4)


def test_a_scan_is_read_by_ocr(paper):
    pytest.importorskip("rapidocr")
    pypdfium2.PdfDocument(paper)[0].render(2).to_pil().save(scan := io.BytesIO(), "PDF", resolution=144)
    record = extract(scan.getvalue())
    assert "northern fleet" in record.article.text
    assert "harbour at dawn" in record.pictures[0].context


def test_a_poster_is_drawn_smaller():
    Image.new("RGB", (140, 140), "white").save(poster := io.BytesIO(), "PDF", resolution=0.72)
    assert 6000 < DataSource("poster", poster.getvalue()).open().size[0] < 6400


def test_a_bad_file_is_one_error(paper, tmp_path, monkeypatch):
    data = paper.read_bytes()
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%b) /U (%b) >> /Root" % (b"o" * 32, b"u" * 32)
    (tmp_path / "locked.pdf").write_bytes(data.replace(b"/Root", lock))
    (tmp_path / "cut.pdf").write_bytes(data[:900])
    imgfilter("extract", tmp_path, "-o", tmp_path / "out")
    assert [record.cause for record in Results(tmp_path / "out").pages(status="error")] == [
        "damaged file",
        "locked file",
    ]
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    assert "imgfilter[pdf]" in extract(paper).error
