import io
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from bench.measuring import CORPUS
from bench.picture_scores import TIGHT, Tally
from imgfilter import ArgumentError, InputError, Options, find_pictures
from imgfilter.images import load_pixels
from imgfilter.pictures import detect
from imgfilter.pictures.scale import guess_scale
from tests.command import SAMPLES

# From the browser's layout. None of the samples is among the training pages.
BOXES = {
    "journal": [(890, 163, 1140, 330), (120, 235, 826, 706), (890, 376, 1140, 626)],
    "coffee": [(890, 163, 1140, 330), (120, 258, 826, 729)],
    "gallery": [
        (x0, y0, x1, y1) for y0, y1 in [(159, 383), (447, 670)] for x0, x1 in [(120, 455), (473, 807), (825, 1160)]
    ],
}


def screenshot(name):
    return Image.open(SAMPLES / "screenshots" / f"{name}.png")


def assert_boxes(pictures, expected, slack=1):
    found = np.array([picture.box for picture in pictures]).reshape(-1, 1, 4)
    assert len(found) == len(expected)
    assert np.abs(found - expected).max(axis=2).min(axis=0).max() <= slack


@pytest.mark.parametrize("name", BOXES)
def test_samples(name):
    pictures = find_pictures(screenshot(name))
    assert_boxes(pictures, BOXES[name])
    for picture in pictures:
        assert 0.7 < picture.score <= 1
        assert np.array_equal(picture.pixels, screenshot(name).crop(picture.box))


def test_jpeg():
    file = io.BytesIO()
    screenshot("journal").save(file, "JPEG", quality=80)
    assert_boxes(find_pictures(Image.open(file)), BOXES["journal"], slack=2)


def test_pictures_that_touch():
    page, boxes = Image.new("RGB", (900, 600), "white"), []
    for k, name in enumerate(["cat", "rocket", "coffee", "astronaut"]):
        x, y = 150 + k % 2 * 300, 100 + k // 2 * 200
        page.paste(Image.open(SAMPLES / "pages" / "photos" / f"{name}.jpg").resize((300, 200)), (x, y))
        boxes.append((x, y, x + 300, y + 200))
    assert_boxes(find_pictures(page), boxes)


def test_a_diagram_is_one_picture():
    page, font = Image.new("RGB", (1280, 800), "white"), ImageFont.load_default(17)
    pen = ImageDraw.Draw(page)
    for top in 60, 600:
        pen.text((250, top), ("Ordinary lines of running text go on above it and under it, " * 2 + "\n") * 6, 0, font)
    for k, colour in enumerate(["#93c5fd", "#fdba74", "#86efac"]):
        x = 300 + 230 * k
        pen.rectangle((x, 240, x + 159, 320), colour, "black", 2)
        pen.text((x + 50, 270), f"Step {k}", "black", font)
        pen.line((x + 80, 330, x + 80, 420), "black", 2)
        pen.ellipse((x + 20, 430, x + 139, 549), colour, "black", 2)
    assert_boxes(find_pictures(page), [(300, 240, 920, 550)], slack=8)


@pytest.mark.parametrize(("paper", "ink"), [("white", "black"), ("#101828", "#fde68a")])
def test_headlines_and_buttons_are_no_pictures(paper, ink):
    page = Image.new("RGB", (1280, 800), paper)
    pen = ImageDraw.Draw(page)
    pen.text((60, 40), "Huge headline", ink, ImageFont.load_default(140))
    pen.text((60, 240), "Ordinary lines of running text go on under it.\n" * 8, ink, ImageFont.load_default(17))
    pen.rounded_rectangle((60, 500, 360, 580), 10, "#2563eb")
    pen.text((120, 525), "Sign up today", "white", ImageFont.load_default(26))
    assert find_pictures(page) == []


def test_min_size():
    assert_boxes(find_pictures(screenshot("journal"), min_size=200), BOXES["journal"][1:])


def test_a_scale_of_one_overrides_the_guess():
    doubled = load_pixels(screenshot("journal")).repeat(2, axis=0).repeat(2, axis=1)
    guessed, stated = (detect(doubled, Options(min_size=200, scale=scale)).pictures for scale in (None, 1))
    assert len(stated) == len(BOXES["journal"]) > len(guessed)


def test_a_given_scale_overrides_the_guess():
    assert_boxes(find_pictures(screenshot("journal"), min_size=100, scale=2), BOXES["journal"][1:])
    found = detect(load_pixels(screenshot("journal")), Options(min_size=100, scale=2)).pictures
    assert_boxes(found, BOXES["journal"][1:])


@pytest.mark.parametrize(
    ("size", "text", "scale"),
    [
        ((1170, 2532), 1.6, 3),  # a phone's whole screen, whose text looks small
        ((1080, 2400), None, 3),
        ((750, 1334), None, 2),
        ((828, 1792), 2.6, 2),
        ((1080, 2400), 1, 1),  # a desktop page that happens to have a phone's size
        ((1440, 3000), None, 1),
        ((1440, 3120), 3.2, 3),
        ((2880, 1800), 1.9, 2),
    ],
)
def test_the_scale_follows_from_the_size_and_the_text(size, text, scale):
    assert guess_scale(np.log2(np.array([text] * 50 if text else [], np.float32)), *size) == scale


def test_a_long_page_is_right_across_its_bands():
    page = np.asarray(screenshot("coffee"))
    expected = [np.add(box, [0, k * len(page)] * 2) for k in range(20) for box in BOXES["coffee"]]
    assert_boxes(find_pictures(np.tile(page, (20, 1, 1))), expected)


@pytest.mark.parametrize("shape", [(1, 1), (7, 300), (300, 9), (47, 47), (500, 500)])
@pytest.mark.parametrize("method", ["default", "classic"])
def test_blank_images_of_any_size(shape, method):
    assert find_pictures(np.full(shape, 255, np.uint8), method=method) == []


@pytest.mark.parametrize("threshold", [235, "otsu"])
def test_the_classic_method_takes_the_black_regions(threshold):
    page = np.full((300, 400), 255, np.uint8)
    page[50:150, 60:260] = 90
    page[200:280:10, 20:380] = 0
    assert [each.box for each in find_pictures(page, method="classic", threshold=threshold)] == [(60, 50, 260, 150)]


@pytest.mark.parametrize("method", ["default", "classic"])
def test_debug_shows_each_stage_at_the_page_size(method):
    pixels = load_pixels(screenshot("coffee"))[:803, :1003]
    stages = detect(pixels, Options(method=method, debug=True)).stages
    assert {"filtered", "binary", "boxes"} <= stages.keys()
    assert {stage.shape for stage in stages.values()} == {pixels.shape}


def test_errors_name_their_cause():
    with pytest.raises(InputError, match=r"gone\.png"):
        find_pictures("gone.png")
    with pytest.raises(ArgumentError, match="odd"):
        find_pictures(screenshot("coffee"), size=4)


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus")
def test_accuracy_floor():
    """The shipped detector learnt from these pages, so the floor lies above the cross-validated figures."""
    tally = Tally()
    for path in CORPUS.glob("screenshots/*.json"):
        boxes = [picture.box for picture in find_pictures(path.with_suffix(".webp"))]
        tally += Tally.of(boxes, json.loads(path.read_text()))
    assert tally.f1() >= 0.95
    assert tally.f1(TIGHT) >= 0.88
    assert tally.text_taken <= 0.01
