"""Parquet, interleaved and Markdown exports, each loaded as its users load it."""

import io
import json
import re

import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from imgfilter import Results
from imgfilter.exports import export
from imgfilter.results import Selection
from tests.batch.inputs import prose


@pytest.fixture
def load(tmp_path, monkeypatch):
    for name, value in ("HF_HUB_OFFLINE", "1"), ("HF_DATASETS_OFFLINE", "1"), ("HF_HOME", str(tmp_path / "cache")):
        monkeypatch.setenv(name, value)
    datasets = pytest.importorskip("datasets")
    return lambda path: datasets.load_dataset(str(path), split="train", cache_dir=str(tmp_path / "cache"))


def test_parquet(folder, tmp_path, load, monkeypatch):
    monkeypatch.setattr("imgfilter.exports.exporting.SHARD_SIZE", 3)
    results = Results(folder)
    rows = load(path := export(results, "parquet", tmp_path / "set", Selection(where="NOT role:logo")).path)
    assert all(np.array_equal(row["image"], each.pixels) for row, each in zip(rows, results.pictures(), strict=True))
    assert (list(rows["id"]), rows["caption"][0], rows["caption"][3]) == ([1, 2, 3, 4], "An astronaut", "")
    assert (rows["language"][2], rows["natural_width"][0], rows["natural_width"][3]) == ("zh", 640, None)
    card = (path / "README.md").read_text()
    assert all(
        part in card for part in ("4 pictures", "--where 'NOT role:logo'", "licenses/by/4.0/` | 2", "none stated | 2")
    )


def test_interleaved(folder, tmp_path, load):
    first, second, _, shot = load(export(Results(folder), "interleaved", tmp_path / "set").path)
    assert [text and text[-40:] for text in first["texts"]] == [
        prose(1)[-40:],
        None,
        prose(2)[-40:],
        None,
        prose(3)[-40:],
    ]
    assert [url and url[-5:] for url in first["images"]] == [None, "0.jpg", None, "1.jpg", None]
    assert [each and each["caption"] for each in json.loads(first["metadata"])] == [
        None,
        "An astronaut",
        None,
        "A camera",
        None,
    ]
    assert (first["image_files"][1].size, json.loads(first["general_metadata"])["title"]) == ((320, 240), "Tides")
    assert (second["images"][1][-9:], shot["texts"], shot["image_files"][0].size) == ("small.png", [None], (240, 180))


def test_markdown_reads_offline(folder, tmp_path):
    path = export(Results(folder), "markdown", tmp_path / "set", Selection(where="NOT camera")).path
    pages = {file.stem.partition("-")[0]: file for file in path.glob("*/*.md")}
    assert sorted(pages) == ["a", "b", "c", "shot"]
    for file in pages.values():
        _, front, body = file.read_text("utf-8").split("---\n", 2)
        assert pytest.importorskip("yaml").safe_load(front)["source"]
        (source,) = re.findall(r'<img src="([^"]+)"', MarkdownIt().render(body))
        assert Image.open(file.parent / source).width > 0
    text = pages["a"].read_text("utf-8")
    assert text.index(prose(1)) < text.index("![") < text.index(prose(2))


@pytest.mark.parametrize("form", ["parquet", "interleaved", "markdown", "imagefolder", "webdataset", "coco"])
def test_every_format_takes_originals_and_converts_them(folder, tmp_path, form):
    import pyarrow.parquet

    selection = Selection(where="astronaut", image="original")
    for name, settings, expected in (
        ("same", {}, ("JPEG", (640, 480))),
        ("small", {"resize": 400, "encode": "webp"}, ("WEBP", (400, 300))),
    ):
        path = export(Results(folder), form, tmp_path / name, selection, **settings).path
        bodies = [file.read_bytes() for file in path.rglob("*") if file.suffix in (".jpg", ".webp", ".png")]
        bodies += [file.read_bytes()[512:] for file in path.glob("*.tar")]
        for row in (row for file in path.glob("*.parquet") for row in pyarrow.parquet.read_table(file).to_pylist()):
            bodies += [each["bytes"] for each in row.get("image_files", [row.get("image")]) if each]
        assert [(image.format, image.size) for image in map(Image.open, map(io.BytesIO, bodies))] == [expected]
