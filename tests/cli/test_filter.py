import numpy as np
import pytest
from PIL import Image

from imgfilter import order_filter
from tests.command import imgfilter


@pytest.fixture
def noise(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    return pixels


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("", {}),
        ("--size 3x5 --iterations 2", {"size": (3, 5), "iterations": 2}),
        ("--size 5 --axis 0 --weights 1/4,0.5,1/4", {"size": 5, "axis": 0, "weights": [0.25, 0.5, 0.25]}),
    ],
)
def test_the_command_is_the_function(tmp_path, noise, flags, arguments):
    assert imgfilter("filter", "in.png", "-o", "out.png", *flags.split(), cwd=tmp_path).returncode == 0
    assert np.array_equal(Image.open(tmp_path / "out.png"), order_filter(noise, **arguments))


@pytest.mark.parametrize(("threshold", "depth"), [("128", np.uint8), ("Otsu", np.uint8), ("30000", np.uint16)])
def test_binarizing_keeps_a_region_and_drops_a_stroke(tmp_path, threshold, depth):
    page = np.full((30, 60), np.iinfo(depth).max, depth)
    page[5:25, 5:30] = 40
    expected = np.where(page > 40, 255, 0)
    page[:, 45:47] = 0
    Image.fromarray(page).save(tmp_path / "in.png")
    imgfilter("filter", "in.png", "-o", "out.png", "--threshold", threshold, cwd=tmp_path)
    assert np.array_equal(Image.open(tmp_path / "out.png"), expected)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("in.png -o out.png --size 4", 2, "odd"),
        ("in.png -o out.png --size 99x99", 2, "limit"),
        ("in.png -o out.png --weights a", 2, "weights"),
        ("in.png -o out.png --threshold 300", 2, "0 to 255"),
        ("in.png -o out.txt", 2, "must end in"),
        ("in.png -o in.png", 2, "is the input"),
        ("gone.png -o out.png", 1, "gone.png"),
    ],
)
def test_errors(tmp_path, noise, flags, status, message):
    result = imgfilter("filter", *flags.split(), cwd=tmp_path)
    assert (result.returncode, [path.name for path in tmp_path.iterdir()]) == (status, ["in.png"])
    assert message in result.stderr
    assert "Traceback" not in result.stderr
