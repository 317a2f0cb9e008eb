"""Sub-pages as a reader finds them, on a phone's screen in a real browser."""

import re

import pytest
from playwright.sync_api import sync_playwright

import imgfilter
from imgfilter.render.locate import find_browser
from imgfilter.subpages import site_files
from tests.capture.pages import uri
from tests.subpages.test_split import NO_NETWORK, sentence

MENU = f"<header><nav>{''.join(f'<a href=https://a.example/{at}>Aisle {at}</a> ' for at in range(6))}</nav><b>+65 11 188</b></header>"
FOOTER = "<footer>© 2025 The Shop</footer>"


def card(number, names=""):
    picture = f'<div style="height:180px;background:url({uri(number)}) center/cover"></div>'
    title = f"<h5><a href=https://a.example/p{number}>Item {number}</a></h5>"
    return f"<div class='item {names}' style='flex:none;width:240px'>{picture}{title}<p>$1{number} <span class=was>$99</span></div>"


SHOP = f"""<title>The Shop</title><style>body{{width:1000px}} .was{{text-decoration:line-through}}</style>{MENU}
    <main><section><div style='font-size:28px'>Sale Off</div><div class=carousel style='display:flex;width:720px;overflow:hidden'>
    {card(5, "cloned")}{"".join(map(card, range(6)))}{card(0)}</div></section>
    <section><h2>Latest Products</h2><div style='display:flex;flex-wrap:wrap'>{"".join(map(card, range(6, 20)))}</div></section>
    <section><h2>Departments</h2>{"".join(f"<div style='font-size:9px'><a href=/{at}>The department of things {at}</a></div>" for at in range(300))}</section>
    </main>{FOOTER}"""

ROWS = "".join(
    f"<tr>{f'<td rowspan=30>{country}' * (not at)}<td>{country}-{at}<td>{sentence('Note', 12)}"
    for country in ("France", "Germany", "Italy")
    for at in range(30)
)
MANUAL = f"""<title>Reference</title><style>body{{width:900px}} td{{padding:9px}} .yes::before{{content:"✓"}}
    .cap{{float:left;font-size:50px}}</style>{MENU}<article><h1>Reference</h1><p>By Ann Lee, 5 March 2024</p>
    <p><span class=cap>W</span>ater {sentence("rises")}<sup><a href=#note>1</a></sup> <i>\ue900</i></p>
    <h2>Options</h2><table id=options><tr><th>Name<th>Free<th>Values<tr><td>mode<td><i class=yes></i><td><ul><li>a<li>b<li>c<li>d<li>e</ul>
    <tr><td>depth<td><input type=checkbox checked><td></table>
    <table><tr><td>1<td style='white-space:pre;font-family:monospace'>def f():<tr><td>2<td style='white-space:pre;font-family:monospace'>    pass</table>
    <p>So <math><mfrac><mi onclick=x>a</mi><mn>2</mn></mfrac></math> {sentence("holds")}</p><ol type=a><li>First<li>Second</ol>
    <details><summary>More</summary><p>The folded words.</details>
    <h2>Cities</h2><table><thead><tr><th>Country<th>City<th>Remark</thead>{ROWS}</table><p id=note>1. The footnote.</p></article>{FOOTER}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser(), args=NO_NETWORK)


@pytest.fixture(scope="module")
def shop():
    return imgfilter.split(SHOP, offline=True)


@pytest.fixture(scope="module")
def manual():
    return imgfilter.split(MANUAL, offline=True)


@pytest.fixture
def read(browser, site):
    """Opens each of the sub-pages in turn."""

    def pages(subpages, **settings):
        for name, data in site_files(subpages).items():
            site.add(f"/{name}", data)
        phone = browser.new_page(viewport={"width": 360, "height": 640}, **settings)
        for subpage in subpages:
            phone.goto(f"{site.url}/{subpage.file}")
            yield phone

    return pages


def test_the_contents_name_the_sections_and_lead_to_their_headings(shop, read, site):
    labels = [section.label for page in shop for section in page.sections]
    assert [label for label in labels if "continued" not in label] == [
        "Sale Off",
        "Latest Products",
        "Departments",
        "Menu",
        "Footer",
    ]
    assert "Departments (continued)" in labels
    phone = next(read(shop))
    for name in ("Sale Off", "Latest Products", "Departments"):
        phone.goto(f"{site.url}/index.html")
        phone.get_by_role("link", name=name, exact=True).click()
        assert 0 <= phone.get_by_role("heading", name=name).bounding_box()["y"] < 640


def test_each_item_is_one_card_and_small_ones_stand_two_to_a_row(shop, read):
    cards = "[...document.querySelectorAll('.card')].map(c => [c.innerText, c.querySelector('s').innerText, c.querySelector('img').width, c.offsetLeft])"
    found = [each for phone in read(shop) for each in phone.evaluate(cards)]
    assert [text.split() for text, *_ in found] == [["Item", f"{at}", f"$1{at}", "$99"] for at in range(20)]
    assert [len(set(values)) for values in list(zip(*found, strict=True))[1:]] == [1, 1, 2]


def test_no_sub_page_is_over_eight_screens_or_too_wide(shop, manual, read):
    for phone in (phone for pages in (shop, manual) for phone in read(pages)):
        width, height = phone.evaluate("[document.documentElement.scrollWidth, document.body.scrollHeight]")
        assert width <= 360
        assert height <= 8 * 640


def test_a_cut_table_repeats_its_header_and_its_spanned_cells(manual, read):
    rows = """[...document.querySelectorAll('td')].filter(cell => /^\\w+-\\d+$/.test(cell.innerText)).map(cell => {
        const {left, top, width} = cell.getBoundingClientRect(), table = cell.closest('table');
        const beside = [...table.querySelectorAll('td')].find(other => {
            const box = other.getBoundingClientRect();
            return box.right <= left + 1 && box.top <= top + 1 && box.bottom > top + 5;
        });
        return [cell.innerText, beside.innerText, table.rows[0].innerText, cell.nextSibling.offsetWidth];
    })"""
    pages = [found for phone in read(manual) if (found := phone.evaluate(rows))]
    assert len(pages) > 2
    assert sum(map(len, pages)) == 90
    for city, country, header, remark_width in (row for found in pages for row in found):
        assert (city.partition("-")[0], header.split()) == (country, ["Country", "City", "Remark"])
        assert remark_width > 130


def test_meaning_survives(manual, read):
    phone = next(read(manual))
    assert phone.inner_text("main").split("\n\n")[:2] == ["Reference", "By Ann Lee, 5 March 2024"]
    assert "Water rises" in phone.inner_text("main")
    assert "\ue900" not in phone.content()
    assert [cell.split() for cell in phone.locator("table").first.locator("td").all_inner_texts()] == [
        ["mode"],
        ["✓"],
        [*"abcde"],
        ["depth"],
        ["☑"],
        [],
    ]
    assert phone.inner_text("pre") == "def f():\n    pass"
    assert phone.inner_html("math") == "<mfrac><mi>a</mi><mn>2</mn></mfrac>"
    assert phone.evaluate("getComputedStyle(document.querySelector('ol li')).listStyleType") == "lower-alpha"
    assert phone.get_by_text("The folded words.").is_visible()
    phone.click("sup a")
    phone.wait_for_url(re.compile(r"page-[2-9]\.html#"))
    assert 0 <= phone.get_by_text("The footnote.").bounding_box()["y"] < 640


def test_the_dark_scheme_is_followed(manual, read):
    phone = next(read(manual, color_scheme="dark"))
    paper, ink = (
        int(re.search(r"\d+", phone.evaluate(f"getComputedStyle(document.body).{name}"))[0])
        for name in ("backgroundColor", "color")
    )
    assert paper < 40 < 200 < ink


def test_a_side_column_gets_its_heading_though_the_markup_puts_it_first():
    row = "".join(map(card, range(3)))
    page = f"""<body style='width:1100px'><div style='display:flex'><h2 style='width:800px'>Music</h2><h2>Offers</h2></div>
        <div style='display:flex'><div style='display:flex;width:800px'>{row}</div><div><a href=/c>Coupons for this week</a></div></div>"""
    subpages = imgfilter.split(page, offline=True)
    text = " ".join(subpage.text for subpage in subpages)
    assert re.findall("Music|Item 2|Offers|Coupons", text) == ["Music", "Item 2", "Offers", "Coupons"]
    assert subpages[0].label == "Music"


def test_a_headline_stays_under_its_kicker_and_a_photo_outlives_its_unseen_words():
    def teaser(number):
        return (
            f"<div style='width:400px'><h5>Kicker {number}</h5><h2><a href=/{number}>Headline {number}</a></h2></div>"
        )

    rows = "".join(f"<div style='display:flex'>{teaser(at)}{teaser(at + 1)}</div>" for at in (0, 2, 4))
    photo = f"<div style='height:200px;width:300px;text-indent:-9999px;background:url({uri(1, 300, 200)}) 0/cover'>Unseen</div>"
    subpages = imgfilter.split(f"<style>h2,h5{{margin:0;font-size:12px}}</style>{photo}{rows}", offline=True)
    text = " ".join(subpage.text for subpage in subpages)
    assert text.split() == " ".join(f"Kicker {at} Headline {at}" for at in range(6)).split()
    assert len(subpages[0].pictures) == 1
