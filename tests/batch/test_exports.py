"""Each export, loaded by the library that its users load it with."""

import csv
import os

import numpy as np
import pytest
from PIL import Image

from imgfilter import Results, exports
from tests.batch.inputs import checked, screenshot
from tests.capture.pages import img, page
from tests.command import imgfilter

FORMULA = "=HYPERLINK(1);@SUM(2)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Five pictures, of which one is a duplicate."""
    root = tmp_path_factory.mktemp("exports")
    screenshot(root / "in/test.png", 0, 1)
    screenshot(root / "in/train.png", 0, 2)
    (root / "in/web.html").write_text(page(img(1, f'alt="{FORMULA}"')).replace("A page", "-港口"), "utf-8")
    (root / "in/wrong.png").touch()
    imgfilter("extract", "in", "--offline", "-o", "out", cwd=root)
    return root / "out"


@pytest.fixture(scope="module")
def crops(folder):
    pictures = (picture for line in checked(folder).values() for picture in line["pictures"])
    return [np.array(Image.open(folder / picture["file"])) for picture in pictures if not picture["duplicate_of"]]


def export(folder, form, *flags):
    result = imgfilter("export", folder, "--format", form, *flags)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def assert_same(images, crops):
    assert len(crops) == 4
    assert all(np.array_equal(image, crop) for image, crop in zip(images, crops, strict=True))


def test_imagefolder(folder, crops, tmp_path, monkeypatch):
    for name, value in ("HF_HUB_OFFLINE", "1"), ("HF_DATASETS_OFFLINE", "1"), ("HF_HOME", str(tmp_path)):
        monkeypatch.setenv(name, value)
    loaded = pytest.importorskip("datasets").load_dataset("imagefolder", data_dir=export(folder, "imagefolder"))
    assert list(loaded) == ["train"]
    assert_same([row["image"] for row in loaded["train"]], crops)
    assert loaded["train"][3]["alt"] == FORMULA


def test_webdataset(folder, crops, tmp_path, monkeypatch):
    monkeypatch.setattr(exports.exporting, "SHARD_SIZE", 3)
    exports.export(Results(folder), "webdataset", tmp_path)
    shards = sorted(map(str, tmp_path.glob("*.tar")))
    samples = list(pytest.importorskip("webdataset").WebDataset(shards, shardshuffle=False).decode("pil"))
    assert_same([sample["png"] for sample in samples], crops)
    assert (len(shards), samples[3]["txt"], samples[0]["json"]["source"]) == (2, FORMULA, "in/test.png")


def test_coco(folder, crops):
    path = export(folder, "coco")
    coco = pytest.importorskip("pycocotools.coco").COCO(f"{path}/annotations.json")
    assert [image["kind"] for image in coco.imgs.values()] == ["page", "page", "crop"]
    boxed = []
    for annotation in coco.anns.values():
        (x, y, width, height), image = annotation["bbox"], coco.imgs[annotation["image_id"]]
        assert coco.annToMask(annotation).sum() == annotation["area"]
        boxed.append(Image.open(f"{path}/images/{image['file_name']}").crop((x, y, x + width, y + height)))
    del boxed[2]  # a page keeps all its boxes
    assert_same(boxed, crops)


def test_csv(folder, crops):
    def rows(*flags):
        with open(export(folder, "csv", *flags), encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
            return list(csv.DictReader(file))

    assert_same([Image.open(folder / row["file"]) for row in rows()], crops)
    *_, last = everything = rows("--duplicates")
    assert (len(everything), last["alt"], last["title"]) == (5, "'=HYPERLINK(1);'@SUM(2)", "'-港口")


def test_nothing_is_overwritten(folder, tmp_path):
    (own := tmp_path / "pictures.csv").write_text("mine")
    for form, target in ("csv", own), ("csv", tmp_path), ("coco", tmp_path):
        assert imgfilter("export", folder, "--format", form, "-o", target).returncode == 2
    assert (os.listdir(tmp_path), own.read_text()) == (["pictures.csv"], "mine")  # noqa: PTH208
    assert "not an output folder" in imgfilter("export", tmp_path, "--format=csv").stderr
