import json
from urllib.parse import quote

import numpy as np
import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from imgfilter import clean
from imgfilter.text.completion import completed
from imgfilter.text.measures import Measures
from imgfilter.text.parsing import parse
from imgfilter.text.scopes import Scopes
from tests.text.meaning import CASES, sentence
from tests.text.pages import PROSE, URL, page, paragraphs, story

DESCRIPTION = "This kettle holds two litres and boils in three minutes. Its steel body keeps water hot for an hour."
RELATED = "<div class=related><h2>You may also like</h2><ul><li><a href=/1>Toaster</a> <span class=price>$12.00</span></ul></div>"
FRENCH = "Le port a rouvert lundi après un hiver de réparations, et les premiers bateaux sont arrivés avant le jour."


def linked_data(thing):
    return f"<title>Kettle</title><script type=application/ld+json>{json.dumps(thing)}</script>"


@pytest.mark.parametrize("case", CASES)
def test_meaning_survives(case):
    html, *wanted = CASES[case]
    markdown = clean(story(html), URL).markdown
    assert [markdown.count(part) for part in wanted] == [1] * len(wanted), markdown


def test_marks_never_fuse_in_plain_text():
    text = clean(story(sentence("10<sup>6</sup> in 1952<a href=#n><sup>1</sup></a> at <del>40</del>25"))).text
    assert "10⁶ in 1952[1] at 40 25 is" in text


def test_a_headings_permalink_is_no_part_of_it():
    html = f"<h2><a class=header-anchor href=#tides>#</a>Tides in C#<a class=headerlink href=#t>¶</a></h2><p>{PROSE[0]}"
    assert "\n\nTides in C#\n\n" in clean(story(html)).page_text


def test_a_kept_table_keeps_its_header():
    measures = Measures(parse("<table><tr><th>Port<th>Depth" + "<tr><td>Old North Quay<td>9 m" * 3, ""))
    is_data = np.arange(measures.count) > 1
    assert completed(Scopes(measures), is_data.copy(), is_data).all()


def test_a_listed_product_keeps_its_first_price():
    cards = "".join(
        f"<div class=item><h3><a href=/{at}>Steel kettle no. {at}</a></h3><p>In stock<p class=price>${at}9<p class=price>$1 a month</div>"
        for at in range(3)
    )
    measures = Measures(parse(cards, ""))
    is_title = measures["linked_titles"] > 0
    kept = completed(Scopes(measures), is_title.copy(), is_title)
    assert measures.tree.texts_of(measures.blocks[kept & ~is_title]) == ["$09", "$19", "$29"]


def test_tex_in_the_text_is_a_formula_only_where_the_page_sets_it():
    html = story(sentence("\\(a_1 * b\\) for $5 or $6"))
    assert "that $a_1 * b$ for \\$5 or \\$6 is" in clean(f"<script src=/mathjax.js></script>{html}").markdown
    assert "that \\\\(a_1 \\* b\\\\) for $5 or $6 is" in clean(html).markdown


@pytest.mark.parametrize("tex", ["<img src=x onerror=y>", "[a](javascript:x)", "$ <b>x</b> $", "`<i>`"])
def test_a_formula_is_no_markup(tex):
    html = sentence(f"<math alttext='{tex}'><mi>x</mi></math>")
    assert {node.tag for node in LexborHTMLParser(MarkdownIt().render(clean(html).markdown)).css("body *")} == {"p"}


def test_a_table_of_numbered_commands_is_no_listing():
    rows = "".join(f"<tr><td>{at}<td><code>run --step {at}</code>" for at in (1, 2, 3))
    assert "| 2 | `run --step 2` |" in clean(story(f"<table>{rows}</table>")).markdown


@pytest.mark.parametrize(
    ("head", "price", "wanted"),
    [
        (
            linked_data({"@type": "Product", "name": "Kettle", "offers": {"price": 1034.5}}),
            "<div>1.034,50 €</div>",
            "1.034,50 €",
        ),
        (
            linked_data(
                {
                    "@graph": [
                        {"@type": "Product", "name": "Kettle", "offers": [{"price": "34.50", "priceCurrency": "GBP"}]}
                    ]
                }
            ),
            "",
            "34.50 GBP",
        ),
        ("", "<div itemprop=price content=34.5>£34<sup>50</sup></div>", "£34⁵⁰"),
        ("", "<div class=price>$34</div>", "$34"),
    ],
    ids=["stated", "only stated", "microdata", "named"],
)
def test_a_product_keeps_its_own_price(head, price, wanted):
    scope = "itemscope itemtype=https://schema.org/Product" if "itemprop" in price else ""
    main = (
        f"<div {scope}><img src=k.jpg><h1>Kettle</h1>{price}<button>Add to cart</button><p>{DESCRIPTION}</div>{RELATED}"
    )
    article = clean(page(main, head), URL)
    assert article.text.split("\n\n") == ["Kettle", wanted, DESCRIPTION]
    assert article.pictures[1].context == "Kettle"


def test_a_description_that_only_a_script_would_show_is_kept():
    head = linked_data({"@type": "Product", "name": "Kettle", "description": f"<p>{DESCRIPTION}</p>"})
    assert clean(page("<h1>Kettle</h1><div id=app></div>", head)).text == f"Kettle\n\n{DESCRIPTION}"
    assert DESCRIPTION in clean(page("<h1>Kettle</h1>", head.replace(DESCRIPTION, quote(DESCRIPTION)))).text
    assert DESCRIPTION not in clean(page(f"<h1>Kettle</h1>{paragraphs(PROSE)}", head)).text


@pytest.mark.parametrize(
    ("head", "lead"),
    [
        (linked_data({"author": [{"name": "Ann Lee"}, "Bo Wu"]}), ""),
        ("<meta name=citation_author content='Ann Lee'><meta name=citation_author content='Bo Wu'>", ""),
        ("", "<p itemprop=author><b itemprop=name>Ann Lee</b>, editor</p><meta itemprop=author content='Bo Wu'>"),
        ("", "<p>By <a rel=author href=/a>Ann Lee</a> and <a rel=author href=/b>Bo Wu</a></p>"),
    ],
)
def test_all_authors_are_named(head, lead):
    assert clean(page(f"<h1>Harbour reopens</h1>{lead}{paragraphs(PROSE)}", head)).author == "Ann Lee, Bo Wu"


@pytest.mark.parametrize(
    ("declared", "text", "wanted"),
    [
        ("en", FRENCH, "fr"),
        ("", FRENCH, "fr"),
        ("de", PROSE[0], "en"),
        ("fr-CA", FRENCH, "fr"),
        ("de", "Hallo", "de"),
        ("", "Hi", None),
    ],
)
def test_the_language_is_that_of_the_text(declared, text, wanted):
    assert clean(f"<html lang='{declared}'><p>{text}").language == wanted


def test_a_hidden_body_is_read_and_a_hidden_dialog_is_not():
    hidden = f"<div {{}} style='display:none'><h1>Harbour</h1>{paragraphs(PROSE * 3)}</div><p>{DESCRIPTION * 3}"
    assert PROSE[1] in clean(hidden.format("id=app")).text
    assert PROSE[1] not in clean(hidden.format("class=cookie-modal")).page_text
