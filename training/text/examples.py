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
from numpy.typing import NDArray

from imgfilter.text.features import Features
from imgfilter.text.measures import Floats, Measures
from imgfilter.text.parsing import parse
from imgfilter.text.tree import Tree
from training.text.labels import label_blocks
from training.text.made_up import made_up_pages

FOLDS = 5
LEAST_COVERAGE = 0.5  # a page that shows less of its label than this teaches nothing
SHORTENED = {"article": 0.2, "forum": 0.8}  # the share of pages that also get a shortened copy
FOREIGN = 0.3  # the share that also get a copy in a script that the lexicon cannot read
NAMELESS = 0.3  # the share of those whose class names say nothing either
MADE_UP = 150  # pages in each language


@dataclass(frozen=True)
class Example:
    site: str
    page_type: str
    features: Features
    labels: Floats
    is_foreign: bool = False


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


def examples_of(page: dict[str, Any]) -> list[Example]:
    """The page and, for some, a copy with a short body, which its noise outweighs, and a copy in a foreign script."""
    tree = parse(page["html"], page["id"])
    measures = Measures(tree)
    if not len(measures.blocks):
        return []
    labels, coverage = label_blocks([tree[block].text for block in measures.blocks.tolist()], page["text"])
    if coverage < LEAST_COVERAGE:
        return []
    examples = [Example(site_of(page), page["page_type"], Features(measures), labels)]
    chance = random.Random(page["id"])
    words = np.cumsum(measures.sizes * labels)
    surplus = (words - measures.sizes > chance.uniform(30, 200)) & (labels > 0.5)
    if surplus.sum() > 2 and chance.random() < SHORTENED.get(page["page_type"], 0):
        _remove(tree, measures, surplus)
        examples.append(replace(examples[0], features=Features(Measures(tree)), labels=labels[~surplus]))
    if page.get("lang") == "en" and chance.random() < FOREIGN:
        tree.title, tree.runs = _foreign(tree.title), list(map(_foreign, tree.runs))
        tree.metas = [meta | {"content": _foreign(meta.get("content") or "")} for meta in tree.metas]
        tree.linked_data = []
        if chance.random() < NAMELESS:
            tree.attributes = [{"class": _foreign(known.get("class") or "")[:1]} for known in tree.attributes]
        examples.append(replace(examples[-1], features=Features(Measures(tree)), is_foreign=True))
    return examples


def _foreign(text: str) -> str:
    """Each word as one or two rare Chinese characters, always the same ones."""

    def spell(word: re.Match[str]) -> str:
        code = zlib.crc32(word[1].lower().encode())
        return chr(0x3400 + code % 6000) + chr(0x3400 + code // 6000 % 6000) * (len(word[1]) > 3)

    return re.sub(r"([A-Za-z]+) ?", spell, text)


def _remove(tree: Tree, measures: Measures, unwanted: NDArray[np.bool_]) -> None:
    held = measures.gather(np.stack([unwanted, ~unwanted], axis=1).astype(np.float32))
    emptied = (held[:, 0] > 0) & (held[:, 1] == 0)
    for element, parent in enumerate(tree.parents):
        if emptied[element] or emptied[parent]:
            emptied[element], tree.tags[element], tree.attributes[element] = True, "", {}
    for block in measures.blocks[unwanted].tolist():
        for run in tree.runs_of(block):
            tree.runs[run] = ""


def made_up_examples(corpus: Path, pages: Sequence[dict[str, Any]]) -> list[Example]:
    """English prose comes from `pages`, and Chinese prose from the training part of the Sogou news."""
    english = [page["text"] for page in pages if page["lang"] == "en" and page["page_type"] == "article"]
    news = (page["html"] for page in read_pages(corpus, "topics-sogou") if page["split"] == "train")
    chinese = ["\n".join(block.text for block in parse(html, "")) for html in news]
    made_up = made_up_pages(english, MADE_UP, is_chinese=False) + made_up_pages(chinese, MADE_UP, is_chinese=True)
    return [example for page in made_up for example in examples_of(page)[:1]]
