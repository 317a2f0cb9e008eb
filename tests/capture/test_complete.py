"""A page comes out as a reader sees it."""

import base64

import numpy as np
import pytest
from PIL import Image

from imgfilter import Options
from imgfilter.capture import Opener
from imgfilter.images import encode_png
from imgfilter.pipeline.joining import possible_places
from imgfilter.sources import as_source
from tests.capture.pages import gap, img, page, photo, png, shown, uri
from tests.command import SAMPLES

SIZE = "width=200 height=120"
FADE = "<style>.fade{opacity:0;transform:translateY(40px);transition:1s} .fade.in{opacity:1;transform:none}</style>"
WATCH = "<script>new IntersectionObserver(([e]) => {%s}).observe(document.querySelector('#a'))</script>"

LAZY = {
    "attribute": f'<img loading=lazy src="/1.png" {SIZE}>',
    "observer": f"<img id=a {SIZE}>" + WATCH % "if (e.isIntersecting) a.src = '/1.png'",
    "data-src with no script": f'<img data-src="/1.png" {SIZE}>',
    "data-src behind a placeholder": f'<img src="{uri(2, 8, 8)}" data-original="/1.png" {SIZE}>',
    "background": "<div id=a style='width:200px;height:120px'></div>"
    + WATCH % "if (e.isIntersecting) a.style.background = 'url(/1.png)'",
    "debounced scroll": f"""<img id=a {SIZE}><script>let t; onscroll = () => {{ clearTimeout(t); t = setTimeout(() => {{
        const y = a.getBoundingClientRect().top;
        if (y > -120 && y < innerHeight) a.src = '/1.png' }}, 250) }}</script>""",
    "timer and fetch": "<div id=a></div><script>setTimeout(async () => "
    "a.innerHTML = await (await fetch('/part')).text(), 300)</script>",
    "fades in and out": FADE + img(1, "id=a class=fade") + WATCH % "a.classList.toggle('in', e.isIntersecting)",
    "scroll-driven": "<style>@keyframes in{from{opacity:0}}</style>"
    + img(1, "style='animation:in both;animation-timeline:view()'"),
    "content-visibility": f"<div style='content-visibility:auto'>{img(1)}</div>",
}


@pytest.mark.parametrize("how", LAZY)
def test_lazy_pictures_load(extractor, site, how):
    site.add("/1.png", png(1))
    site.add("/part", "<img src=/1.png>")
    record = extractor.extract(site.add("/", page(gap(5000) + LAZY[how] + gap(2000))))
    assert shown(record) == [1]
    assert record.pictures[0].box == (0, 5000, 200, 5120)


@pytest.mark.parametrize(
    "frame",
    [
        "<style>html,body{height:100%;overflow:hidden} main{height:100%;overflow:auto}</style><main>",
        "<style>main{position:fixed;inset:0;overflow-y:scroll}</style><main>",
        "<style>html{overflow:hidden;height:100%} body{height:100%;overflow:auto}</style>",
        "<body style='display:flex;flex-direction:column;height:100vh'><main style='flex:1;overflow:auto'>",
    ],
)
def test_inner_scroller(extractor, frame):
    lazy = f"<img id=a {SIZE}>" + WATCH % f"if (e.isIntersecting) a.src = '{uri(2)}'"
    record = extractor.extract(page(frame + img(1) + "<div style='height:100%'></div>" + gap(3000) + lazy))
    assert shown(record) == [1, 2]
    assert record.size == (1280, 4040)


def test_hero_keeps_the_height_of_the_window(extractor):
    hero = f"<div style='height:100vh;background:url({uri(1)}) center/cover fixed'></div>"
    record = extractor.extract(page(hero + gap(2000) + img(2)))
    assert [picture.box for picture in record.pictures] == [(0, 0, 1280, 800), (0, 2800, 200, 2920)]


def test_frames_and_shadow_trees(extractor, site):
    site.add("/2.png", png(2))
    inner = site.add("/inner", page("<img src=/2.png alt=framed><p>Words in a frame.</p>"))
    shadow = f"<script>a.attachShadow({{mode: 'closed'}}).innerHTML = '{img(3)}<p>Shadow words.</p><slot>'</script>"
    frame = f"<iframe src={inner} style='border:5px solid white;padding:3px' height=300></iframe>"
    body = f"{img(1)}{frame}<div id=a>{img(4)}</div>"
    record = extractor.extract(site.add("/", page(body + shadow)))
    assert shown(record) == [1, 2, 3, 4]
    assert (record.pictures[1].box, record.pictures[1].alt) == ((8, 128, 208, 248), "framed")
    assert record.pictures[1].original.body == png(2)
    assert "Words in a frame." in record.article.text
    assert "Shadow words." in record.article.text


def test_a_frame_of_another_site(extract, site, other_site):
    inner = other_site.add("/", page(gap(20) + img(1, "alt=far")))
    record = extract(site.add("/", page(gap(3000) + f"<iframe loading=lazy src={inner}></iframe>")), allow_private=True)
    assert shown(record) == [1]
    assert record.pictures[0].alt == "far"


@pytest.mark.parametrize("position", ["fixed", "sticky"])
def test_header_appears_once(extractor, position):
    header = f"<header style='position:{position};top:0;width:100%;height:60px;background:#f00'></header>"
    record = extractor.extract(page(header + gap(12_000) + img(1) + "<script></script>"))
    red_rows = np.flatnonzero((record.screenshot[:, 600] == (255, 0, 0)).all(axis=1))
    assert red_rows.tolist() == list(range(60))


@pytest.mark.parametrize(
    "overlay",
    [
        "<div style='position:fixed;bottom:0;width:100%;height:200px;background:#222'>We value your privacy</div>",
        "<div class=cookie-bar style='position:fixed;top:0;width:100%;height:90px;background:#222'>Accept</div>",
        "<div style='position:fixed;inset:0;background:#0008'><p style='margin:200px;background:#fff'>Subscribe</div>",
        "<dialog id=d>Join us</dialog><script>d.showModal()</script>",
        "<div style='position:fixed;inset:0;background:#0008'></div><div style='position:fixed;left:50px;top:50px;"
        "width:300px;height:300px;background:#fff'>Hi</div><style>html,body{overflow:hidden;height:100%}</style>",
    ],
)
def test_overlays_do_not_cover_pictures(extractor, overlay):
    assert shown(extractor.extract(page(img(1) + gap(500) + img(2) + gap(900) + img(3) + overlay))) == [1, 2, 3]


def test_a_page_that_is_all_fixed_is_no_overlay(extractor):
    assert shown(extractor.extract(page(f"<div style='position:fixed;inset:0'><p>Hello</p>{img(1)}</div>"))) == [1]


def test_very_tall_page_is_right_to_its_last_row(extract):
    record = extract(page(img(1) + gap(29_800) + img(2) + gap(119_840) + img(3)), viewport="400x800")
    assert shown(record) == [1, 2, 3]
    assert (record.size, record.truncated, record.pictures[-1].box[3]) == ((400, 150_000), False, 150_000)


def test_endless_page_stops_and_says_so(extract):
    more = "if (scrollY + 2 * innerHeight > document.body.scrollHeight) a.before(a.firstChild.cloneNode())"
    body = f"{img(1)}<div id=a>{gap(1500)}</div><script>onscroll = () => {{ {more} }}</script>"
    record = extract(page(body), max_scroll=6000)
    assert (record.size, record.truncated) == ((1280, 6000), True)


def test_failed_picture_is_reported_and_not_cropped(extractor, site):
    record = extractor.extract(
        site.add("/", page(f"<img src=/gone.png alt=Gone {SIZE} style=background:#333>{img(1)}"))
    )
    assert shown(record) == [1]
    assert [(p.url, p.box) for p in record.failed_pictures] == [(f"{site.url}/gone.png", (0, 0, 200, 120))]
    assert record.missing == 1


def test_only_what_is_visible_counts(extractor):
    stacked = "style='position:absolute;top:0;z-index:%d'"
    body = (
        f"<div style='position:relative;height:200px'>{img(1, stacked % 2)}{img(2, stacked % 1)}</div>"
        + img(3, "style=opacity:0")
        + f"<div style='height:0;overflow:hidden'>{img(4)}</div>"
        + f"<div style=position:relative>{img(5)}<div style='position:absolute;inset:0;background:#fff'></div></div>"
        + "<p>Seen words.</p><p style=display:none>Unseen.</p><p style=visibility:hidden>Unseen.</p>"
    )
    record = extractor.extract(page(body))
    assert shown(record) == [1]
    assert record.pictures[0].original.body == png(1)
    assert "Unseen" not in record.article.text


def test_pictures_that_no_element_explains(extract):
    cat = np.asarray(Image.open(SAMPLES / "pages" / "photos" / "cat.jpg").resize((400, 240)))
    file, box = "data:image/png;base64," + base64.b64encode(encode_png(cat)).decode(), "width:400px;height:240px"
    closed = f"<template shadowrootmode=closed><img src='{file}' style=display:block></template>"
    cells = "".join(f"<i style='background:#{bytes(colour).hex()}'></i>" for colour in cat[::4, ::4].reshape(-1, 3))
    ways = [
        f"<div style='{box};content:url({file})'></div>",
        f"<div style='{box};border-image:url({file}) 0 fill'></div>",
        f"<div style='{box};background:url({uri(2, 8, 8)}) -9px 0 no-repeat, url({file})'></div>",
        f"<div>{closed}</div>",
        f"<x-photo style='display:block;{box}'>{closed}</x-photo>",
        f"<div style='{box};display:grid;grid-template-columns:repeat(100,4px)'>{cells}</div>",
    ]
    record = extract(page("".join(gap(1000) + way for way in ways) + gap(1000)))
    tops = [1000 + 1240 * number for number in range(len(ways))]
    np.testing.assert_allclose([each.box for each in record.pictures], [(0, y, 400, y + 240) for y in tops], atol=4)


def test_the_browser_paints_only_where_a_picture_can_be():
    body = "<p>" + "Words and more words. " * 3000 + img(1) + "<p>" + "And so on. " * 3000
    with Opener(Options()) as opener, opener.open("page", as_source(page(body), Options()).open()) as capture:
        pixels, [(x0, y0, x1, y1)] = capture.screenshot_around(possible_places(capture.layout, 48))
        assert np.array_equal(pixels[y0:y1, x0:x1], capture.screenshot()[y0:y1, x0:x1])
    assert y1 - y0 < 200 < len(pixels) / 5


def test_a_page_sees_its_whole_window(extractor):
    sizes = (
        "[innerWidth, innerHeight, visualViewport.width, visualViewport.height, document.documentElement.clientWidth]"
    )
    record = extractor.extract(
        page(f"<p id=a></p><script>a.innerText = 'The window has ' + {sizes}.join(' ')</script>")
    )
    assert record.article.text == "The window has 1280 800 1280 800 1280"


def test_canvas_sprite_and_letterbox(extractor):
    sheet = uri(3, 400, 240)
    body = f"""<canvas id=c {SIZE} style=display:block></canvas>{gap(20)}
        {img(2, "style='width:400px;height:120px;object-fit:contain;background:#08f'")}{gap(20)}
        <div style="width:200px;height:120px;background:url({sheet}) -200px -120px"></div>
        <script>const i = new Image;
        i.onload = () => c.getContext('2d').drawImage(i, 0, 0); i.src = '{uri(1)}'</script>"""
    record = extractor.extract(page(body))
    assert shown(record) == [1, 2, None]
    assert np.array_equal(record.pictures[2].pixels, photo(3, 400, 240)[120:, 200:])


@pytest.mark.parametrize("scale", [1.25, 2])
def test_scale(extract, scale):
    record = extract(page(gap(2300) + img(1) + gap(5580) + img(2)), scale=scale)
    boxes = [tuple(round(edge * scale) for edge in box) for box in [(0, 2300, 200, 2420), (0, 8000, 200, 8120)]]
    assert [picture.box for picture in record.pictures] == boxes
    assert record.size == (1280 * scale, 8120 * scale)


@pytest.mark.parametrize(("head", "width"), [("<meta name=viewport content='width=device-width'>", 390), ("", 980)])
def test_phone(extract, head, width):
    record = extract(page(gap(3000) + img(1, "style=margin-left:auto"), head), phone=True)
    assert shown(record) == [1]
    assert record.size == (width, 3120)


def test_dark_scheme_and_no_scripts(extract):
    head = "<style>@media (prefers-color-scheme: dark) { #light { display: none } }</style>"
    body = f"{img(1, 'id=light')}<noscript>{img(2)}</noscript><script>document.write('{img(3)}')</script>"
    record = extract(page(body, head), dark=True, javascript=False)
    assert (shown(record), record.pictures[0].natural_size) == ([2], (200, 120))


def test_noscript_stays_hidden_when_scripts_run(extractor):
    record = extractor.extract(page(f"<noscript>{img(2)}</noscript>{img(1)}<script></script>"))
    assert [picture.box for picture in record.pictures] == [(0, 0, 200, 120)]
    assert "base64" not in record.article.text


def test_wait_for_a_selector(extract):
    late = f"<script>setTimeout(() => document.body.innerHTML = '{img(1, 'id=late')}', 1700)</script>"
    assert shown(extract(page(late), wait_for="#late")) == [1]


@pytest.mark.parametrize(
    "outer",
    [
        "<iframe src=inner.html style='display:block;border:0;width:100%;height:100vh'></iframe>",
        "<frameset cols='200,*' border=0><frame><frame src=inner.html></frameset>",
    ],
)
def test_a_page_that_scrolls_in_a_frame(extractor, tmp_path, outer):
    (tmp_path / "inner.html").write_text(page(img(1) + gap(3000) + img(2)))
    (tmp_path / "page.html").write_text(f"<!doctype html><style>body{{margin:0}}</style>{outer}")
    assert shown(extractor.extract(tmp_path / "page.html")) == [1, 2]


@pytest.mark.parametrize(
    "way",
    ["<script>setTimeout(() => location = '/new', 100)</script>", "<meta http-equiv=refresh content='1; url=/new'>"],
)
def test_a_fetched_page_may_forward(extractor, site, way):
    url = site.add("/new", page(img(2)))
    record = extractor.extract(site.add("/", page(img(1) + way)))
    assert (shown(record), record.url) == ([2], url)


@pytest.mark.parametrize(
    "oddity",
    [
        "<script>location = 'http://live.test/'</script>",
        "<form style='position:fixed;bottom:0'><input name=matches><input name=style><input id=childNodes></form>",
        "<body dir=rtl><div style='width:3000px;height:9px'></div>",
        "<div>" * 5000,
    ],
    ids=["leaves", "field names", "right to left", "deep"],
)
def test_odd_stored_pages(extractor, oddity):
    assert shown(extractor.extract(page(oddity + img(1)))) == [1]


def test_what_a_panel_hides_is_no_picture(extractor):
    under = "<div style=position:relative>%s<div style='position:absolute;inset:%s;background:#888'></div></div>"
    record = extractor.extract(page(under % (img(1), "0") + gap(2000) + under % (img(2), "80px 0 0")))
    assert [picture.box for picture in record.pictures] == [(0, 2120, 200, 2200)]
