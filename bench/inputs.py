"""Made-up inputs of any size, to which nothing was tuned. Words follow Zipf's law, as real ones do."""

import io
import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from bench.measuring import ROOT
from imgfilter import Picture, Record, clean
from imgfilter.model import OUTPUT_MARKER
from imgfilter.record import PixelsFile
from imgfilter.store import RECORDS

SAMPLES = ROOT / "samples"
TOPICS = 4

_SYLLABLES = [consonant + vowel for consonant in "bdklmnrst" for vowel in "aeio"]
WORDS = np.array(["".join(word) for word in product(_SYLLABLES, repeat=3)])
_SHARES = np.cumsum(1 / np.arange(1, len(WORDS) + 1))


def prose(dice: np.random.Generator, length: int, topic: int = 0) -> str:
    ranks = np.searchsorted(_SHARES, dice.random(length) * _SHARES[-1])
    return " ".join(WORDS[np.where(ranks > 300, (ranks + 5000 * topic) % len(WORDS), ranks)].tolist()) + "."


def article(number: int, sections: int = 5) -> str:
    dice, photos = np.random.default_rng(number), sorted(path.name for path in SAMPLES.glob("pages/photos/*"))
    links = "".join(f"<li><a href='/{k}'>{prose(dice, 3)}</a>" for k in range(60))
    body = "".join(
        f"<h2>{prose(dice, 4)}</h2><figure><img src='photos/{photos[k % len(photos)]}' style='width:400px'></figure>"
        + "".join(f"<p>{prose(dice, 70, number % TOPICS)}</p>" for _ in range(3))
        for k in range(sections)
    )
    head = f"<!doctype html><meta charset=utf-8><title>{prose(dice, 6)}</title><link rel=stylesheet href=style.css>"
    return f"{head}<div class='page columns'><article>{body}</article><aside><ul>{links}</ul></aside></div>"


def write_pages(folder: Path, count: int, sections: int = 5) -> list[Path]:
    shutil.copytree(SAMPLES / "pages", folder, ignore=shutil.ignore_patterns("*.html"))
    paths = [folder / f"{number}.html" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_text(article(number, sections))
    return paths


def write_screenshots(folder: Path, count: int) -> list[Path]:
    """The three samples, one under another."""
    file, paths = io.BytesIO(), [folder / f"{number}.png" for number in range(count)]
    Image.fromarray(np.vstack([Image.open(path) for path in sorted(SAMPLES.glob("screenshots/*"))])).save(file, "PNG")
    folder.mkdir()
    for path in paths:
        path.write_bytes(file.getvalue())
    return paths


def write_output(folder: Path, count: int, pictures: int = 1) -> Path:
    """An output folder of pages with 300 words and that many pictures each. One picture in ten is a duplicate."""
    dice, crop = np.random.default_rng(0), PixelsFile(np.asarray(Image.open(SAMPLES / "pages" / "photos" / "cat.jpg")))
    picture = Picture(box=(0, 0, 451, 300), score=1, crop=crop)
    line, files = Record(source="", pictures=[picture], article=clean("<p>A page.")).pack("page")
    (folder / "page").mkdir(parents=True)
    (folder / OUTPUT_MARKER).touch()
    for name, data in files.items():
        (folder / name).write_bytes(data)

    def entry(number: int) -> dict:
        """Only the first has a file that exists."""
        return line["pictures"][0] | {
            "file": f"page/{number + 1:03}.png",
            "duplicate_of": f"page/{number // 2 + 1:03}.png" if number % 10 == 9 else None,
            "size": dice.integers(48, 1000, 2).tolist(),
            "role": "content" if number % 3 else "logo",
            "sharpness": round(dice.random(), 3),
            "alt": prose(dice, 5),
        }

    with (folder / RECORDS).open("w") as records:
        for number in range(count):
            text = {"title": prose(dice, 6), "text": "\n\n".join(prose(dice, 75) for _ in range(4)), "language": "en"}
            own = {
                "pictures": [entry(number * pictures + at) for at in range(pictures)],
                "article": line["article"] | text,
            }
            records.write(json.dumps(line | own | {"source": f"{number}.html"}) + "\n")
    return folder
