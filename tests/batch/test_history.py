"""A rerun destroys nothing, and what is damaged is made again."""

import hashlib
import os
import re
import shutil

import pytest

from imgfilter import Results
from tests.batch.archives import story
from tests.batch.inputs import checked, screenshot
from tests.capture.pages import png
from tests.command import imgfilter


def images_in(folder):
    """The SHA-256 of each stored file, once for each time that it is stored."""
    files = (path for path in folder.rglob("*") if path.suffix in (".png", ".mhtml"))
    return sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in files)


def test_another_command_and_back_again(site, tmp_path):
    urls = [site.add(f"/{seed}", story(seed, f"<img src={seed}.png><img src=9.png>")) for seed in (1, 2)]
    for seed in 1, 2, 9:
        site.add(f"/{seed}.png", png(seed))
    command = "extract", *urls, "-o", tmp_path
    imgfilter(*command, "--originals", "--keep-page")
    lines, files = checked(tmp_path), images_in(tmp_path)
    assert len(files) == len(set(files)) >= 7
    for flags in ["--query=mistyped"], ["--text-only"]:
        assert "moved to the history: 2" in imgfilter(*command, *flags).stderr
        assert [line["pictures"] for line in checked(tmp_path).values()] == [[], []]
        assert images_in(tmp_path) == files
    site.requests.clear()
    assert "restored from the history: 2" in imgfilter(*command, "--originals", "--keep-page").stderr
    assert (checked(tmp_path), images_in(tmp_path), site.requests) == (lines, files, [])

    assert "restored from the history: 2" in imgfilter(*command, "--text-only").stderr
    said = imgfilter("prune", tmp_path).stderr
    assert re.fullmatch(rf"Deleted 4 replaced records and {len(files)} files, [\d.,]+ [kM]B in all.\n", said)
    assert (len(checked(tmp_path)), images_in(tmp_path), (tmp_path / "history").exists()) == (2, [], False)


def test_a_saved_page_that_loses_its_folder(tmp_path):
    (tmp_path / "a_files").mkdir()
    (tmp_path / "a_files" / "1.png").write_bytes(png(1))
    (tmp_path / "a.html").write_text(story(1, "<img src=a_files/1.png>"))
    command, out = ("extract", tmp_path / "a.html", "--no-browser", "-o", tmp_path / "out"), tmp_path / "out"
    imgfilter(*command)
    lines, files = checked(out), images_in(out)
    shutil.move(tmp_path / "a_files", tmp_path / "away")
    assert "moved to the history: 1" in imgfilter(*command).stderr
    assert images_in(out) == files
    shutil.move(tmp_path / "away", tmp_path / "a_files")
    assert "restored from the history: 1" in imgfilter(*command).stderr
    assert checked(out) == lines


@pytest.mark.parametrize("flags", [(), ("--no-browser",)], ids=["browser", "no browser"])
def test_a_picture_that_fails_for_now(site, tmp_path, flags):
    failures, answer = {"/1.png": 1, "/2.png": 2}, site._answer

    def flaky(handler):
        failures[handler.path] = failures.get(handler.path, 0) - 1
        if failures[handler.path] < 0:
            return answer(handler)
        return handler.connection.close() if handler.path == "/1.png" else handler.send_error(503)

    site._answer = flaky
    for seed in 1, 2:
        site.add(f"/{seed}.png", png(seed))
    url = site.add("/", story(1, "".join(f"<p><img src={name}.png width=200 height=120>" for name in (1, 2, "gone"))))
    command = "extract", url, "--retries=1", "-o", tmp_path, *flags
    assert "the next run does again: 1" in imgfilter(*command).stderr
    line = checked(tmp_path)[url]
    assert (len(line["pictures"]), [each["cause"] for each in line["failed_pictures"]]) == (1, ["HTTP 503", "HTTP 404"])
    assert "already done" not in imgfilter(*command).stderr
    assert len(checked(tmp_path)[url]["pictures"]) == 2
    assert "already done: 1" in imgfilter(*command).stderr


def test_a_damaged_file_is_reported_left_out_and_made_again(tmp_path):
    shot, out = screenshot(tmp_path / "a.png", 0, 1), tmp_path / "out"
    imgfilter("extract", shot, "-o", out)
    name = Results(out).pictures()[0].file
    data = bytearray((out / name).read_bytes())
    data[500] ^= 1
    (out / name).write_bytes(data)
    os.utime(out / "records.jsonl")  # as after a later run, so that only the export's report can tell
    result = imgfilter("export", out, "--format=imagefolder", "-o", tmp_path / "set")
    assert (result.returncode, f"{name}: damaged file" in result.stderr) == (1, True)
    assert len(list((tmp_path / "set").rglob("*.png"))) == 1
    assert "already done" not in imgfilter("extract", shot, "-o", out).stderr
    assert imgfilter("export", out, "--format=csv", "-o", tmp_path / "a.csv").returncode == 0
    checked(out, others=["search.sqlite", name.replace(".png", "-changed.png")])
