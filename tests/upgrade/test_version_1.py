"""What release 0.1.0 stored opens whole.

That release wrote the files in `version-1`, in a folder called /data, from the inputs in `in` and with:

    imgfilter extract in/a.html in/b.html in/c.html in/shot.png in/empty.png --offline --viewport=400x300 \\
        --originals -o out       (and --skip-duplicates -o lean)
    imgfilter train topics -o topics.model
    imgfilter split in/c.html --offline --viewport=400x300 -o split
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from imgfilter import Results, clean
from imgfilter.topics import load_model
from tests.batch.inputs import checked, screenshot
from tests.command import imgfilter, records_in

INPUTS = "in/a.html", "in/b.html", "in/c.html", "in/shot.png"
FOLDERS = pytest.mark.parametrize(("name", "flag"), [("out", "--originals"), ("lean", "--skip-duplicates")])


@pytest.fixture
def old(tmp_path):
    shutil.copytree(Path(__file__).with_name("version-1"), tmp_path, dirs_exist_ok=True)
    for path in tmp_path.glob("*/records.jsonl"):
        path.write_text(path.read_text("utf-8").replace("/data/", f"{tmp_path.resolve()}/"), "utf-8")
    return tmp_path


def images_in(folder):
    return {
        hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.rglob("*") if path.suffix in (".png", ".jpg")
    }


@FOLDERS
def test_a_folder_is_read_whole_and_left_as_it_is(old, name, flag):
    stored, results = (old / name / "records.jsonl").read_bytes(), Results(old / name)
    for line, record in zip(records_in(old / name), results.pages(status="any"), strict=True):
        now = record.to_json()
        kept = line.keys() - {"version", "pictures", "article", "options"}
        assert {key: now[key] for key in kept} == {key: line[key] for key in kept}
        assert (line["article"] or {}).items() <= (now["article"] or {}).items()
        assert [(list(each.box), each.caption) for each in record.pictures] == [
            (p["box"], p["caption"]) for p in line["pictures"]
        ]
        assert all(each.pixels.shape == (72, 96, 3) for each in record.pictures)
    assert [record.source for record in results.pages("astronaut")] == ["in/a.html"]
    assert (len(results.pictures(where="sharpness>0")), len(results.pictures(duplicates=True))) == (3, 6)
    assert "Exported 3 pictures" in imgfilter("export", old / name, "--format=parquet", "--image=original").stderr
    assert (old / name / "records.jsonl").read_bytes() == stored


@FOLDERS
def test_a_folder_is_resumed_and_added_to(old, name, flag):
    images, command = images_in(old / name), ("extract", *INPUTS, "--offline", "--viewport=400x300", "-o", name)
    screenshot(old / "in" / "new.png", 3)
    assert "already done: 4" in imgfilter(*command, "in/new.png", flag, cwd=old).stderr
    lines = checked(old / name)
    assert ({line["version"] for line in lines.values()}, len(lines)) == ({2}, 6)
    imgfilter(*command, "--text-only", cwd=old)
    assert images <= images_in(old / name)
    assert "restored from the history: 4" in imgfilter(*command, flag, cwd=old).stderr
    assert len(Results(old / name).pictures()) == 4


def test_pictures_that_it_took_for_copies_are_shown(old):
    lines = records_in(old / "out")
    lines[3]["pictures"][0]["duplicate_of"] = lines[0]["pictures"][0]["file"]
    (old / "out" / "records.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert "in/shot.png" in [picture.page.source for picture in Results(old / "out").pictures()]


def test_a_topic_model_classifies_as_before(old):
    model = load_model(old / "topics.model")
    found = [model.categorize(clean(html)) for html in ("<p>A rocket's orbit.", "<p>Brew some coffee.")]
    assert [(each.category, round(each.confidence, 6)) for each in found] == [("space", 1.0), ("coffee", 0.999995)]


def test_a_split_is_known_and_replaced(old):
    assert imgfilter("split", "in/a.html", "--offline", "-o", "split", cwd=old).returncode == 0
    assert json.loads((old / "split" / "split.json").read_bytes())["source"] == "in/a.html"
