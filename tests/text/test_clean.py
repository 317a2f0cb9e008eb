import json
import pickle
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from imgfilter import InputError, clean
from imgfilter.text import ParsedArticle
from tests.text.pages import CHINESE, PROSE, URL, page, paragraphs, story


def test_an_article_keeps_its_body_and_no_noise():
    article = pickle.loads(pickle.dumps(clean(story(), URL)))
    assert article.text.split("\n\n") == ["Harbour reopens", *PROSE]
    assert (article.title, article.page_type, article.language) == ("Harbour reopens", "topic", "en")
    assert article.keywords[0] == "harbour"
    assert article.abstract.startswith(PROSE[0])
    assert "Recipes" in article.page_text
    assert json.loads(json.dumps(article.to_json()))["markdown"] == article.markdown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "layout",
    [
        "<div id=dh>{menu}</div><div id=zw>{main}</div><div id=tj>{teasers}</div><div id=db>{legal}</div>",
        "<table><tr><td colspan=2>{menu}<tr><td>{teasers}<td>{main}<tr><td colspan=2>{legal}</table>",
    ],
    ids=["divs", "table"],
)
def test_a_chinese_article(layout, encoding):
    html = "<title>港口重新开放_本地新闻_海岸日报</title>" + layout.format(
        menu="<a href=/>首页</a> | <a href=/a>体育</a> | <a href=/b>菜谱</a>",
        main=f"<h1>港口重新开放</h1><div>2024年3月5日 作者：王小明 来源：海岸日报</div>{paragraphs(CHINESE)}",
        teasers="<h3>热门推荐</h3><ul><li><a href=/1>萝卜的十种家常做法</a><li><a href=/2>市长为新停车场剪彩</a></ul>",
        legal="海岸日报版权所有，未经许可不得转载。浙ICP备00000000号",
    )
    article = clean(html.encode(encoding))
    assert "\n\n".join(CHINESE) in article.text
    assert not any(noise in article.text for noise in ("菜谱", "萝卜", "版权"))
    assert (article.title, article.author, article.date) == ("港口重新开放", "王小明", "2024-03-05")
    assert (article.language, article.keywords[0]) == ("zh", "港口")


@pytest.mark.parametrize("posts", [[*PROSE, "Thanks, that helps."], [*CHINESE, "谢谢楼主分享。"]], ids=["en", "zh"])
def test_a_forum_keeps_its_posts(posts):
    thread = "".join(
        f"<div class=post><div class=user><a href=/u>user{at}</a></div><div class=message>{text}</div>"
        "<div class=buttons><a href=#>Reply</a> <a href=#>Report</a></div></div>"
        for at, text in enumerate(posts)
    )
    text = clean(page(f"<h1>Harbour reopens</h1><div class=thread>{thread}</div>")).text
    assert all(post in text for post in posts)
    assert "Report" not in text


def test_a_product_keeps_its_description():
    description = "This kettle holds two litres and boils in three minutes. Its steel body keeps water hot for an hour."
    main = (
        f"<h1>Kettle</h1><p class=price>$30</p><button>Add to cart</button><div class=description>{description}</div>"
    )
    text = clean(page(main)).text
    assert description in text
    assert "turnip" not in text


@pytest.mark.parametrize("intro", ["", paragraphs(PROSE[:1])])
@pytest.mark.parametrize("label", ["Report number {} from the coast", "沿海地区第{}号通告发布", "Town{}"])
def test_a_hub_keeps_its_links(label, intro):
    items = "".join(f"<li><a href='r/{at}'>{label.format(at)}</a>" for at in range(30))
    article = clean(page(f"<h1>Reports</h1>{intro}<ul>{items}</ul>"), URL)
    assert article.page_type == "hub"
    assert article.links == [(f"https://news.example/local/r/{at}", label.format(at)) for at in range(30)]
    assert "Recipes" not in article.text


@pytest.mark.parametrize("caption", ["", "<figcaption>Boat {0} at dawn</figcaption>"])
def test_a_gallery_is_an_image_page(caption):
    figures = "".join(
        f"<figure><a href={{0}}.jpg><img src={{0}}.jpg></a>{caption}</figure>".format(at) for at in range(8)
    )
    article = clean(page(f"<h1>Boats</h1>{figures}"), URL)
    assert article.page_type == "image"
    assert article.markdown.count("![") == 8
    assert "Most read" not in article.text
    assert article.text.count("at dawn") == 8 * bool(caption)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("hello", "hello"),
        ("<p>one</p><div>two</div>", "one\n\ntwo"),
        ("<p>中文\n换行<p>a<br>b\x1b", "中文换行\n\na\nb"),
        ("<p>seen<p hidden>no<p style='display: none'>no</p><noscript>no</noscript><template>no</template>", "seen"),
        ("<p><ruby>東<rt>とう</rt></ruby>京", "東京"),
    ],
)
def test_tiny_pages(html, text):
    assert clean(html).to_json()["text"] == text


def test_a_page_that_waits_for_a_script_is_read():
    assert PROSE[0] in clean(f"<div>Loading</div><noscript>{paragraphs(PROSE * 3)}</noscript>").text


@pytest.mark.parametrize(
    ("head", "lead"),
    [
        ('<meta name=author content="Ann Lee"><meta property=article:published_time content=2024-03-05T10:00Z>', ""),
        (
            '<script type=application/ld+json>{"author":[{"name":"Ann Lee"}],"datePublished":"2024-03-05"}</script>',
            "",
        ),
        ("<script type=application/ld+json>{broken</script>", "<p>By Ann Lee on March 5, 2024</p>"),
        ("", "<p><a rel=author href=/ann>Ann Lee</a> <time datetime=2024-03-05>Tuesday</time></p>"),
    ],
)
def test_author_and_date(head, lead):
    article = clean(page(f"<article><h1>Harbour reopens</h1>{lead}{paragraphs(PROSE)}</article>", head))
    assert (article.title, article.author, article.date) == ("Harbour reopens", "Ann Lee", "2024-03-05")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>Costs</h2>", "## Costs"),
        (
            "<ul><li>stone<ol start=3><li>grey<li>red</ol><li>steel</ul>",
            "- stone\n\n  3. grey\n  4. red\n- steel",
        ),
        ("<pre class=language-py>if a:\n    b('```')</pre>", "````py\nif a:\n    b('```')\n````"),
        ("<blockquote><p>At last.<p>Well done.</blockquote>", "> At last.\n>\n> Well done."),
        (
            "<table><tr><th>a<th>b<tr><td rowspan=2>1|2<td>x<tr><td>y</table>",
            "| a | b |\n| --- | --- |\n| 1\\|2 | x |\n| 1\\|2 | y |",
        ),
        (
            "<p>Run <code>a*b</code> <b>now, </b>see <a href='p (1)'>it</a>.",
            "Run `a*b` **now,** see [it](https://news.example/local/p%20%281%29).",
        ),
        ("<img src='data:,' data-src=/w.jpg alt=Wall>", "![Wall](https://news.example/w.jpg)"),
    ],
)
def test_markdown_keeps_structure(html, markdown):
    assert f"\n\n{markdown}\n\n" in clean(story(html), URL).markdown


@pytest.mark.parametrize(
    "text", ["<script>alert(1)</script>", "# a *b* _c_ `d` ~~e~~", "1. [a](b) ![c](d)", "- &amp; \\", "> a", "==="]
)
def test_a_pages_text_stays_text_in_markdown(text):
    rendered = LexborHTMLParser(MarkdownIt().render(ParsedArticle.from_text(f"x\n{text}").markdown))
    assert {node.tag for node in rendered.css("body *")} == {"p", "br"}
    assert rendered.body.text().strip() == f"x\n{text}"


def test_links_are_absolute_and_run_no_code():
    links = (
        "<a href=plan>plan</a>, <a href=' java\nscript:x()'>map</a>, <a href=#top>top</a> and <a href='//[x'>rest</a>"
    )
    article = clean(
        story(f"<p>The council has published the {links} of it for all to read.</p><base href=/docs/>"), URL
    )
    assert article.links == [("https://news.example/docs/plan", "plan")]
    assert "script:" not in article.markdown


def test_roles_and_captions():
    lead = "<figure><img data-imgfilter=3 src=a.jpg><figcaption>The new <b>wall</b></figcaption></figure>"
    extra = """<div data-imgfilter=4></div><div class="ad-slot"><img data-imgfilter=5 src=b.jpg></div>
        <img data-imgfilter=6 src=c.png width=16 height=16>
        <div><img data-imgfilter=7 src=d.jpg alt="The port's logo"><p class=wp-caption-text>Repainted</p></div>"""
    article = clean(story(extra, lead).replace("<body>", "<body class='has-sidebar ads'>"), URL)
    roles = ["logo", "decoration", "content", "content", "advertisement", "icon", "content"]
    assert [article.picture_at(node).role for node in range(1, 8)] == roles
    assert [article.picture_at(node).caption for node in (3, 4, 7)] == ["The new wall", None, "Repainted"]


@pytest.mark.parametrize("tag", ["div", "b", "blockquote", "ul><li", "table><tr><td", "h1><div"])
def test_deep_nesting_gets_a_result(tag):
    html = f"<{tag}>" * (10_000 // (1 + tag.count("<"))) + PROSE[0] + "<img src=a.jpg>"
    assert pickle.loads(pickle.dumps(clean(html))).to_json()["text"] == PROSE[0]


def test_a_long_menu_of_options_gets_a_result():
    assert clean(f"<p>{PROSE[0]}<select>" + "<option>a" * 50_000).text == PROSE[0]


def test_a_long_sloppy_page_gets_a_result():
    assert clean(f"<p><font size=2><span>{PROSE[0]}</span>" * 8000).text.count(PROSE[0]) == 8000


@pytest.mark.parametrize(
    "html",
    [
        "<div>" * 500_000,
        "<span><div></span>" * 100_000,
        "".join(f"<p><b id={at}>x" for at in range(5000)),
        f"<p><a href={'x' * 50_000}>" + "<p>x" * 500,
        "x" * 2**27,
        "<p " + " ".join(f"a{at}" for at in range(50_000)) + ">",
    ],
    ids=["deep", "misnested", "copied styles", "copied link", "long", "attributes"],
)
def test_pages_past_the_limits_are_refused(html):
    with pytest.raises(InputError, match=r"harbour\.html: page (too large|nested too deeply)"):
        clean(html, URL)


def test_importing_loads_nothing_heavy():
    code = "import sys, imgfilter.text; print({'numba', 'rjieba', 'opencc', 'lark'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_streamed_parts_take_their_places():
    first, second, third = (f"<p>{paragraph}</p>" for paragraph in PROSE)
    late = f"<div hidden id=S:0>{first}<template id=P:1></template></div><div hidden id=S:1>{second}</div>"
    article = clean(f"<article><template id=B:0></template>{third}</article>{late}<div hidden id=S:2>Unplaced</div>")
    assert article.page_text.split("\n\n") == PROSE


@pytest.mark.parametrize(
    ("hiding", "shows"),
    [
        ("role=tabpanel hidden", True),
        ("class=faq__answer style=display:none", True),
        ("hidden=until-found", True),
        ("class=modal hidden", False),
        ("class=tablet-menu style=display:none", False),
    ],
)
def test_folded_panels_are_text(hiding, shows):
    assert (PROSE[1] in clean(f"<p>{PROSE[0]}</p><div {hiding}><p>{PROSE[1]}</div>").text) == shows


def test_a_brief_story_in_a_portal_is_no_hub():
    subjects = "山区蓝莓迎来丰收", "古城墙修缮完成", "高校毕业生招聘会举行", "候鸟提前抵达湿地", "老街夜市重新开张"
    links = "".join(f"<li><a href=/a>{place}{subject}</a>" for subject in subjects for place in ("东海县", "南山区"))
    head = "<title>北湾港口重新开放_海滨网</title><h1>北湾港口重新开放</h1><div>2025-03-04 09:12 来源：海滨网</div>"
    article = clean(f"{head}<div class=c>{paragraphs(CHINESE)}</div>" + f"<div class=b><ul>{links}</ul></div>" * 4)
    assert article.page_type == "topic"
    assert article.text.removeprefix("北湾港口重新开放\n\n").split("\n\n") == CHINESE


def test_bold_chinese_sentences_stay_bold():
    markdown = clean(f"<p><b>港口重新开放。</b>{CHINESE[0]}据<b>《海滨日报》</b>报道</p>").markdown
    shown = LexborHTMLParser(MarkdownIt().render(markdown))
    assert [node.text() for node in shown.css("strong")] == ["港口重新开放", "海滨日报"]
    assert "*" not in shown.text()


@pytest.mark.parametrize(
    ("extra", "wanted"),
    [
        ("<p>It lands <a href=/c>cod</a>, <a href=/h>herring</a> and <a href=/b>brown crab</a>.</p>", "herring and"),
        ("<p><a href=/t>唐代</a>诗人<a href=/b>白居易</a>曾任<a href=/c>杭州刺史</a>。</p>", "诗人白居易曾任"),
        (
            "<table><tr><th>Boat<th>Tons<tr><td><a href=/m>Merlin</a><td>40<tr><td><a href=/o>Osprey</a><td>25</table>",
            "Osprey",
        ),
        (f"<div><b>Was it worth it?</b></div><div>{PROSE[1]}</div>", "worth it"),
    ],
    ids=["links", "Chinese links", "cells", "subhead"],
)
def test_light_parts_of_the_body_stay(extra, wanted):
    assert wanted in clean(story(extra)).text


def test_a_heading_goes_with_its_dropped_links():
    teasers = (
        "<h2>Further reading</h2><div class=related><a href=/1>Ferry fares rise</a> <a href=/2>Pier shut</a></div>"
    )
    assert clean(page(f"<h1>Harbour reopens</h1>{paragraphs(PROSE)}{teasers}")).text.endswith(PROSE[2])


def test_a_short_chinese_page_that_waits_for_a_script_is_read():
    assert CHINESE[2] in clean(f"<h1>港口</h1><div style='visibility: hidden'>{paragraphs(CHINESE * 2)}</div>").text


@pytest.mark.parametrize(
    ("title", "headings", "wanted"),
    [
        (
            "Harbour news and updates for 2024 | Coast Daily",
            "<h1>Our harbour is open again</h1>",
            "Our harbour is open again",
        ),
        ("Harbour | Walls, Channels, Boats, Tides and History | Coast Daily", "<h1>Harbour</h1>", "Harbour"),
        ("Harbour reopens - Coast Daily News", "<h1>Coast Daily News</h1><h2>Harbour reopens</h2>", "Harbour reopens"),
        ("Harbour reopens - Coast Daily", "<h1><b>Thread:</b> Harbour reopens<a href=#a>¶</a></h1>", "Harbour reopens"),
        ("港口 - 海岸百科，人人可写的百科全书", "<h1><span>港口</span><span>[编辑]</span></h1>", "港口"),
        ("Coast Daily", "<h1><a href=/>Coast Daily</a></h1><h1>Harbour reopens</h1>", "Harbour reopens"),
        ("Harbour reopens - Coast Daily", "<h2>Background</h2>", "Harbour reopens"),
    ],
)
def test_the_title_is_the_headline(title, headings, wanted):
    assert clean(page(headings + paragraphs(PROSE), f"<title>{title}</title>")).title == wanted


@pytest.mark.parametrize(
    ("lead", "author"),
    [
        ("<p>Joined: Sun Jan 4, 2015</p><p class=author>Post by kim77 » Tue Mar 05, 2024 1:00 pm</p>", "kim77"),
        ("<p class=byline>AUTHOR: Ann Lee</p><p>5 March 2024</p>", "Ann Lee"),
        ("<dl><dt>注册时间<dd>2019-3-1</dl><p>作者：小明 发表于 2024-3-5 10:02</p>", "小明"),
        ("<p>Updated on May 9, 2025</p><p class=author-stats>Posts: 214</p><p>5 March 2024</p>", None),
    ],
)
def test_a_members_details_are_no_byline(lead, author):
    article = clean(page(f"<h1>Harbour reopens</h1>{lead}{paragraphs(PROSE)}"))
    assert (article.author, article.date) == (author, "2024-03-05")


@pytest.mark.parametrize(
    ("description", "wanted"), [("Boats are back.", "Boats are back."), ("Coast Daily: harbour reopens", PROSE[0])]
)
def test_the_abstract_says_more_than_the_title(description, wanted):
    head = f'<title>Harbour reopens - Coast Daily</title><meta name=description content="{description}">'
    assert clean(page(paragraphs(PROSE[:1]), head)).abstract == wanted


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<span class=year>2024</span><span class=length>95 min</span><span class=age>PG</span>", "2024 95 min PG"),
        ("<span class=a>har</span><span class=b>bour</span>", "harbour"),
        ("<span>Java</span><span>Script</span>", "JavaScript"),
        ("<span class=a>Java<span class=b>Script</span></span>", "JavaScript"),
        ("<span class=a>U</span><span class=a>K</span>", "UK"),
        ("<span class=a>港口</span><span class=b>开放</span>", "港口开放"),
        ("<span class=a>CO</span><sub class=b>2</sub>", "CO₂"),
        ("<pre><span class=n>10</span><span class=u>ms</span></pre>", "10ms"),
    ],
)
def test_labels_that_touch_stay_apart_and_words_whole(html, text):
    assert clean(html).page_text == text


def test_a_blogs_front_page_is_a_hub_whose_pictures_are_content():
    posts = "".join(
        f"<article><h2><a href=/{at}>Notes of the quay, part {at}</a></h2><time>May {at + 1}</time><p>{text}</article>"
        for at, text in enumerate(PROSE * 2)
    )
    extra = "<div><a href=/w><img data-imgfilter=3 src=w.jpg></a></div><img data-imgfilter=4 src=sale-728x90.png>"
    article = clean(page(f"{posts}{extra}"), URL)
    assert (article.page_type, len(article.links)) == ("hub", 7)
    assert [article.picture_at(node).role for node in range(1, 5)] == ["logo", "content", "content", "advertisement"]


@pytest.mark.parametrize(
    "html",
    [
        "words<b>.</b> More",
        "<b>Note:</b>boats",
        "Boats are back in the harbour at last!<a href=/more>More</a> next week!",
        "Boats are back at last!<a href=#i><img src=i.png width=9></a><a href=/more>More</a> next week.",
        "boats<i>, too.</i>Then",
        "<code>-Sy<i>u</i></code>",
        "<b><img src=a.jpg> (wall)</b>side",
    ],
)
def test_markdown_shows_the_text_and_none_of_its_own_marks(html):
    article = clean(f"<p>{html}</p>")
    assert LexborHTMLParser(MarkdownIt().render(article.markdown)).body.text().split() == article.text.split()


def test_a_picture_brings_no_dropped_text_into_markdown():
    article = clean(story(lead="<div><img src=/w.jpg><a href=#main>Skip to content</a></div>"), URL)
    assert "![](https://news.example/w.jpg)" in article.markdown
    assert "Skip" not in article.markdown


def test_a_skip_link_is_no_text():
    items = "".join(f"<li><a href=/{at}>Report {at}</a>" for at in range(30))
    assert clean(f"<a href=#main>Skip to content</a><ul id=main>{items}</ul>").text.startswith("Report 0")
