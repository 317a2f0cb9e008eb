"""Text and pictures as one document, on rendered pages."""

import json
import logging

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from imgfilter.crawlers import capture
from imgfilter.pipeline import page_pictures
from imgfilter.render import find_browser
from tests.capture.pages import img, page, png, shown, uri
from tests.text.meaning import CASES
from tests.text.pages import PROSE, paragraphs

COVER = "position:absolute;inset:0"
CARD = "position:relative;width:200px;height:120px;margin:20px;color:#fff"
OVERLAID = f"""<style>.shaded::after {{content:"";{COVER};background:#0008}}</style>
    <div style="{CARD}">{img(1)}<h2 style="{COVER};margin:0;background:#0008">A headline</h2></div>
    <div style="{CARD};background:linear-gradient(#0000,#000),url({uri(2)})">Some words</div>
    <div style="{CARD}" class=shaded>{img(3, 'style="filter:brightness(.6)"')}</div>
    <div style="{CARD}">{img(4)}<img src="{uri(5, 40, 40)}" style="position:absolute;left:9px;top:9px"></div>"""


def story(middle, head=""):
    return page(
        f"<article><h1>Harbour reopens</h1>{paragraphs(PROSE[:2])}{middle}{paragraphs(PROSE[2:])}</article>", head
    )


@pytest.mark.parametrize("case", CASES)
def test_meaning_survives(extractor, case):
    html, *wanted = CASES[case]
    markdown = extractor.extract(story(html)).article.markdown
    assert [markdown.count(part) for part in wanted] == [1] * len(wanted), markdown


def test_style_sheets_give_meaning_too(extractor):
    head = "<style>.a{text-decoration:line-through} .b{vertical-align:super} .faq{max-height:0;overflow:hidden}</style>"
    middle = f"<p>{PROSE[0]} <span class=a>£40</span> for 10<span class=b>6</span></p><div class=faq><p>{PROSE[1]} Twice.</div>"
    markdown = extractor.extract(story(middle, head)).article.markdown
    assert "~~£40~~ for 10⁶" in markdown
    assert "Twice." in markdown


@pytest.mark.parametrize("style", ["body{display:none}", "article{opacity:0}", "[data-aos]{visibility:hidden}"])
def test_a_body_that_waits_for_an_absent_script_is_shown(extractor, style):
    record = extractor.extract(
        story(f"<div data-aos=fade>{img(1)}</div>", f"<style>{style} article{{min-height:700px}}</style>")
    )
    assert PROSE[1] in record.article.text
    assert shown(record) == [1]


def test_a_crop_shows_the_picture_alone_and_the_kept_page_shows_all(extractor):
    record = extractor.extract(page(OVERLAID))
    assert shown(record) == [1, 2, 3, 4]
    assert record.pictures[0].context == "A headline"
    for picture in record.pictures:
        x0, y0, x1, y1 = picture.box
        assert not np.array_equal(record.screenshot[y0:y1, x0:x1], picture.pixels)
    assert b"imgfilter-alone" not in record.mhtml


def test_a_live_page_gives_its_pictures_alone_and_is_left_as_it_was(extractor, site):
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_browser()).new_page()
        tab.goto(site.add("/", page(OVERLAID)))
        before = tab.screenshot(), tab.content()
        assert shown(capture(tab)) == [1, 2, 3, 4]
        assert (tab.screenshot(), tab.content()) == before


@pytest.mark.parametrize(
    "hiding",
    [
        ".slide+.slide{display:none}",
        ".slide+.slide{position:absolute;top:0;opacity:0}",
        ".slider{display:flex;width:200px;overflow:hidden}",
    ],
)
def test_every_slide_is_a_picture_once(extractor, site, hiding):
    slides = "".join(
        f"<figure class=slide><img src={at}.png><figcaption>View {at}</figcaption></figure>" for at in (1, 2, 3)
    )
    slides += "<figure class='slide cloned'><img src=1.png></figure>"
    for at in (1, 2, 3):
        site.add(f"/{at}.png", png(at))
    head = f"<style>figure{{margin:0}} .slider{{position:relative}} {hiding}</style>"
    record = extractor.extract(site.add("/", story(f"<div class=slider>{slides}</div>", head)))
    assert shown(record) == [1, 2, 3]
    assert [(each.box is None, each.caption) for each in record.pictures] == [
        (False, "View 1"),
        (True, "View 2"),
        (True, "View 3"),
    ]
    assert all(f"![]({each.url})\n\n{each.caption}" in record.article.markdown for each in record.pictures)
    assert {record.article.text[each.position :] for each in record.pictures if "View" not in record.article.text} <= {
        PROSE[2]
    }


@pytest.mark.parametrize(("answer", "kept"), [({}, 400), ({"status": 404}, 200), ({"x_robots_tag": "noimageai"}, 200)])
def test_the_original_is_the_largest_file_that_can_be_had(extractor, site, answer, kept):
    site.add("/small.png", png(1))
    large = site.add("/large.png", png(1, 400, 240), **answer)
    record = extractor.extract(site.add("/", story("<img src=small.png srcset='small.png 1x, large.png 2x'>")))
    (picture,) = record.pictures
    assert (picture.url, picture.original.size[0], picture.natural_size[0]) == (large, kept, kept)
    assert f"![]({large})" in record.article.markdown


def test_no_larger_file_is_fetched_unasked_and_no_data_url_is_written(extract, site):
    site.add("/small.png", png(1))
    middle = f"<a href=large.png><img src=small.png></a><a href='{uri(2)}'>{img(2)}</a><img src='data:image/png,x' width=99 height=99>"
    record = extract(site.add("/", story(middle)))
    assert shown(record) == [1, 2]
    assert "/large.png" not in site.paths
    assert "data:" not in json.dumps(record.to_json())


def test_content_only_says_that_it_cannot_judge_a_screenshot(extract, caplog):
    page_pictures._warn_of_no_roles.cache_clear()
    with caplog.at_level(logging.WARNING, "imgfilter"):
        extract(png(1), content_only=True)
    assert "--content-only cannot" in caplog.text
