"""Mirrors, and the same picture in other places."""

import base64
import io

import pytest
from PIL import Image

from tests.batch.inputs import article, checked, photo, prose, screenshot
from tests.command import imgfilter


def img(image, form="PNG", **settings):
    image.save(file := io.BytesIO(), form, **settings)
    return f'<p><img src="data:image/{form.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"></p>'


def write(folder, **pages):
    folder.mkdir(exist_ok=True)
    for name, html in pages.items():
        (folder / f"{name}.html").write_text(html, "utf-8")


def test_pages(tmp_path):
    text, legal, small = prose(1), prose(9, 600), photo(0).resize((150, 112), Image.LANCZOS)
    chinese = "".join(chr(0x4E00 + number * 37 % 900) + "，" * (number % 9 == 0) for number in range(400))
    write(
        tmp_path / "in",
        a=article("Tides", text, picture=img(photo(0))),
        b=article("Tides | Mirror", text.replace("gull", "tern", 3), "Copied.", picture=img(small, "JPEG", quality=40)),
        c=article("Tides", text, picture=img(photo(0)) + img(photo(1))),
        d=article("Ropes", prose(2, 30), legal),
        e=article("Lamps", prose(3, 30), legal),
        f=article("Hello", "Little to read."),
        g=article("Hello", "Little to read."),
        h=article("潮汐", chinese),
        i=article("潮汐", chinese + "转载"),
    )
    for out, flags in ("all", ()), ("lean", ("--skip-duplicates",)):
        result = imgfilter("extract", ".", "--offline", "-o", f"../{out}", *flags, cwd=tmp_path / "in")
        assert "7 ok, 2 duplicate" in result.stderr
        lines = checked(tmp_path / out)
        copies = {source: line["duplicate_of"] for source, line in lines.items() if line["status"] == "duplicate"}
        assert copies == {"b.html": "a.html", "i.html": "h.html"}
        first, *others = (picture for name in "abc" for picture in lines[f"{name}.html"]["pictures"])
        assert [picture["duplicate_of"] for picture in others] == [first["file"], first["file"], None]
        assert [bool(picture["file"]) for picture in others] == [not flags, not flags, True]


def test_mirror_takes_over_when_its_original_changes(tmp_path):
    write(tmp_path / "in", **dict.fromkeys("abc", article("Tides", prose(1))))
    command = "extract", ".", "--text-only", "-o", "../out"
    imgfilter(*command, cwd=tmp_path / "in")
    write(tmp_path / "in", a=article("Ropes", prose(2)))
    assert "2 ok, 1 duplicate" in imgfilter(*command, cwd=tmp_path / "in").stderr
    assert checked(tmp_path / "out")["c.html"]["duplicate_of"] == "b.html"


@pytest.mark.parametrize("flags", [(), ("--skip-duplicates",)])
def test_no_picture_is_lost_when_its_original_changes(tmp_path, flags):
    for seed in 0, 1:
        screenshot(tmp_path / "in/a.png", seed)
        screenshot(tmp_path / "in/b.png", 0)
        imgfilter("extract", ".", "-o", "../out", *flags, cwd=tmp_path / "in")
        (picture,) = checked(tmp_path / "out")["b.png"]["pictures"]
        assert bool(picture["duplicate_of"]) == (seed == 0)
    assert picture["file"]
