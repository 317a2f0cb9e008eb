import csv
import io
import json
from xml.etree import ElementTree

import pytest

from imgfilter import ArgumentError, Options
from imgfilter.topics.examples import labelled_examples
from tests.command import imgfilter
from tests.topics.pages import labelled_pages


def write_folders(root):
    for at, (page, label) in enumerate(zip(*labelled_pages(), strict=True)):
        (root / label).mkdir(parents=True, exist_ok=True)
        (root / label / f"{at}.html").write_text(f"<meta charset=utf-8>{page['html']}", encoding="utf-8")
    return root


def test_train_and_classify(tmp_path):
    data, model = write_folders(tmp_path / "data"), tmp_path / "topics.model"
    (data / "space" / "broken.html").write_bytes(b"")
    trained = imgfilter("train", data, "-o", model, "--tag-weights")
    assert trained.returncode == 1
    assert "broken.html: empty file" in trained.stderr
    assert "Steps: tag_weights" in trained.stderr
    assert [line.split()[1:3] for line in trained.stdout.splitlines()[1:4]] == [
        [name, "1.000"] for name in ("cooking", "space", "体育")
    ]
    assert "体育" in ElementTree.parse(tmp_path / "topics.model.confusion.svg").getroot().itertext()

    (table := tmp_path / "new.jsonl").write_text(json.dumps({"url": "https://a.example/", "html": "<p>足球，比赛"}))
    result = imgfilter("classify", data / "space" / "1.html", table, "absent.html", "--model", model, "--offline")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 1
    assert [line["category"] for line in lines] == ["space", "体育", None]
    assert sorted(lines[1]["terms"]) == ["比赛", "足球"]
    assert lines[2]["error"] == "absent.html: no such file"


def test_training_overwrites_only_a_model(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    result = imgfilter("train", write_folders(tmp_path / "data"), "-o", notes)
    assert (result.returncode, notes.read_text()) == (2, "mine")
    assert "not a topic model" in result.stderr


def test_an_empty_class(tmp_path):
    (write_folders(tmp_path) / "music").mkdir()
    with pytest.raises(ArgumentError, match="the class 'music' is empty"):
        labelled_examples(tmp_path, Options())


ROWS = [
    ("体育", '<meta charset="big5"><p>今天的比赛非常精彩，球队赢了;\n"一场", 决赛</p>'),
    ("Space", "orbit, then; a\tcomet"),
]


@pytest.mark.parametrize(
    ("encoding", "delimiter", "above"),
    [("utf-8", ",", ""), ("utf-8-sig", ";", "My pages\r\n\r\n"), ("utf-16", "\t", ""), ("utf-8", "|", "sep=|\r\n")],
)
def test_tables_as_people_save_them(tmp_path, encoding, delimiter, above):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(
        [(" Label", "HTML"), *ROWS, ("", ""), ("SPACE ", "x" * 200_000)]
    )
    (path := tmp_path / "pages.CSV").write_bytes((above + text.getvalue()).encode(encoding))
    examples = labelled_examples(path, Options())
    assert [(each.label, each.page) for each in examples] == [*ROWS, ("Space", "x" * 200_000)]


def test_bad_rows_are_named_and_the_rest_are_read(tmp_path):
    lines = ['{"label": 0, "path": "a.html"}', "{", '{"text": "words"}', '{"label": "b", "url": "https://a.example/"}']
    (path := tmp_path / "pages.jsonl").write_text("\n".join(lines))
    first, *rest = labelled_examples(path, Options())
    assert (first.label, first.page.path) == ("0", tmp_path / "a.html")
    assert [(each.name[-1], each.page.cause) for each in rest] == [
        ("2", "bad row"),
        ("3", "no label"),
        ("4", "no page"),
    ]


def test_a_table_with_no_labels(tmp_path):
    (path := tmp_path / "pages.csv").write_text("kind,text\na,words\n")
    with pytest.raises(ArgumentError, match="--label-column"):
        labelled_examples(path, Options())
    assert labelled_examples(path, Options(), "Kind")[0].label == "a"
