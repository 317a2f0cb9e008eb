import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgfilter import ArgumentError, order_filter
from imgfilter.images import load_pixels
from imgfilter.pictures.order import value_and_range
from tests.command import SAMPLES


def tightest_half(window, weights=None):
    ranked, n = sorted(map(Fraction, window)), len(window) // 2
    weights = [Fraction(1, n + 1)] * (n + 1) if weights is None else list(map(Fraction, weights))
    ranges = [ranked[j + n] - ranked[j] for j in range(n + 1)]
    tied = [j for j in range(n + 1) if ranges[j] == min(ranges)]
    return sum(weight * ranked[j + k] for j in tied for k, weight in enumerate(weights)) / len(tied)


def reference(array, sides, weights=None):
    """`sides` has the window's length along each axis."""
    padded = np.pad(array, [(side // 2, side // 2) for side in sides], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, sides).reshape(array.size, -1).tolist()
    finish = float if array.dtype.kind == "f" else lambda mean: math.floor(mean + Fraction(1, 2))
    return np.array([finish(tightest_half(w, weights)) for w in windows], array.dtype).reshape(array.shape)


@st.composite
def arrays(draw, dtypes, dimensions=(1, 2, 3)):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    shape = {1: [(1,), (4,), (131,)], 2: [(1, 1), (2, 67), (9, 5)], 3: [(3, 23, 3), (4, 2, 4)]}
    shape = draw(st.sampled_from([one for count in dimensions for one in shape[count]]))
    white = 1000 if dtype.kind == "f" else np.iinfo(dtype).max
    levels = draw(st.sampled_from([[0, white], [0, 1, 2, 3], [white - 2, white - 1, white], range(white + 1)]))
    array = random.choice(levels, shape).astype(dtype)
    return draw(st.sampled_from([array, array[::-1], np.asfortranarray(array), array.repeat(2, 0)[::2]]))


quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
odd = st.sampled_from([1, 3, 5, 7, 9, 15, 31, 33])


@pytest.mark.parametrize(
    ("window", "expected"),
    [([250, 10, 255, 252, 30], 252), ([10, 20, 30], 20), ([0, 0, 9, 255, 255], 3), ([0, 1, 9], 1)],
)
def test_worked_cases(window, expected):
    assert order_filter(np.array(window, np.uint8), len(window))[len(window) // 2] == expected


@quick
@given(arrays(["u1", "u2", ">u2"]), odd, st.integers(0, 2))
def test_integers_are_exact_along_any_axis(array, size, axis):
    axis %= array.ndim
    result = order_filter(array, size, axis=axis)
    assert result.dtype == array.dtype
    assert np.array_equal(result, reference(array, [size if k == axis else 1 for k in range(array.ndim)]))


@quick
@given(arrays(["u1", "u2"], (2, 3)), st.sampled_from([(3, 3), (1, 5), (5, 3), (7, 7)]))
def test_integers_are_exact_in_two_dimensions(array, size):
    assert np.array_equal(order_filter(array, size), reference(array, (*size, 1)[: array.ndim]))


@pytest.mark.parametrize("size", [(19, 19), (21, 21)])
def test_large_windows_are_exact(size):
    array = np.random.default_rng(0).integers(253, 256, (5, 6), np.uint8)
    assert np.array_equal(order_filter(array, size), reference(array, size))


@quick
@given(arrays(["u1", "u2"], (2,)), st.sampled_from([[0.25, 0.5, 0.25], [1, 0, 0], [0.125, 0.125, 0.75]]))
def test_binary_fractions_are_exact(array, weights):
    assert np.array_equal(order_filter(array, 5, weights=weights), reference(array, (1, 5), weights))


@quick
@given(arrays(["u1", "u2"], (2,)))
def test_other_weights_are_within_one(array):
    weights = [0.1, 0.2, 0.3, 0.4]
    assert np.abs(order_filter(array, 7, weights=weights) - reference(array, (1, 7), weights).astype(int)).max() <= 1


@quick
@given(arrays(["f2", "f4", "f8"], (2,)), odd)
def test_floats(array, size):
    result = order_filter(array, size)
    assert result.dtype == array.dtype
    np.testing.assert_allclose(result, reference(array, (1, size)), rtol=8 * np.finfo(array.dtype).eps)


def test_nan_spreads_and_an_outlier_does_not():
    row = np.array([1, 1, np.nan, 1, 1, 2, np.inf, 2, 3, -1e30, 4, np.inf, np.inf], np.float32)
    expected = [1, np.nan, np.nan, np.nan, 1, 1.5, 2, 2.5, 2.5, 3.5, -5e29, np.inf, np.inf]
    np.testing.assert_allclose(order_filter(row, 3), expected)


def test_iterations_round_each_time_and_leave_the_input():
    array = np.random.default_rng(1).integers(0, 256, (4, 40), np.uint8)
    before = array.copy()
    assert np.array_equal(order_filter(array, 5, iterations=2), reference(reference(array, (1, 5)), (1, 5)))
    assert np.array_equal(array, before)


def test_least_range_is_zero_on_strokes_and_not_on_texture():
    _, ranges = value_and_range(np.array([[9, 9, 200, 9, 9, 9, 20, 40, 70, 110]], np.uint8), (1, 5))
    assert ranges.tolist() == [[0, 0, 0, 0, 0, 0, 11, 31, 40, 0]]


def test_rows_can_be_skipped():
    grey = np.random.default_rng(3).integers(0, 256, (11, 70), np.uint8)
    assert np.array_equal(value_and_range(grey, (5, 5), row_step=2), np.array(value_and_range(grey, (5, 5)))[:, ::2])


def test_code_compiled_to_a_size_agrees_from_threads():
    tile = np.random.default_rng(2).integers(0, 6, (2, 201), np.uint8) * 51
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: order_filter(np.tile(tile, (200, 1)), 15), range(4)):
            assert np.array_equal(result, np.tile(reference(tile, (1, 15)), (200, 1)))


@pytest.mark.parametrize("cpu", ["haswell", "x86-64"])
def test_other_cpus_give_the_same(cpu, tmp_path):
    flags = open("/proc/cpuinfo").read() if sys.platform == "linux" else ""  # noqa: PTH123, SIM115
    if "avx2" not in flags:
        pytest.skip("needs a CPU that can run the older ones' code")
    image = np.random.default_rng(3).integers(0, 256, (300, 300), np.uint8)
    np.save(tmp_path / "in.npy", image)
    program = """import numpy, imgfilter
numpy.save("out.npy", [imgfilter.order_filter(numpy.load("in.npy"), size) for size in (15, (11, 11))])"""
    environment = {**os.environ, "NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert np.array_equal(np.load(tmp_path / "out.npy"), [order_filter(image, size) for size in (15, (11, 11))])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 4}, "odd"),
        ({"size": (3, 2)}, "odd"),
        ({"size": -3}, "odd"),
        ({"size": 3.0}, "whole"),
        ({"size": (67, 67)}, "limit"),
        ({"size": 3, "weights": [1]}, "2 weights"),
        ({"size": 3, "weights": [0.6, 0.6]}, "add up to 1"),
        ({"size": 3, "weights": [-1, 2]}, "between 0 and 1"),
        ({"size": 3, "weights": [np.nan, 1]}, "between 0 and 1"),
        ({"size": 3, "weights": "ab"}, "numbers"),
        ({"iterations": 0}, "iterations"),
        ({"axis": 2}, "axis 2"),
        ({"size": (3, 3), "axis": 0}, "no axis"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(ArgumentError, match=message):
        order_filter(np.zeros((4, 4), np.uint8), **arguments)


def test_other_dtypes_are_refused_and_empty_arrays_pass():
    with pytest.raises(ValueError, match="int64"):
        order_filter(np.arange(5))
    assert order_filter(np.zeros((0, 3), np.uint8)).shape == (0, 3)


@quick
@given(arrays(["u1"], (2, 3)), st.sampled_from([(11, 11), (15, 7), (3, 41), (129, 1), (1, 101), (65, 65)]))
def test_the_histogram_is_exact(array, window):
    """Bytes go through a histogram. The same numbers as uint16 are sorted, which the other tests check."""
    assert np.array_equal(order_filter(array, window), order_filter(array.astype(np.uint16), window))


def test_large_windows_on_a_page_with_text_and_photos():
    grey = np.tile(load_pixels(SAMPLES / "screenshots" / "journal.png")[130:270, :, 1], 2)[:, :1800]
    assert np.array_equal(order_filter(grey, (13, 13)), order_filter(grey.astype(np.uint16), (13, 13)))
    assert np.array_equal(order_filter(grey[90:, 110:130], (11, 11)), reference(grey[90:, 110:130], (11, 11)))
