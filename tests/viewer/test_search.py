import json
import random

import pytest

from imgfilter import ArgumentError, Query, Record, clean
from imgfilter.model import OUTPUT_MARKER
from imgfilter.search import Index
from tests.command import SAMPLES, imgfilter

WORDS = ["art", "party", "artist", "C++", "C#", "c", "node.js", "node", "e-mail", "ＷＥＢ", "web", "Straße", "café"]
WORDS += [
    "中国",
    "中國",
    "其中",
    "国家",
    "國",
    "网页",
    "網頁",
    "東京タワー",
    "タワー",
    "한국어",
    "near",
    "2024",
    ".NET",
]


BLANK = Record(source="", article=clean("<p>Words.")).to_json()


def line(source, text, title="", **fields):
    return (
        json.dumps(BLANK | {"source": source, "article": BLANK["article"] | {"title": title, "text": text}} | fields)
        + "\n"
    )


def write(folder, *lines):
    (folder / OUTPUT_MARKER).touch()
    (folder / "records.jsonl").write_text("".join(lines))


def sources(index, query, **settings):
    return [hit.source for hit in index.search(query, **settings)]


def random_text(dice, length):
    return "".join(dice.choice(WORDS) + dice.choice([" ", " ", "", "，", ", ", "\n", "\n\n"]) for _ in range(length))


def random_query(dice, depth=3):
    if not depth or dice.random() < 0.25:
        one, other = dice.sample(WORDS, 2)
        return dice.choice(["", "", "", "title:"]) + dice.choice([one, one, f'"{one} {other}"', f"{one[:2]}*"])
    operands = [dice.choice(["", "", "NOT "]) + random_query(dice, depth - 1) for _ in range(dice.randint(1, 3))]
    return f"({dice.choice([' AND ', ' OR ', ' ']).join(operands)})"


def test_search_finds_exactly_what_the_query_matches(tmp_path):
    dice, sizes = random.Random(0), set()
    pages = {f"page{k}": (random_text(dice, dice.randrange(14)), random_text(dice, 2)) for k in range(120)}
    write(tmp_path, *(line(source, *page) for source, page in pages.items()))
    with Index(tmp_path) as index:
        for _ in range(300):
            query = Query(random_query(dice))
            expected = sorted(source for source, (text, title) in pages.items() if query.matches(text, title=title))
            assert sorted(sources(index, query)) == expected, query
            sizes.add(len(expected))
    assert len(sizes) > 50


def test_hits_are_marked_wherever_a_term_matches():
    dice = random.Random(1)
    for _ in range(500):
        text, query = random_text(dice, 8), Query(random_query(dice, 0).removeprefix("title:"))
        hits = query.hits(text)
        assert bool(hits) == query.matches(text)
        assert all(query.matches(text[start:end]) for start, end in hits)


def test_a_title_and_repeats_rank_higher(tmp_path):
    others = [line(f"other{k}", "nothing of note") for k in range(9)]
    write(
        tmp_path,
        line("once", "one tide of many"),
        line("title", "of many", "tide"),
        line("twice", "tide on tide of"),
        *others,
    )
    with Index(tmp_path) as index:
        assert sources(index, "tide") == ["title", "twice", "once"]
        assert sources(index, "tide", limit=1) == ["title"]


def test_duplicates_only_when_asked(tmp_path):
    write(
        tmp_path,
        line("ok", "tide"),
        line("duplicate", "tide moon", status="duplicate", duplicate_of="ok"),
        line("filtered", "tide", status="filtered"),
    )
    with Index(tmp_path) as index:
        assert sources(index, "tide") == ["ok"]
        assert sources(index, "tide", duplicates=True) == ["ok", "duplicate"]
        assert sources(index, "moon") == ["duplicate"]  # its original does not pass


def test_the_index_follows_the_records(tmp_path):
    write(tmp_path, line("a", "tide"), line("b\udcff", "tide"))
    with Index(tmp_path) as index:
        assert sources(index, "tide") == ["a", "b\udcff"]
        with (tmp_path / "records.jsonl").open("a") as file:
            file.write(line("a", "moon") + line("c", "tide") + line("torn", "tide")[:20])
        assert (sources(index, "tide"), sources(index, "moon")) == (["b\udcff", "c"], ["a"])
    write(tmp_path, line("c", "tide"), line("d", "a much longer text about the moon " * 20))
    with Index(tmp_path) as index:
        assert (sources(index, "tide"), sources(index, "NOT tide")) == (["c"], ["d"])
    (tmp_path / "search.sqlite").write_bytes(b"damaged" * 100)
    with Index(tmp_path) as index:
        assert sources(index, "moon") == ["d"]


def test_long_queries_work_to_the_stated_depth(tmp_path):
    write(tmp_path, line("a", "tide"))
    with Index(tmp_path) as index:
        assert sources(index, " OR ".join(f"word{k}" for k in range(2000)) + " OR tide") == ["a"]
        assert sources(index, "tide NOT (moon OR " * 6 + "sun" + ")" * 6) == []
        with pytest.raises(ArgumentError, match="nested"):
            index.search("tide (moon OR " * 49 + "sun" + ")" * 49)


def test_the_command(tmp_path):
    imgfilter("extract", SAMPLES / "pages", "--text-only", "-o", tmp_path)
    found = imgfilter("search", tmp_path, "濃縮咖啡").stdout.splitlines()
    assert found[0] == str(SAMPLES / "pages" / "coffee.html")
    assert "浓缩咖啡" in found[1]
    assert imgfilter("search", tmp_path, "subscribe").stdout == ""
    assert imgfilter("search", tmp_path, "a AND").returncode == 2
    assert "not an output folder" in imgfilter("search", SAMPLES, "a").stderr
