"""Precision and recall of the checks for duplicates, on altered copies and on look-alikes that differ.

The limits were tuned with --half 0. The default is the other half of the corpus's sites, and other drawn pictures.
Every proposal that is confirmed counts, not only the first.
"""

import io
import json
import lzma
import random
import statistics
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from bench import lookalikes
from bench.measuring import corpus_parser, print_table
from imgfilter import clean
from imgfilter.duplicates.pictures import (
    is_same_picture,
    likely_copies,
    lookup_hashes,
    picture_fingerprint,
    quality,
    sharpness,
)
from imgfilter.duplicates.texts import is_copy, lookup_bands, text_fingerprint
from imgfilter.record.article import Article

CONFIRMED = 4
"""How many proposals are compared."""


@dataclass
class Score:
    """Copies that were `made` and `found`, by their alteration. Of the `unlike` pairs compared, the `wrong` matched."""

    made: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    unlike: int = 0
    wrong: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    @property
    def precision(self) -> float:
        return self.found.total() / (self.found.total() + len(self.wrong))

    @property
    def recall(self) -> float:
        return self.found.total() / self.made.total()

    def figures(self) -> list[object]:
        rates = f"{self.precision:.4f}", f"{self.recall:.3f}", f"{statistics.median(self.seconds) * 1000:.1f}"
        return [self.made.total(), self.unlike, len(self.wrong), *rates]

    def compare(self, check: Callable, one, other, wrong_as: str | None) -> bool:
        """`wrong_as` names a pair that must not match."""
        start = time.process_time()
        matches = check(one, other)
        self.seconds.append(time.process_time() - start)
        self.unlike += bool(wrong_as)
        if matches and wrong_as:
            self.wrong.append(wrong_as)
        return matches


def half_of(site: str) -> int:
    return zlib.crc32(site.encode()) % 2


def in_template(title: str, paragraphs: list[str], site: str = "") -> Article:
    menu = "".join(f"<li><a href='/{name}'>{name}</a>" for name in ("Home", "Latest", "Archive", "About"))
    body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)
    article = f"<article><h1>{escape(title + site)}</h1>{body}</article>"
    return clean(
        f"<title>{escape(title)} - The Mirror</title><nav><ul>{menu}</ul></nav>{article}<footer>Mirror</footer>"
    )


def mirrors(html: str, article: Article, dice: random.Random) -> Iterator[tuple[str, Article, Article]]:
    """Each alteration, with the copy and its original."""
    title, paragraphs = article.title, article.text.removeprefix(f"{article.title}\n\n").split("\n\n")
    notice = dice.choice(
        [
            "This copy is kept by a mirror, and was last brought up to date on 3 May 2024.",
            "Reprinted with the kind permission of the publisher. All rights reserved.",
            "本文转载自其他网站，版权归原作者所有。",
        ]
    )
    yield "a notice added", clean(html.replace("</p>", f"</p><p>{notice}</p>", 1), article.url), article
    yield "in another site's template", in_template(title, paragraphs), article
    yield "there, with the site's name in the headline", in_template(title, paragraphs, " | The Mirror"), article
    yield "there, without its last tenth", in_template(title, paragraphs[: 1 + len(paragraphs) * 9 // 10]), article
    form = dice.choice(["{:,} views", "Views: {}", "阅读({})", "Viewed {} times"])
    counted = (
        in_template(title, [f"{form.format(dice.randrange(10**5))} {paragraphs[0]}", *paragraphs[1:]]) for _ in "ab"
    )
    yield "another view count", *counted


def page_lookalikes(article: Article, dice: random.Random) -> Iterator[tuple[str, Article, Article]]:
    """Pairs that share the article as their boilerplate, and of which the first must not be hidden."""
    shared, number = article.text.split("\n\n")[1:], dice.randint(5, 20)

    def product(title: str = f"Phone {number}", price: str = "$799", colour: str = "black", more: str = "") -> Article:
        return in_template(title, [f"Buy it today for {price}. Colour: {colour}. {more} {shared[0]}", *shared[1:]])

    plain = product()
    for kind, other in {
        "a longer title": product(f"Phone {number} Pro Max"),
        "another number in the title": product(f"Phone {number + 1}"),
        "another price": product(price=dice.choice(["$899", "$7.99", "€799"])),
        "another colour": product(colour="white"),
    }.items():
        # The cleaner may drop the very paragraph that differs, which leaves nothing to tell apart.
        if (other.title, other.text) != (plain.title, plain.text):
            yield kind, other, plain
            yield kind, plain, other
    recalled = product(
        more="The maker has withdrawn this model from sale because its battery can swell and catch fire."
    )
    if "catch fire" in recalled.text:
        yield "a sentence more", recalled, plain


def page_scores(corpus: Path, half: int = 1, limit: int | None = None) -> Score:
    score, dice, index = Score(), random.Random(half), defaultdict(list)

    def bands(article: Article) -> set[int]:
        return set(lookup_bands(text_fingerprint(article.text) or ""))

    with lzma.open(corpus / "articles.jsonl.xz", "rt", encoding="utf-8") as file:
        rows = (row for row in map(json.loads, file) if half_of(urlsplit(row["url"] or "").netloc) == half)
        for row in islice(rows, limit):
            article = clean(row["html"], row["url"])
            if not (own := bands(article)) or "\n\n" not in article.text:
                continue
            for other in {other for band in own for other in index[band]}:
                if other.text != article.text:
                    score.compare(is_copy, article, other, f"{article.url} as {other.url}")
            for band in own:
                index[band].append(article)
            for kind, copy, original in mirrors(row["html"], article, dice):
                score.made[kind] += 1
                score.found[kind] += bool(bands(copy) & bands(original)) and score.compare(
                    is_copy, copy, original, None
                )
            for kind, one, other in page_lookalikes(article, dice):
                score.compare(is_copy, one, other, f"{row['id']}, {kind}")
    return score


def saved(image: Image.Image, form: str, level: int) -> Image.Image:
    image.save(file := io.BytesIO(), form, quality=level)
    return Image.open(file).convert("RGB")


def scaled(image: Image.Image, factor: float, dice: random.Random) -> Image.Image:
    method = dice.choice([Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS])
    return image.resize((round(factor * image.width), round(factor * image.height)), method)


def cropped(image: Image.Image, dice: random.Random) -> Image.Image:
    """Each side moves in or out by up to two pixels, on a white page."""
    return ImageOps.crop(ImageOps.expand(image, 2, "white"), tuple(dice.randint(0, 4) for _ in range(4)))


THUMBNAIL = "a thumbnail of 90 x 60"
PICTURE_CHANGES: dict[str, Callable[[Image.Image, random.Random], Image.Image]] = {
    "0.5 to 1 times the size": lambda image, dice: scaled(image, dice.uniform(0.5, 1), dice),
    "1 to 1.5 times the size": lambda image, dice: scaled(image, dice.uniform(1, 1.5), dice),
    "JPEG of quality 30 to 90": lambda image, dice: saved(image, "JPEG", dice.randint(30, 90)),
    "0.7 times the size, WebP of quality 60": lambda image, dice: saved(scaled(image, 0.7, dice), "WEBP", 60),
    "cropped by up to 2 pixels": cropped,
    THUMBNAIL: lambda image, _: image.resize((90, 60), Image.Resampling.LANCZOS),
}


def corpus_pictures(corpus: Path, half: int, limit: int | None = None) -> list[Image.Image]:
    """Sites repeat their pictures. Of those that correlate closely at 24 x 24, only the first is taken."""
    labels = ((path, json.loads(path.read_text())) for path in sorted(corpus.glob("screenshots/*.json")))
    pictures, seen = [], np.empty((0, 24 * 24))
    for path, label in islice(((path, label) for path, label in labels if half_of(label["site"]) == half), limit):
        page = Image.open(path.with_suffix(".webp")).convert("RGB")
        for picture in (page.crop(entry["box"]) for entry in label["pictures"]):
            small = np.asarray(picture.convert("L").resize((24, 24), Image.Resampling.BILINEAR), float).ravel()
            small = (small - small.mean()) / (24 * small.std() + 1e-9)
            if (seen @ small).max(initial=0) < 0.92:
                pictures.append(picture)
                seen = np.vstack([seen, small])
    return pictures


def picture_families(photos: list[Image.Image], half: int, drawn: int) -> Iterator[tuple[str, list[Image.Image]]]:
    """Groups of pictures that all differ, and are searched together."""
    seeds = range(half, 2 * drawn, 2)
    yield from lookalikes.near_twins(seeds)
    for seed in seeds[: drawn // 25]:
        for draw in lookalikes.chart, lookalikes.table:
            yield f"100 {draw.__name__}s under one title bar", [draw(seed, data) for data in range(100)]
    for seed, photo in zip(seeds, (photo for photo in photos[::3] if min(photo.size) >= 120), strict=False):
        yield "products: one colour or price", [lookalikes.variant(photo, seed, edit) for edit in range(3)]
    if photos:
        yield "the corpus's pictures", photos


def picture_scores(photos: list[Image.Image], half: int = 1, drawn: int = 50) -> Score:
    score, dice = Score(), random.Random(half)
    for family, images in picture_families(photos, half, drawn):
        originals = [np.asarray(image) for image in images]
        entries = [(picture_fingerprint(pixels), image.size) for pixels, image in zip(originals, images, strict=True)]
        hashes = [lookup_hashes(fingerprint)[0] for fingerprint, _ in entries]
        for number, image in enumerate(images):
            for kind, change in {"unaltered": lambda image, _: image, **PICTURE_CHANGES}.items():
                copy = change(image, dice)
                fingerprint = picture_fingerprint(pixels := np.asarray(copy))
                wanted = set(lookup_hashes(fingerprint))
                near = [at for at, own in enumerate(hashes) if own in wanted]
                likely = [near[at] for at in likely_copies(fingerprint, copy.size, [entries[at] for at in near])]
                if kind != "unaltered":
                    score.made[kind] += 1
                    is_proposed = number in likely[:CONFIRMED]
                    score.found[kind] += is_proposed and score.compare(is_same_picture, pixels, originals[number], None)
                # A thumbnail does not show one detail, so it is as much a copy of each near twin.
                for other in likely[:CONFIRMED] if kind != THUMBNAIL or ": one " not in family else []:
                    if other != number:
                        score.compare(is_same_picture, pixels, originals[other], f"{family}, {kind}: {number}, {other}")
    return score


RANKED_CHANGES: dict[str, Callable[[Image.Image, random.Random], Image.Image]] = {
    "half the size": lambda image, dice: scaled(image, 0.5, dice),
    "enlarged 1.5 times": lambda image, dice: scaled(image, 1.5, dice),
    "enlarged 3 times": lambda image, dice: scaled(image, 3, dice),
    "blurred by 1 pixel": lambda image, _: image.filter(ImageFilter.GaussianBlur(1)),
    "JPEG of quality 85": lambda image, _: saved(image, "JPEG", 85),
    THUMBNAIL: PICTURE_CHANGES[THUMBNAIL],
}


def rankings(images: list[Image.Image]) -> Iterator[list[str]]:
    """How often each kind of copy ranks below its original, ties with it, and ranks above it."""
    dice = random.Random(0)

    def rank(image: Image.Image) -> int:
        return quality(image.size, None, sharpness(np.asarray(image)))

    for kind, change in RANKED_CHANGES.items():
        signs = np.sign([rank(change(image, dice)) - rank(image) for image in images])
        yield [kind, *(f"{np.mean(signs == sign):.2f}" for sign in (-1, 0, 1))]


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--half", type=int, choices=(0, 1), default=1)
    parser.add_argument("--only", choices=("pages", "pictures"))
    arguments = parser.parse_args()
    scores = {}
    if arguments.only != "pictures":
        scores["pages"] = page_scores(arguments.corpus, arguments.half)
    if arguments.only != "pages":
        photos = corpus_pictures(arguments.corpus, arguments.half)
        scores["pictures"] = picture_scores(photos, arguments.half)
        large = [photo for photo in photos if min(photo.size) >= 120]
        print_table(["copy", "ranks lower", "ties", "ranks higher"], rankings(large))
    rows = ([name, *score.figures()] for name, score in scores.items())
    print_table(["", "copies", "look-alike pairs", "wrong matches", "precision", "recall", "median ms"], rows)
    kinds = ([kind, f"{s.found[kind] / made:.3f}"] for s in scores.values() for kind, made in s.made.items())
    print_table(["alteration", "recall"], kinds)
    print("", *(wrong for score in scores.values() for wrong in score.wrong[:20]), sep="\n")


if __name__ == "__main__":
    main()
