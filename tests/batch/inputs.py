"""Inputs for batches, and what must hold of any output folder."""

import hashlib
import random
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from tests.command import SAMPLES, records_in

PHOTOS = sorted((SAMPLES / "pages" / "photos").iterdir())


@cache
def photo(seed, size=(240, 180)):
    """A part of a sample photo, different for each seed."""
    dice, image = random.Random(seed), Image.open(PHOTOS[seed % len(PHOTOS)]).convert("RGB")
    left, top = (dice.uniform(0, 0.3) * side for side in image.size)
    part = image.resize(size, box=(left, top, left + 0.7 * image.width, top + 0.7 * image.height))
    return Image.fromarray(np.roll(part, seed // len(PHOTOS), axis=2))


def screenshot(path, *seeds):
    page = Image.new("RGB", (1000, 100 + 300 * len(seeds)), "white")
    for row, seed in enumerate(seeds):
        page.paste(photo(seed), (100, 100 + 300 * row))
    path.parent.mkdir(parents=True, exist_ok=True)
    page.save(path, compress_level=1)
    return path


def screenshots(folder, number):
    for seed in range(number):
        screenshot(folder / f"{seed:03}.png", seed)
    return folder


def prose(seed, words=300):
    dice = random.Random(seed)
    vocabulary = "the of harbour boat tide and wind a keeper lamp north in stone rope net morning was salt gull to pier"
    sentences = (" ".join(dice.choices(vocabulary.split(), k=15)).capitalize() + "." for _ in range(words // 15))
    return " ".join(sentences)


def article(title, *paragraphs, picture=""):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f"<!doctype html><meta charset=utf-8><title>{title}</title><article><h1>{title}</h1>{picture}{body}</article>"
    )


def start(*arguments, **settings):
    command = [sys.executable, "-m", "imgfilter", "extract", *map(str, arguments)]
    return subprocess.Popen(command, text=True, **{"stderr": subprocess.PIPE} | settings)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def lines_in(folder):
    path = folder / "records.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


def file_entries(line):
    """The parts of a line that have a `file`, with its `sha256` and `bytes`."""
    for picture in line["pictures"]:
        yield from (entry for entry in (picture, picture.get("original")) if entry and entry["file"])
    yield from filter(None, (line["screenshot"], line["mhtml"], *line["stages"].values()))


def checked(folder, others=(), exports=False):
    """The lines by source, once it is sure that each source has one, each file is whole, and none is left over."""
    lines = records_in(folder)
    by_source = {line["source"]: line for line in lines}
    assert len(by_source) == len(lines)
    entries = [entry for line in lines for entry in file_entries(line)]
    for entry in entries:
        assert hashlib.sha256((folder / entry["file"]).read_bytes()).hexdigest() == entry["sha256"]
    found = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file() or not any(path.iterdir())}
    history = {name for name in found if name.startswith(("history/", "exports/") if exports else "history/")}
    assert found - history == {entry["file"] for entry in entries} | {".imgfilter", "records.jsonl", *others}
    assert not {Path(name).stem for name in history} & {entry["sha256"] for entry in entries}
    originals = {p["file"] for line in lines for p in line["pictures"] if not p["duplicate_of"]}
    for line in lines:
        assert line["duplicate_of"] is None or by_source[line["duplicate_of"]]["status"] == "ok"
        assert {picture["duplicate_of"] for picture in line["pictures"]} <= originals | {None}
    return by_source


def timeless(folder):
    return [line | {"captured_at": None} for line in records_in(folder)]
