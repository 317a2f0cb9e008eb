"""The pictures in a page's markup."""

import pytest

from imgfilter import clean
from imgfilter.text.ocr_context import naming_lines
from tests.text.pages import PROSE, URL, page, story

BASE = "https://news.example/local/"


def own(html):
    return [picture for picture in clean(story(html), URL).pictures if picture.position is not None]


@pytest.mark.parametrize(
    ("html", "best", "fallback"),
    [
        ("<img src=s.jpg srcset='s.jpg 300w, w_1,h_2/l.jpg 1200w,m.jpg 600w'>", "w_1,h_2/l.jpg", "s.jpg"),
        ("<img src=s.jpg srcset='l.jpg 2x'>", "l.jpg", "s.jpg"),
        ("<img src=l.jpg width=900 srcset='s.jpg 300w'>", "l.jpg", None),
        (
            "<picture><source type=image/avif srcset='l.avif 900w'><source srcset='l.webp 900w'><img src=s.jpg></picture>",
            "l.webp",
            "s.jpg",
        ),
        ("<img data-delayed-url=v2/l>", "v2/l", None),
        ("<img src=blank.gif data-original=l.jpg>", "l.jpg", None),
        ("<img src='data:image/gif;base64,R0' my-lazy-src=img/l>", "img/l", None),
        ("<a href=l.jpg><img src=s.jpg></a>", "l.jpg", "s.jpg"),
        ("<a href=/wiki/File:L.jpg><img src=s.jpg></a>", "s.jpg", None),
        ("<noscript><img src=l.jpg></noscript>", "l.jpg", None),
        ("<img src=spinner.gif><noscript><img src=l.jpg></noscript>", "l.jpg", None),
        ("<div><img src=tiny.jpg><img><noscript><img src=l.jpg></noscript></div>", "l.jpg", None),
        ("<div><img src=tiny.jpg style='filter:blur(9px)'><img src=l.jpg></div>", "l.jpg", None),
        ("<div style='background-image:url(l.jpg)'></div>", "l.jpg", None),
    ],
)
def test_the_best_file_is_chosen_once(html, best, fallback):
    assert [(each.url, each.fallback_url) for each in own(html)] == [(BASE + best, fallback and BASE + fallback)]
    assert clean(story(html), URL).markdown.count(f"![]({BASE}{best})") == 1


def test_a_gallerys_thumbnail_is_no_second_picture():
    names = "a-150x150.jpg", "a.jpg", "b-640x480.jpg"
    assert [each.url for each in own("".join(f"<img src={name}>" for name in names))] == [BASE + n for n in names[1:]]


def test_a_data_url_is_never_the_url():
    inline = "data:image/png;base64," + "A" * 2000
    article = clean(story(f"<img src='{inline}'><noscript><img src=/count width=1 height=1></noscript>"), URL)
    assert [(each.url, each.inline) for each in article.pictures if each.position] == [(None, inline)]
    assert "data:" not in str(article.to_json())


@pytest.mark.parametrize(
    "html",
    [
        "<figure><div><img src=a.jpg></div><figcaption>The new wall</figcaption></figure>",
        "<div class=wp-caption><img src=a.jpg><p>The new wall</p></div>",
        "<div><img src=a.jpg></div><div class=photo-caption>The new wall</div>",
        "<p><img src=a.jpg></p><p><em>The new wall</em></p>",
        "<p><img src=a.jpg></p><p style='text-align:center'>The new wall</p>",
    ],
)
def test_a_caption_names_its_picture_and_follows_it_in_markdown(html):
    article = clean(story(html), URL)
    assert [(each.context, each.context_source) for each in own(html)] == [("The new wall", "caption")]
    assert article.markdown.replace("*", "").count("a.jpg)\n\nThe new wall\n\n") == 1
    assert article.captions == ["The new wall"]


def test_positions_interleave_the_text():
    article = clean(story(f"<img src=b.jpg><p>{PROSE[0]} Again. <img src=c.jpg></p>", lead="<img src=a.jpg>"), URL)
    places = {each.url.removeprefix(BASE): each.position for each in article.pictures}
    assert [article.text[places[name] :][:9] for name in ("a.jpg", "b.jpg", "c.jpg")] == [
        "The harbo",
        "The harbo",
        "Fishermen",
    ]
    assert places["a.jpg"] < places["b.jpg"]
    assert places["t.jpg"] is None
    assert [each.context for each in article.pictures if each.position] == ["Harbour reopens", None, None]


def test_each_slide_is_a_picture_once():
    slide = "<figure class='slide {}' {}><img src={}.jpg><figcaption>View {}</figcaption></figure>"
    slides = [("slide-clone", "", 2, 2), ("", "", 0, 0), ("", "hidden", 1, 1), ("", "style=display:none", 2, 2)]
    html = f"<div class=carousel>{''.join(slide.format(*each) for each in slides)}</div>"
    assert [each.caption for each in own(html)] == ["View 0", "View 1", "View 2"]


def test_teasers_and_advertisements_stay_out_of_the_article():
    html = """<div><a href=/other><img src=teaser.jpg></a><h4><a href=/other>Ferry fares rise again</a></h4></div>
        <div><small>Sponsored by Acme</small><a href=//acme.example><img src=acme.jpg></a></div>"""
    article = clean(story(html), URL)
    assert "![" not in article.markdown
    assert [(each.role, each.context) for each in article.pictures[1:3]] == [
        ("content", "Ferry fares rise again"),
        ("advertisement", None),
    ]


@pytest.mark.parametrize(
    ("card", "source"),
    [
        (
            "<li><img src={0}.jpg><span class=badge>New</span><h3>Boat {0} for sale</h3><b>$900</b><p>Ten metres.</li>",
            "title",
        ),
        (
            "<li><a href=/b{0}><img src={0}.jpg></a><a href=/c>Boats</a> <a href=/b{0}>Boat {0} for sale</a></li>",
            "link",
        ),
        ("<a href=/b{0}><img src={0}.jpg></a><br><a href=/b{0}>Boat {0} for sale</a><br>", "link"),
        (
            "<li><img src={0}.jpg><img class=avatar src=u{0}.jpg><p class=author>Ann</p><p class=name>Boat {0} for sale</li>",
            "title",
        ),
    ],
)
def test_a_card_is_named_by_its_title(card, source):
    pictures = clean(page(f"<ul>{''.join(map(card.format, range(4)))}</ul>"), URL).pictures
    named = [(each.context, each.context_source) for each in pictures if each.url.removeprefix(BASE)[0].isdigit()]
    assert named == [(f"Boat {at} for sale", source) for at in range(4)]


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        (
            [((0, 105, 190, 120), "A boat with a long"), ((0, 123, 60, 138), "name"), ((0, 141, 40, 156), "$900")],
            "A boat with a long name",
        ),
        ([((210, 0, 260, 11), "BOATS"), ((210, 16, 420, 38), "A boat for sale")], "A boat for sale"),
        ([((0, 105, 700, 120), "A line of the story that runs on past the picture")], None),
        ([((0, 180, 100, 195), "Far below"), ((10, 40, 90, 60), "Inside it")], None),
    ],
)
def test_a_screenshots_picture_is_named_by_the_lines_near_it(lines, wanted):
    assert naming_lines((0, 0, 200, 100), lines, [(0, 0, 200, 100)]) == wanted
