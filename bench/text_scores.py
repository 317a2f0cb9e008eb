"""How well a cleaned page agrees with its labelled text: the F1 of its words, and the structure in its Markdown."""

import html
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from selectolax.lexbor import LexborHTMLParser, LexborNode

Page = Mapping[str, Any]

_SHINGLE = 4
_IDEOGRAPHS = "ぁ-ゖァ-ヺ\u3400-\u4dbf\u4e00-\u9fff가-힣\uf900-\ufaff\U00020000-\U000323af"
_TOKEN = re.compile(rf"[^\W_{_IDEOGRAPHS}]+|[{_IDEOGRAPHS}]")
_PICTURE = re.compile(r"!\[(?:\\.|[^]])*\](?:\(([^)\s]*)\))?")
# In letters: the least length of a paragraph and of a caption, and how much of each start must match.
_PARAGRAPH, _PARAGRAPH_START, _CAPTION, _CAPTION_START, _CODE_START = 60, 50, 15, 25, 80


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def letters(text: str | None) -> str:
    """The letters and digits, in lower case."""
    return "".join(filter(str.isalnum, text or "")).lower()


def text_score(found: str, truth: str) -> Score:
    """Compare the two as bags of shingles, which are runs of four words or Chinese characters."""
    given, wanted = _shingles(found), _shingles(truth)
    if not (given and wanted):
        return Score(*[float(given == wanted)] * 3)
    right = (given & wanted).total()
    return Score(right / given.total(), right / wanted.total(), 2 * right / (given.total() + wanted.total()))


def _shingles(text: str) -> Counter[str]:
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    starts = range(max(len(tokens) - _SHINGLE + 1, 1) if tokens else 0)
    return Counter(" ".join(tokens[start : start + _SHINGLE]) for start in starts)


def mean_scores(scored: Iterable[tuple[Page, Score]]) -> dict[str, tuple[int, Score]]:
    """The count and the mean score of all pages, and of each benchmark, type of page and the Chinese ones."""
    groups = defaultdict(list)
    for page, score in scored:
        for name in ["all", f"set:{page['set']}", f"type:{page['page_type']}"] + ["Chinese"] * (page["lang"] == "zh"):
            groups[name].append(score)
    return {name: (len(scores), Score(*np.mean(scores, axis=0))) for name, scores in sorted(groups.items())}


def structure_checks(page: Page, markdown: str) -> Iterator[tuple[str, bool]]:
    """For each of the "figures", "captions" and "code" that the page's body has, whether the Markdown kept it.

    A figure is in the body if the paragraphs before and after it are in the labelled text.
    """
    document, truth = LexborHTMLParser(page["html"]), letters(page["text"])
    addresses = letters(unquote(" ".join(_PICTURE.findall(markdown))))
    words = letters(html.unescape(re.sub(r"(?<=\])\([^)\s]*\)", "", _PICTURE.sub("", markdown))))
    for figure in _figures_in_body(document, truth):
        if names := _file_names(figure):
            is_kept = any(name in addresses for name in names)
            yield "figures", is_kept
            if _has_file(figure):
                yield "figures with a file", is_kept
            if (caption := figure.css_first("figcaption")) and len(text := letters(caption.text())) >= _CAPTION:
                yield "captions", text[:_CAPTION_START] in words
    indented = {letters(line) for line in re.findall(r"(?m)^[^\S\n].*", markdown)}
    for listing in (node.text().replace("\xa0", " ") for node in document.css("pre")):
        lines = [line for line in listing.split("\n") if line.strip()][1:]
        wanted = {letters(line) for line in lines if line.startswith((" ", "\t"))}
        if wanted and letters(listing)[:_CODE_START] in truth:
            yield "code", wanted - {""} <= indented


def _figures_in_body(document: LexborHTMLParser, truth: str) -> Iterator[LexborNode]:
    nodes = document.css("p, figure")
    paragraphs = [
        (at, text[:_PARAGRAPH_START] in truth)
        for at, node in enumerate(nodes)
        if node.tag == "p" and not node.parent.tag.startswith("fig") and len(text := letters(node.text())) >= _PARAGRAPH
    ]
    for (start, is_after_body), (stop, is_before_body) in pairwise(paragraphs):
        for node in nodes[start:stop] if is_after_body and is_before_body else ():
            is_gallery = len(node.css("figure figure")) > 1
            if node.tag == "figure" and node.css_first("img") and not is_gallery:
                yield node


def _has_file(figure: LexborNode) -> bool:
    """The benchmarks have stripped some lazy-loading attributes, which leaves a figure with no address to keep."""
    stated = (
        value or "" for node in figure.css("img, source") for key, value in node.attributes.items() if "src" in key
    )
    return any("/" in value and not value.startswith("data:") for value in stated)


def _file_names(figure: LexborNode) -> set[str]:
    """Of every address that the figure mentions."""
    stated = [value for node in figure.css("img, source, a") for value in node.attributes.values() if value]
    stated += [node.html for node in figure.css("noscript")]
    addresses = re.findall(r"\S*/[^\s,]+", " ".join(stated))
    paths = (unquote(address.strip("\"'>")).partition("?")[0] for address in addresses)
    return {name for path in paths if len(name := letters(path.rstrip("/").rpartition("/")[2])) > 3}
