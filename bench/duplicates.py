"""Precision and recall of duplicate marking, on corpus articles and pictures and on altered copies of them.

Thresholds were set with --half 0. The default is the other half of the sites.
"""

import io
import json
import lzma
import random
import re
import sqlite3
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

from bench.measuring import corpus_parser, print_table
from imgfilter import Picture, Record, clean
from imgfilter.pipeline.fingerprints import pack_with_fingerprints
from imgfilter.store.duplicates import Duplicates


@dataclass
class Score:
    """Copies by their alteration: those `made`, and those `found`. `wrong` marks name something else."""

    made: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    wrong: list[tuple[str, str]] = field(default_factory=list)
    others: int = 0

    @property
    def precision(self) -> float:
        return self.found.total() / (self.found.total() + len(self.wrong))

    @property
    def recall(self) -> float:
        return self.found.total() / self.made.total()


class Index:
    def __init__(self) -> None:
        self.lines: dict[str, dict] = {}
        self._duplicates = Duplicates(sqlite3.connect(":memory:"), self.lines.__getitem__)

    def mark(self, record: Record, *, keep: bool = True) -> dict:
        line = self.lines[record.source] = pack_with_fingerprints(record, record.source).line
        self._duplicates.mark(line)
        if not keep:
            self._duplicates.withdraw(line)
        return line


def in_template(title: str, paragraphs: list[str]) -> str:
    menu = "".join(f"<li><a href='/{name}'>{name}</a>" for name in ("Home", "Latest", "Archive", "About"))
    body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)
    page = f"<nav><ul>{menu}</ul></nav><article><h1>{escape(title)}</h1>{body}</article><footer>The Mirror</footer>"
    return f"<title>{escape(title)} - The Mirror</title>{page}"


def altered_pages(html: str, title: str, text: str, dice: random.Random) -> Iterator[tuple[str, str]]:
    def reworded(markup: re.Match[str]) -> str:
        return re.sub(r"\b[a-z]{2,}\b|[\u4e00-\u9fff]", lambda w: "other" if dice.random() < 0.02 else w[0], markup[0])

    paragraphs = text.split("\n\n")
    notice = "<p>This copy is kept by a mirror, and was last brought up to date on a Tuesday in May.</p>"
    yield (
        "a notice added, and other numbers",
        re.sub(r"(?<= )\d(?=\d? )", "7", html.replace("</p>", f"</p>{notice}", 1)),
    )
    yield "2% of the words replaced", re.sub(r"(?<=>)[^<>{}]{40,}(?=<)", reworded, html)
    yield "in another site's template", in_template(title, paragraphs)
    yield "there, without its last tenth", in_template(title, text[: len(text) * 9 // 10].split("\n\n"))


def page_scores(corpus: Path, half: int = 1, limit: int | None = None) -> Score:
    """Each article is a page of its own, and so is its opening in a template whose long notice it shares."""
    index, score, dice = Index(), Score(), random.Random(0)
    with lzma.open(corpus / "articles.jsonl.xz", "rt", encoding="utf-8") as file:
        rows = map(json.loads, file)
        chosen = (row for row in rows if zlib.crc32(urlsplit(row["url"] or "").netloc.encode()) % 2 == half)
        notice = ""
        for row in islice(chosen, limit):
            name, article = row["id"], clean(row["html"], row["url"])
            line = index.mark(Record(source=name, article=article))
            score.others += 1
            if line["duplicate_of"]:
                score.wrong.append((name, line["duplicate_of"]))
            if line["duplicate_of"] or not line["fingerprint"]:
                continue
            for kind, html in altered_pages(row["html"], article.title, article.text, dice):
                first = index.mark(Record(source="copy", article=clean(html)), keep=False)["duplicate_of"]
                score.made[kind] += 1
                score.found[kind] += first == name
                if first not in (None, name):
                    score.wrong.append((f"{name}, {kind}", first))
            if len(article.text) > 3000 and (notice := notice or article.text[-1500:]) not in article.text:
                brief = clean(in_template(article.title, [article.text[:300], notice]))
                score.others += 1
                if first := index.mark(Record(source=f"{name} in brief", article=brief))["duplicate_of"]:
                    score.wrong.append((f"{name} in brief", first))
    return score


def _saved(image: Image.Image, form: str, quality: int) -> Image.Image:
    image.save(file := io.BytesIO(), form, quality=quality)
    return Image.open(file).convert("RGB")


def _scaled(image: Image.Image, factor: float) -> Image.Image:
    return image.resize((round(factor * image.width), round(factor * image.height)), Image.Resampling.BICUBIC)


PICTURE_CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "half the size": lambda image: _scaled(image, 0.5),
    "1.5 times the size": lambda image: _scaled(image, 1.5),
    "JPEG at quality 30": lambda image: _saved(image, "JPEG", 30),
    "0.7 times the size, WebP at quality 60": lambda image: _saved(_scaled(image, 0.7), "WEBP", 60),
}


def _same_to_the_eye(one: Image.Image, other: Image.Image) -> bool:
    """Sites repeat their own pictures. A comparison at 64 x 64 tells those from mistakes."""
    a, b = (np.asarray(image.resize((64, 64), Image.Resampling.BILINEAR), float) for image in (one, other))
    return np.mean(np.abs(a - b).max(axis=2) > 40) < 0.005


def picture_scores(corpus: Path, half: int = 1, limit: int | None = None) -> Score:
    index, score, originals = Index(), Score(), {}

    def first_of(name: str, image: Image.Image, *, keep: bool) -> str | None:
        picture = Picture(box=(0, 0, *image.size), score=1, pixels=np.array(image))
        first = index.mark(Record(source=name, pictures=[picture]), keep=keep)["pictures"][0]["duplicate_of"]
        return first and first.partition("/")[0]

    for path in sorted(corpus.glob("screenshots/*.webp"))[half::2][:limit]:
        page = Image.open(path).convert("RGB")
        for number, label in enumerate(json.loads(path.with_suffix(".json").read_text())["pictures"]):
            name, image = f"{path.stem}-{number}", page.crop(label["box"])
            score.others += 1
            if not (first := first_of(name, image, keep=True)):
                originals[name] = image
            elif not _same_to_the_eye(image, originals[first]):
                score.wrong.append((name, first))
    for name, image in originals.items():
        for kind, change in PICTURE_CHANGES.items():
            first = first_of("copy", change(image), keep=False)
            is_right = first is not None and (first == name or _same_to_the_eye(image, originals[first]))
            score.made[kind] += 1
            score.found[kind] += is_right
            if first and not is_right:
                score.wrong.append((f"{name}, {kind}", first))
    return score


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--half", type=int, choices=(0, 1), default=1)
    arguments = parser.parse_args()
    scores = {
        "pages": page_scores(arguments.corpus, arguments.half),
        "pictures": picture_scores(arguments.corpus, arguments.half),
    }
    rows = ([name, s.others, s.made.total(), f"{s.precision:.3f}", f"{s.recall:.3f}"] for name, s in scores.items())
    print_table(["", "unaltered", "altered copies", "precision", "recall"], rows)
    kinds = ([kind, f"{s.found[kind] / made:.3f}"] for s in scores.values() for kind, made in s.made.items())
    print_table(["alteration", "recall"], kinds)


if __name__ == "__main__":
    main()
