"""The main command on files, and what it does to the output folder."""

import os
import pty
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgfilter as library
from imgfilter import ArgumentError
from imgfilter.store import read_records
from imgfilter.store.files import folder_name
from tests.batch.inputs import article, checked, photo, prose, screenshot, screenshots, start
from tests.capture.pages import uri
from tests.command import SAMPLES, imgfilter, records_in


def test_folder_of_screenshots(tmp_path):
    for name, seed in ("a/shot.png", 0), ("b/shot.png", 1), ("网页 截图.PNG", 2), (os.fsdecode(b"\xff.png"), 3):
        screenshot(tmp_path / "in" / name, seed)
    (tmp_path / "in" / "cut.png").write_bytes((tmp_path / "in/a/shot.png").read_bytes()[:500])
    (tmp_path / "in" / "notes.doc").write_text("stray")
    (tmp_path / "empty").mkdir()
    result = imgfilter("extract", "in", "in/a/shot.png", "./in/b/../b/shot.png", "empty", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert "4 pictures from 6 inputs in imgfilter-out\n  status: 4 ok, 2 error" in result.stderr
    assert "damaged or truncated image (1), nothing to extract (1)" in result.stderr
    lines = checked(tmp_path / "imgfilter-out")
    assert list(lines) == [
        "in/a/shot.png",
        "in/b/shot.png",
        "in/cut.png",
        "in/网页 截图.PNG",
        "in/\\udcff.png",
        "empty",
    ]
    (picture,) = lines["in/网页 截图.PNG"]["pictures"]
    assert picture["file"].startswith("网页-截图-")
    crop = Image.open(tmp_path / "in/网页 截图.PNG").crop(picture["box"])
    assert np.array_equal(Image.open(tmp_path / "imgfilter-out" / picture["file"]), crop)


def test_resume_redoes_only_what_changed(tmp_path):
    folder, out = screenshots(tmp_path / "in", 5), tmp_path / "out"
    (folder / "004.png").write_bytes(b"broken")
    (folder / "gone.png").write_bytes(b"broken")
    imgfilter("extract", folder, "-o", out)
    before = list(checked(out).values())
    (folder / "000.png").touch()
    screenshot(folder / "001.png", 7)
    (out / before[2]["pictures"][0]["file"]).unlink()
    screenshot(folder / "004.png", 4)
    (folder / "gone.png").unlink()
    result = imgfilter("extract", folder, "-o", out, "--timeout=99")
    assert result.returncode == 0
    assert "already done: 2" in result.stderr
    after = checked(out)
    assert [after.get(line["source"]) == line for line in before] == [True, False, False, True, False, False]
    assert len(after) == 5
    assert "already done" not in imgfilter("extract", folder, "-o", out, "--min-size=500").stderr
    assert [line["pictures"] for line in checked(out).values()] == [[]] * 5


def test_page_is_redone_when_its_picture_changes(tmp_path):
    (tmp_path / "page.html").write_text(
        article("A", prose(1), picture="<img src=a.png><img src=b.png width=99 height=99>")
    )
    photo(0).save(tmp_path / "a.png")
    command = "extract", tmp_path / "page.html", "--offline", "-o", tmp_path / "out"
    assert "missing resources: 1" in imgfilter(*command).stderr
    assert "already done: 1" in imgfilter(*command).stderr
    photo(1).save(tmp_path / "b.png")
    assert "2 pictures from 1 input" in imgfilter(*command).stderr
    checked(tmp_path / "out")


def test_categories(tmp_path):
    def train(*labels):
        pages = [{"url": None, "html": article("A", word * 30, prose(n))} for word in words for n in range(6)]
        library.Classifier().fit(pages, [label for label in labels for _ in range(6)]).save(tmp_path / "model")

    pytest.importorskip("sklearn")
    words = "heron ", "engine "
    for seed, word in enumerate(words):
        picture = f"<img src={uri(seed)}>"
        (tmp_path / f"{seed}.html").write_text(article("A", word * 30, prose(seed + 10), picture=picture))
    command = "extract", "0.html", "1.html", "--model=model", "-o", "out"
    for labels, statuses in (("birds", "cars"), ["ok", "filtered"]), (("cars", "birds"), ["filtered", "ok"]):
        train(*labels)
        imgfilter(*command, "--category=birds", cwd=tmp_path)
        lines = checked(tmp_path / "out").values()
        assert [(line["category"], line["status"]) for line in lines] == list(zip(labels, statuses, strict=True))
        assert all(line["confidence"] > 0.5 and bool(line["pictures"]) == (line["status"] == "ok") for line in lines)
    wrong = imgfilter(*command, "--category=fish", cwd=tmp_path)
    assert (wrong.returncode, "it has birds, cars" in wrong.stderr) == (2, True)


def test_same_relative_path_elsewhere_and_moved(tmp_path):
    out = tmp_path / "out"
    for seed, place in enumerate("ab"):
        screenshot(tmp_path / place / "shot.png", seed)
        assert "already done" not in imgfilter("extract", "shot.png", "-o", out, cwd=tmp_path / place).stderr
    shutil.move(tmp_path / "a", tmp_path / "c")
    assert "already done: 1" in imgfilter("extract", "shot.png", "-o", out, cwd=tmp_path / "c").stderr
    assert list(checked(out)) == ["shot.png", str(tmp_path / "b" / "shot.png")]


def test_each_standard_input_keeps_its_record(tmp_path):
    for seed in 1, 2, 2:
        imgfilter("extract", "-", "--text-only", "-o", tmp_path, input=article("A", prose(seed)))
    assert [line["article"]["text"].endswith(prose(2)) for line in checked(tmp_path).values()] == [False, True]


@pytest.mark.parametrize("is_link", [False, True])
def test_records_of_the_users_own_are_refused(tmp_path, is_link):
    own = tmp_path / ("elsewhere" if is_link else "records.jsonl")
    own.write_text("mine")
    if is_link:
        (tmp_path / "records.jsonl").symlink_to(own)
    result = imgfilter("extract", screenshot(tmp_path / "in" / "a.png", 0), "-o", tmp_path)
    assert (result.returncode, own.read_text()) == (2, "mine")
    assert "was not written by imgfilter" in result.stderr
    assert not (tmp_path / ".imgfilter").exists()


def test_files_of_the_users_own_stay(tmp_path):
    shot = screenshot(tmp_path / "a.png", 0, 1)
    imgfilter("extract", shot, "-o", tmp_path / "first")
    edited, _ = (picture["file"] for picture in checked(tmp_path / "first")[str(shot)]["pictures"])
    for out in tmp_path / "first", tmp_path / "second":
        (out / edited).parent.mkdir(parents=True, exist_ok=True)
        (out / edited).write_text("mine")
        imgfilter("extract", shot, "-o", out)
        aside = edited.replace(".png", "-changed.png")
        assert len(checked(out, others=[aside])[str(shot)]["pictures"]) == 2
        assert (out / aside).read_text() == "mine"


@pytest.mark.parametrize(
    "flags", [("--query=a AND",), ("--category=x",), ("--model=none",), ("-o", "in"), ("-o", "in/000.png")]
)
def test_wrong_call_writes_nothing(tmp_path, flags):
    screenshots(tmp_path / "in", 1)
    result = imgfilter("extract", "in", *flags, cwd=tmp_path)
    assert result.returncode == 2
    assert "Traceback" not in result.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "000.png"]


@pytest.mark.parametrize("source", ["../..", "a/CON.png", ".png", "x" * 999, "https://h.test/%2e%2e/\x1b[2J?k=secret"])
def test_folder_names_are_safe(source):
    name = folder_name(source)
    assert name.replace("-", "").isalnum()
    assert len(name) < 50
    assert "secret" not in name


def test_reading_records(tmp_path):
    with pytest.raises(ArgumentError, match="not an output folder"):
        read_records(tmp_path)
    (tmp_path / ".imgfilter").touch()
    whole = b'{"version": 1, "source": "a"}\n'
    (tmp_path / "records.jsonl").write_bytes(2 * whole + whole[:9])
    assert [end for end, _ in read_records(tmp_path, len(whole))] == [2 * len(whole)]
    (tmp_path / "records.jsonl").write_bytes(whole.replace(b"1", b"3"))
    with pytest.raises(ArgumentError, match="newer"):
        list(read_records(tmp_path))


def test_progress_bar_on_a_terminal(tmp_path, site):
    urls = [site.add("/quick", "<p>Here."), site.add("/slow", None)]
    ours, theirs = pty.openpty()
    process = start(*urls, "--text-only", "--timeout=60", "--per-host=1", "-o", tmp_path, stderr=theirs)
    shown = b""
    while b" left" not in shown:
        shown += os.read(ours, 4096)
    process.terminate()
    assert process.wait() == 130
    assert b"1 of 2 inputs" in shown
    assert list(checked(tmp_path)) == urls[:1]


def test_without_ocr_a_query_fails_screenshots_and_goes_on_with_pages(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError")
    inputs = SAMPLES / "screenshots" / "coffee.png", SAMPLES / "pages" / "journal.html", "--text-only"
    lacking = os.environ | {"PYTHONPATH": str(tmp_path)}
    result = imgfilter("extract", *inputs, "--query=rocket", "-o", tmp_path / "out", env=lacking)
    assert (result.returncode, "imgfilter[ocr]" in result.stderr) == (1, True)
    outcomes = {Path(line["source"]).name: (line["status"], line["cause"]) for line in records_in(tmp_path / "out")}
    assert outcomes == {"coffee.png": ("error", "no OCR"), "journal.html": ("ok", None)}
    assert imgfilter("extract", *inputs, "--ocr", "-o", tmp_path / "out", env=lacking).returncode == 2
