import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from imgfilter import Query, SetupError, extract
from imgfilter.pictures.text_regions import find_text
from imgfilter.text import ocr


def screenshot(lines, size=(700, 200), font=None, paper="white", ink="black"):
    image = Image.new("RGB", size, paper)
    for place, text in lines.items():
        ImageDraw.Draw(image).text(place, text, ink, font or ImageFont.load_default(18))
    return np.array(image)


def read(pixels):
    pytest.importorskip("rapidocr")
    return ocr.read_text(pixels, find_text(pixels)).text


@pytest.mark.parametrize(("paper", "ink"), [("white", "black"), ("#123", "#ccc")])
def test_columns_stay_apart_and_lines_join(paper, ink):
    lines = {(20, 20): "The harbour opened", (20, 44): "again on Monday", (400, 22): "Weather report"}
    assert read(screenshot(lines, paper=paper, ink=ink)) == "The harbour opened again on Monday\n\nWeather report"


def test_any_height():
    lines = {(20, 2038): "across the seam", (20, 39_950): "at the very bottom"}
    assert read(screenshot(lines, (300, 40_000))) == "across the seam\n\nat the very bottom"


def test_a_very_long_line():
    line = " ".join(["harbour boats and morning tide"] * 12)
    assert read(screenshot({(5, 20): line}, (3400, 60))) == line


def test_chinese():
    try:
        font = ImageFont.truetype("NotoSansCJK-Regular.ttc", 18)
    except OSError:
        pytest.skip("needs the Noto CJK fonts")
    text = read(screenshot({(20, 20): "经过一个冬天的维修，港口重新", (20, 48): "开放，渔船驶入码头。"}, font=font))
    assert Query("維修 重新开放 码头").matches(text)


def test_text_under_a_photo():
    from skimage.data import astronaut

    pixels = screenshot({(20, 540): "An astronaut"}, (600, 600))
    pixels[:512, :512] = astronaut()
    assert read(pixels).endswith("An astronaut")


def test_the_line_under_a_photo_names_it(tmp_path):
    from skimage.data import astronaut

    pytest.importorskip("rapidocr")
    pixels = screenshot({(40, 562): "An astronaut", (40, 700): "Other news"}, (800, 760))
    pixels[40:552, 40:552] = astronaut()
    Image.fromarray(pixels).save(tmp_path / "shot.png")
    (picture,) = extract(tmp_path / "shot.png", ocr=True).pictures
    assert (picture.context, picture.context_source) == ("An astronaut", "ocr")


@pytest.mark.parametrize("size", [(1, 1), (300, 1), (1, 300), (50, 2049)])
def test_a_blank_image_has_no_regions(size):
    assert find_text(screenshot({}, size)) == []


def test_a_missing_extra_is_an_error_even_on_a_blank_page(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    ocr._model.cache_clear()
    with pytest.raises(SetupError, match=r"imgfilter\[ocr\]"):
        ocr.read_text(screenshot({}), [])
