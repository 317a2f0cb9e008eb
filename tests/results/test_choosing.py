"""One selection, behind `Results`, search, export and extract."""

import csv
import json
import random
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import imgfilter as library
from imgfilter import ArgumentError, Query, Results, SetupError, vision
from imgfilter.vision import embeddings
from tests.command import imgfilter
from tests.viewer.test_search import BLANK, line, write


def names(pictures):
    return [Path(picture.url or picture.page.source).name for picture in pictures]


@pytest.mark.parametrize(
    ("query", "stems"),
    [
        ("lang:en NOT casino", "a"),
        ("LANG:zh-CN", "c"),
        ("lang:(zh OR fr) OR date<2024", "bc"),
        ("date >= 2024-05 date<=2024-05-31", "a"),
        ("date:2023 type:topic", "b"),
        ("std::vector", "b"),
        ("astronaut", "a"),  # a caption
        ("猫", "c"),  # an alternative text
    ],
)
def test_pages(folder, query, stems):
    assert "".join(sorted(Path(record.source).stem for record in Results(folder).pages(query))) == stems


@pytest.mark.parametrize(
    ("where", "settings", "expected"),
    [
        (None, {}, ["0.jpg", "1.jpg", "tall.png", "shot.png"]),
        ("width<200", {}, ["small.png", "tall.png"]),  # the better copy does not pass
        ("width>=600", {}, []),
        ("width>=600", {"image": "original"}, ["0.jpg", "1.jpg"]),
        ("aspect=4:3 has:caption NOT camera", {}, ["0.jpg"]),
        ("aspect < 1 OR NOT role:content", {}, ["tall.png", "shot.png"]),
        ("猫 OR astro*", {}, ["0.jpg", "tall.png"]),
        ('"photo 0 jpg an"', {}, []),
        ("has:better-copy has:original score>0.5 sharpness<=1", {"duplicates": True}, ["small.png"]),
    ],
)
def test_pictures(folder, where, settings, expected):
    assert names(Results(folder).pictures(where=where, **settings)) == expected


@pytest.mark.parametrize(
    ("where", "hint"),
    [
        ("widht>=256", "did you mean 'width'"),
        ("role:contnet", "did you mean 'content'"),
        ("has:captions", "did you mean 'caption'"),
        ("lang:en", "put it in the query"),
        ("width>=big", "not a number"),
        ("score>50", "from 0 to 1"),
        ("role>logo", "write role:VALUE"),
        ("width=>256", "not a number"),
        ("role: width>3", "value of role: is missing"),
    ],
)
def test_a_mistake_is_never_an_empty_result(folder, where, hint):
    with pytest.raises(ArgumentError, match=hint):
        Results(folder).pictures(where=where)


def test_every_interface_agrees_and_says_what_it_removed(folder, tmp_path):
    query, where = "lang:en", "role:content width>=100 NOT camera"
    chosen = Results(folder).pictures(query, where)
    assert (names(chosen), chosen[0].page.article.title, chosen[0].pixels.shape) == (["0.jpg"], "Tides", (240, 320, 3))
    report = "1 of 5 pictures passed\n  the query removed 2\n  role:content removed 0\n  width>=100 removed 0\n"
    report += "  NOT camera removed 1\n  duplicates removed 1\n"
    listed = imgfilter("search", folder, query, "--where", where, "--json")
    exported = imgfilter("export", folder, "--query", query, "--where", where, "--format=csv", "-o", tmp_path / "a.csv")
    assert (listed.stderr, exported.stderr[: len(report)]) == (report, report)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert [row["file"] for row in csv.DictReader(file)] == [json.loads(listed.stdout)["file"]] == [chosen[0].file]
    extracted = imgfilter("extract", folder.parent / "a.html", "--no-browser", "--where", where, "-o", tmp_path / "out")
    assert "--where removed: NOT camera (1)" in extracted.stderr
    assert names(Results(tmp_path / "out").pictures()) == ["0.jpg"]


def test_fields_choose_the_same_in_the_index_as_in_a_query(tmp_path):
    dice, pages = random.Random(0), {}
    for number in range(40):
        url = f"https://{dice.choice(['a.test', 'www.a.test', 'ba.test', 'b.test'])}/"
        facts = {
            "language": dice.choice(["en", "zh", None]),
            "date": dice.choice(["2023-12-31", "2024-01-01", None]),
            "url": url,
        }
        article = BLANK["article"] | facts | {"text": dice.choice(["tide", "moon"]), "title": ""}
        pages[str(number)] = {"article": article, "url": url, "category": dice.choice(["Birds", "cars", None])}
    write(tmp_path, *(line(source, "", **fields) for source, fields in pages.items()))
    leaves = [
        "lang:en",
        "site:a.test",
        "site:www.b.test",
        "category:birds",
        "date<2024",
        "date>=2024-01-01",
        "date!=2023",
        "type:hub",
        "tide",
        "moon",
    ]

    def expression(depth):
        operands = (dice.choice(["", "NOT "]) + expression(depth - 1) for _ in range(2))
        return (
            f"({dice.choice([' ', ' OR ']).join(operands)})" if depth and dice.random() < 0.8 else dice.choice(leaves)
        )

    with Results(tmp_path) as results:
        records = list(results.pages())
        for query in (Query(expression(3)) for _ in range(200)):
            expected = {each.source for each in records if query.search(each.article, category=each.category)}
            assert {each.source for each in results.pages(query)} == expected, query
        assert {each.url for each in results.pages("site:a.test")} == {"https://a.test/", "https://www.a.test/"}


def test_a_record_is_read_back_as_it_was_made(folder):
    (stored,) = Results(folder).pages("tides")
    fresh = library.extract(folder.parent / "a.html", offline=True, originals=True)
    assert (type(stored), stored.article, stored.options, stored.size) == (
        library.Record,
        fresh.article,
        fresh.options,
        fresh.size,
    )
    for one, other in zip(stored.pictures, fresh.pictures, strict=True):
        assert (one.box, one.caption, one.original.body) == (other.box, other.caption, other.original.body)
        assert np.array_equal(one.pixels, other.pixels)


def test_each_picture_is_embedded_once_and_only_if_it_may_pass(folder, monkeypatch):
    """The model here tells wide pictures from tall ones. tests/vision has the real one."""
    embedded = []

    def embed(images):
        embedded.extend(image.shape[:2] for image in images)
        return np.array([[image.shape[1] > len(image), image.shape[1] < len(image)] for image in images], np.float16)

    def likeness(phrase, rows):
        return rows[:, ["wide", "tall"].index(phrase)] * 0.8

    model = SimpleNamespace(
        key="test", dimensions=2, batch_size=2, shrunk=np.asarray, embed_pictures=embed, likeness=likeness
    )
    monkeypatch.setattr(embeddings, "load_model", lambda _: model)
    assert (names(Results(folder).pictures(where="shows:wide has:caption")), embedded) == (
        ["0.jpg", "1.jpg"],
        [(240, 320)] * 2,
    )
    with (folder / ".imgfilter-embeddings-test").open("ab") as file:
        file.write(b"torn")
    assert (names(Results(folder).pictures(where="shows:tall")), len(embedded)) == (["tall.png"], 5)
    assert not Results(folder).pictures(where="shows:tall", likeness=0.9)
    ranked = Results(folder).pictures(where="shows:tall", likeness=0, sort="likeness")
    assert (names(ranked)[0], len(ranked), len(embedded)) == ("tall.png", 4, 5)


def test_shows_without_its_extra_says_so(folder, monkeypatch):
    monkeypatch.setattr(vision, "find_spec", lambda _: None)
    for use in lambda: Results(folder).pictures(where="shows:food"), lambda: library.Extractor(where="shows:food"):
        with pytest.raises(SetupError, match=r"imgfilter\[vision\]"):
            use()
