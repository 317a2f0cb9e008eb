"""The labelled pages, ready to learn from."""

import json
import lzma
import random
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from imgfilter.text.document import Floats, Mask
from imgfilter.text.features import Features
from imgfilter.text.measures import Measures
from imgfilter.text.parsing import parse
from imgfilter.text.tree import Tree
from training.text.labels import label_blocks
from training.text.made_up import made_up_pages

FOLDS = 5
LEAST_COVERAGE = 0.5  # a page that shows less of its label than this teaches nothing
SHORTENED = {"article": 0.2, "forum": 0.8}  # the share of pages that also get a shortened copy
FOREIGN = 0.3  # the share that also get a copy in a script that the lexicon cannot read
NAMELESS = 0.3  # the share of those whose class names say nothing either
WEIGHTS = {"product": 4, "collection": 2, "listing": 2}  # the corpus has few of these, and they are the hardest
MADE_UP = 150  # pages in each language

_TEXT_OR_META = re.compile(r'(?<=>)[^<]+|(?<= content=")[^"]+')
_NAMING = re.compile(r' (class|id|role|itemprop|data-testid|aria-label|rel|slot)="([^"]*)"')


@dataclass(frozen=True)
class Example:
    site: str
    page_type: str
    features: Features
    labels: Floats
    """For each block, the share of it that is in the body."""
    is_foreign: bool = False

    @property
    def weight(self) -> int:
        return 1 if self.is_foreign else WEIGHTS.get(self.page_type, 1)

    @property
    def unit_labels(self) -> Floats:
        features = self.features
        return np.add.reduceat(self.labels * features.page.sizes, features.scopes.firsts) / features.sizes


def read_pages(corpus: Path, name: str = "articles") -> list[dict[str, Any]]:
    with lzma.open(corpus / f"{name}.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def site_of(page: dict[str, Any]) -> str:
    """The domain without its subdomains and suffix, so that no publisher is on both sides of a split."""
    labels = (urlsplit(page["url"] or "").hostname or page["id"]).split(".")[:-1] or [page["id"]]
    return str(
        labels[-2] if len(labels) > 1 and labels[-1] in ("ac", "co", "com", "edu", "gov", "net", "org") else labels[-1]
    )


def fold_of(page: dict[str, Any]) -> int:
    return zlib.crc32(site_of(page).encode()) // 7 % FOLDS


def _example(page: dict[str, Any], html: str) -> tuple[Tree, Example | None]:
    tree = parse(html, page["id"])
    measures = Measures(tree)
    if not len(measures.blocks):
        return tree, None
    labels, coverage = label_blocks(tree.texts_of(measures.blocks.tolist()), page["text"])
    example = Example(site_of(page), page["page_type"], Features(measures), labels)
    return tree, example if coverage >= LEAST_COVERAGE else None


def examples_of(page: dict[str, Any]) -> list[Example]:
    """The page and, for some, a copy with a short body, which its noise outweighs, and a copy in a foreign script."""
    tree, example = _example(page, page["html"])
    if example is None:
        return []
    examples, chance, measures = [example], random.Random(page["id"]), example.features.page
    words = np.cumsum(measures.sizes * example.labels)
    surplus = (words - measures.sizes > chance.uniform(30, 200)) & (example.labels > 0.5)
    if surplus.sum() > 2 and chance.random() < SHORTENED.get(page["page_type"], 0):
        html, is_left = _without(tree, measures, surplus)
        examples += _variant(example, _with_linked_data(html, tree), example.labels[is_left])
    if page.get("lang") == "en" and chance.random() < FOREIGN:
        html = _TEXT_OR_META.sub(lambda found: _foreign(found[0]), tree.markup.html)
        if chance.random() < NAMELESS:
            html = _NAMING.sub(lambda found: f' class="{_foreign(found[2])[:1]}"' * (found[1] == "class"), html)
        examples += _variant(replace(example, is_foreign=True), html, example.labels)
    return examples


def _variant(example: Example, html: str, labels: Floats) -> list[Example]:
    """None if the change has joined or parted blocks, so that the labels no longer fit."""
    measures = Measures(parse(html, ""))
    return [replace(example, features=Features(measures), labels=labels)] * (len(measures.blocks) == len(labels))


def _with_linked_data(html: str, tree: Tree) -> str:
    return html + "".join(f'<script type="application/ld+json">{data}</script>' for data in tree.linked_data)


def _foreign(text: str) -> str:
    """Each word as one or two rare Chinese characters, always the same ones."""

    def spell(word: re.Match[str]) -> str:
        if not word[1]:
            return word[0]
        code = zlib.crc32(word[1].lower().encode())
        return chr(0x3400 + code % 6000) + chr(0x3400 + code // 6000 % 6000) * (len(word[1]) > 3)

    return re.sub(r"&\w+;|([A-Za-z]+) ?", spell, text)


def _without(tree: Tree, measures: Measures, unwanted: Mask) -> tuple[str, Mask]:
    """The HTML less the elements that hold only unwanted blocks, and which blocks are left."""
    is_cut = (measures.gather(unwanted) > 0) & (measures.gather(~unwanted) == 0)
    html, parts, start = tree.markup.html, [], 0
    for element in np.flatnonzero(is_cut & ~is_cut[tree.elements.parents]):
        parts.append(html[start : tree.elements.starts[element]] + "<hr>")
        start = html.index(">", tree.elements.inner_stops[element]) + 1
    return "".join([*parts, html[start:]]), ~is_cut[measures.boxes]


def made_up_examples(corpus: Path, pages: Sequence[dict[str, Any]]) -> list[Example]:
    """English prose comes from `pages`, and Chinese prose from the training part of the Sogou news."""
    english = [page["text"] for page in pages if page["lang"] == "en" and page["page_type"] == "article"]
    news = (page["html"] for page in read_pages(corpus, "topics-sogou") if page["split"] == "train")
    chinese = ["\n".join(block.text for block in parse(html, "")) for html in news]
    made_up = made_up_pages(english, MADE_UP, is_chinese=False) + made_up_pages(chinese, MADE_UP, is_chinese=True)
    return [example for page in made_up for example in examples_of(page)[:1]]
