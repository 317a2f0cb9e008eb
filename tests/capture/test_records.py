"""What a record says, and what is stored of it."""

import hashlib
import json
import pickle

import pytest

from imgfilter import ArgumentError, Extractor, Options, __version__
from tests.capture.pages import img, page, png, shown

STORY = "<p>" + "The heron stood in the shallows all morning, and the river went by. " * 8 + "</p>"


def test_provenance(extractor, site):
    site.add("/big.png", png(1, 800, 480), cache_control="no-store")
    figure = "<figure><a href=/more><img src=/big.png width=200 alt=Heron></a><figcaption>At dawn</figcaption></figure>"
    site.add("/story", page(f"<article>{STORY}{figure}{STORY}</article>", "<link rel=license href=/terms>"))
    record = extractor.extract(site.add("/", status=301, location="/story"))
    line, files = pickle.loads(pickle.dumps(record.pack("0001")))
    line = json.loads(json.dumps(line))
    (picture,) = line["pictures"]
    assert (line["url"], line["license"], line["imgfilter"]) == (f"{site.url}/story", f"{site.url}/terms", __version__)
    assert (line["options"]["originals"], line["captured_at"][-6:]) == (True, "+00:00")
    assert (picture["url"], picture["link"]) == (f"{site.url}/big.png", f"{site.url}/more")
    assert [picture[key] for key in ("alt", "caption", "natural_size", "role")] == [
        "Heron",
        "At dawn",
        [800, 480],
        "content",
    ]
    assert files[picture["original"]["file"]] == png(1, 800, 480)
    assert site.paths.count("/big.png") == 1
    entries = [picture, picture["original"], line["screenshot"], line["mhtml"]]
    assert {e["file"]: e["sha256"] for e in entries} == {n: hashlib.sha256(d).hexdigest() for n, d in files.items()}
    assert extractor.extract(record.mhtml).pictures[0].box == record.pictures[0].box


def test_natural_size_is_that_of_the_file(extractor, site):
    site.add("/big.png", png(1, 400, 240), cache_control="no-store")
    body = "<img srcset='/big.png 2x'><div style='height:99px;margin:9px;width:99px;background:url(/big.png)'></div>"
    record = extractor.extract(site.add("/", page(body)))
    assert [picture.natural_size for picture in record.pictures] == [(400, 240)] * 2
    assert site.paths.count("/big.png") == 1


def test_opt_outs(extractor, extract, site):
    html = page(img(1), "<meta name=ROBOTS content='index, NoAI'>")
    by_meta = extractor.extract(site.add("/meta", html))
    assert (shown(by_meta), by_meta.robots, by_meta.screenshot) == ([], ["noai"], None)
    assert "noai" in by_meta.skipped
    assert "noimageindex" in extractor.extract(site.add("/header", page(img(1)), x_robots_tag="noimageindex")).skipped
    site.add("/2.png", png(2), x_robots_tag="noimageai")
    by_image = extractor.extract(site.add("/image", page(img(1) + "<img src=/2.png>")))
    assert shown(by_image) == [1]
    assert "noimageai" in by_image.skipped
    assert shown(extract(f"{site.url}/meta", ignore_opt_out=True)) == [1]
    assert shown(extractor.extract(html)) == [1]


def test_query_reads_the_page_as_loaded():
    built = page(f"{img(1)}<p id=a></p><script>a.textContent = 'A grey ' + 'her' + 'on stood in the river.'</script>")
    with Extractor(query="heron", keep_page=True) as extractor:
        kept, dropped = extractor.extract(built), extractor.extract(page(img(1) + "<p>A stork.</p>"))
    assert shown(kept) == [1]
    assert kept.pack("a").line["match"]
    assert (dropped.status, dropped.pictures, dropped.screenshot) == ("filtered", [], None)


def test_boxes_of_a_style_sheet_do_not_join_words(extractor):
    style = "<style>.row {display: flex} .line {display: block} .cap {float: left}</style>"
    body = "<p class=row><i>sea</i><i>wall</i><p>high<b class=line>tide</b>line<p><b class=cap>H</b>ar<i>bour</i>"
    assert extractor.extract(page(body, style)).article.page_text == "sea wall\n\nhigh tide line\n\nHarbour"


def test_content_only(extract):
    html = page(f"<header><a href=/>{img(1, 'class=logo')}</a></header><article>{STORY}{img(2)}{STORY}</article>")
    assert shown(extract(html, content_only=True)) == [2]


def test_classic_boxes_are_only_annotated(extract):
    record = extract(page(f"<p style=margin:40px>{img(1, 'alt=Heron')}"), method="classic", debug=True)
    assert [picture.alt for picture in record.pictures] == ["Heron"]
    assert {"filtered", "binary", "boxes"} <= record.pack("a").line["stages"].keys()


def test_a_notebook_shows_pictures_and_no_markup_of_the_page(extractor):
    record = extractor.extract(page(img(1, "alt='<script>x</script>'")))
    assert record._repr_html_().count("<img") == 1
    assert "<script>" not in record._repr_html_()
    assert record.pictures[0]._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "settings",
    [
        {"viewport": "wide"},
        {"viewport": "10x10"},
        {"scale": 0},
        {"timeout": float("nan")},
        {"scope": "all"},
        {"header": ["no colon"]},
        {"header": ["A: b\r\nC: d"]},
        {"cookie": ["bare"]},
        {"proxy": "localhost"},
        {"base_url": "file:///"},
        {"text_only": True, "keep_page": True},
        {"storage_state": "no-such-file.json"},
        {"colour": "red"},
    ],
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(ArgumentError):
        Extractor(Options(), **settings)
