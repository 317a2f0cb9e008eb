"""The kernels that read the parser's output, against a walk over the parser's own nodes."""

import random

import pytest
from selectolax.lexbor import LexborHTMLParser

from imgfilter.text import vocabulary
from imgfilter.text.parsing import parse
from imgfilter.text.vocabulary import Name

TAGS = "div p b i ul li table tr td h2 my-box br hr img svg select iframe template style script math textarea"
TEXTS = [
    "a",
    " b ",
    "c\n d",
    "&lt;e&gt;",
    "&amp;lt;",
    "&nbsp;",
    "é中",
    '"',
    "<!-- <p> -->",
    "<?x?>",
    "< ",
    "\x1b",
    "😀",
]
ATTRIBUTES = ["", "", " class='a b'", " id=x", " title='a>\"b'", " hidden", ' x"y=1', " style='display:none'", " ="]
LEFT_OUT = {*vocabulary.OPAQUE_TAGS.split(), *vocabulary.UNSEEN_TAGS.split()}
BOXES = {*vocabulary.BOX_TAGS.split(), "my-box"}


def soup(seed, tags=TAGS):
    chance, names = random.Random(seed), tags.split()
    weights = [4 if name not in LEFT_OUT else 0.3 for name in names]

    def piece():
        name = chance.choices(names, weights)[0]
        start = f"<{name}{chance.choice(ATTRIBUTES)}>"
        return (
            chance.choice([start, f"</{name}>", *chance.choices(TEXTS, k=2)])
            if name not in LEFT_OUT
            else f"{start}x</{name}>"
        )

    return "".join(piece() for _ in range(120))


def walk(node):
    """The text that it shows, with a null character at each box's edges."""
    if node.is_text_node:
        return node.text_content.replace("\x1b", "")
    if not node.is_element_node or "hidden" in node.attributes or "style" in node.attributes or node.tag in LEFT_OUT:
        return ""
    edge = "\0" * (node.tag in BOXES)
    return edge + "".join(map(walk, node.iter(include_text=True))) + edge


@pytest.mark.parametrize("seed", range(60))
def test_blocks_agree_with_a_walk(seed):
    html = soup(seed, TAGS.replace(" math", ""))
    wanted = ["".join(block.split()) for block in walk(LexborHTMLParser(html).root).split("\0")]
    assert ["".join(block.text.split()) for block in parse(html, "") if block.text] == list(filter(None, wanted))


@pytest.mark.parametrize("seed", range(60))
def test_elements_agree_with_a_walk(seed):
    html, wanted = soup(seed), []

    def visit(node, parent):
        if node.is_element_node and node.tag not in ("script", "style"):
            attributes = {name: value or "" for name, value in node.attributes.items()}
            wanted.append((node.tag if node.tag in vocabulary.NUMBERS else "", parent, attributes))
            number = len(wanted)
            for child in node.iter() if node.tag not in vocabulary.SKIPPED_TAGS.split() else ():
                visit(child, number)

    visit(LexborHTMLParser(html).root, 0)
    tree = parse(html, "")
    assert [(tree.tags[at], tree.parents[at], tree.attributes[at]) for at in range(1, len(tree.tags))] == wanted


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        ("class='x tab-pane'", Name.PANEL),
        ("id=tabPane", Name.PANEL),
        ("class='tab pane'", 0),
        ("class=has-left-sidebar", 0),
        ("class=c9ad0", 0),
        ("class='no-js 广告'", Name.ADVERTISEMENT),
        ("title=sidebar", 0),
    ],
)
def test_names(names, wanted):
    tree = parse(f"<p {names}>x", "")
    assert tree.names[tree.find("p")[0]] == wanted


@pytest.mark.parametrize(
    "html",
    [
        '<plaintext></plaintext><a b="<c <d e=" </',
        "<svg><iframe><iframe></iframe></iframe></svg><!--",
        '<script type=math/tex><!--<script></script><b x="--></script>',
        "<xmp>&a</xmp><math><link></link></math>",
    ],
)
def test_text_that_only_looks_like_markup_gets_a_result(html):
    assert parse(f"<p>first</p>{html}", "").text_of(0) == "first"
