"""The detector's kernels, each against a plain reference."""

import numpy as np
import pytest
from scipy import ndimage

from imgfilter.learned.forest import Forest
from imgfilter.pictures.survey import survey_page
from imgfilter_kernels import maps as told
from imgfilter_kernels.convolution import add_enlarged, convolver
from imgfilter_kernels.regions import region_boxes
from imgfilter_kernels.rivals import RIVAL_FACTS, choose_boxes, compare_boxes, first_alike
from imgfilter_kernels.sorting import table


@pytest.fixture(params=range(4))
def random(request):
    return np.random.default_rng(request.param)


def random_boxes(random, count=60):
    corners = random.integers(0, 12, (count, 2)) * 3
    boxes = np.hstack([corners, corners + random.integers(1, 4, (count, 2)) * 4])
    return boxes[boxes[:, 1].argsort()]


def shared(one, other):
    return (np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0).prod()


def map_of(box, rows=30, columns=40):
    """The map that a perfect network would give for one picture."""
    x, y = np.meshgrid(np.arange(columns) + 0.5, np.arange(rows) + 0.5)
    reach = np.stack([x - box[0] / 8, y - box[1] / 8, box[2] / 8 - x, box[3] / 8 - y], axis=2)
    maps = np.full((rows, columns, told.CHANNELS), -9, np.float32)
    maps[..., told.CORE][reach.min(axis=2) > told.CORE_INSET] = maps[..., told.PICTURE][reach.min(axis=2) > 0] = 9
    maps[..., told.REACH : told.REACH + 4] = np.log(reach.clip(0.01))
    return maps


def test_networks_sort(random):
    for size in random.integers(1, 130, 8).tolist():
        columns = random.integers(0, 9, (size, 50))
        expected = np.sort(columns, axis=0)
        for low, high in table(size):
            columns[[low, high]] = np.sort(columns[[low, high]], axis=0)
        assert np.array_equal(columns, expected)


def test_regions(random):
    mask = random.random(random.integers(1, 70, 2)) < 0.58
    labels, _ = ndimage.label(mask)
    spans = enumerate(ndimage.find_objects(labels), 1)
    assert region_boxes(mask).tolist() == [
        [x.start, y.start, x.stop, y.stop, (labels == k).sum()] for k, (y, x) in spans
    ]


def test_cells_and_edges(random):
    height, width = random.integers(9, 150, 2)
    pixels = random.choice([0, 1, 3, 30, 200], (height, width, 3), p=[0.8, 0.05, 0.05, 0.05, 0.05]).astype(np.uint8)
    survey = survey_page(pixels)
    rows, columns, _ = survey.cells.shape
    page = np.pad(pixels, [(0, rows * 8 - height), (0, columns * 8 - width), (0, 0)], "edge").astype(int)
    across, down = (abs(np.diff(page, axis=axis, prepend=page.take([0], axis))).max(axis=2) for axis in (1, 0))
    grey = page @ [1, 2, 1] // 4
    ranges = survey.ranges.repeat(2, 0).repeat(2, 1)[:, : columns * 8]

    def cells(plane):
        return plane.reshape(rows, 8, columns, 8).swapaxes(1, 2)

    roots = {
        0: cells(across).min(axis=2).max(axis=2),
        4: cells(down).min(axis=3).max(axis=2),
        10: 3 * cells(np.maximum(across, down) > 8).sum(axis=(2, 3)),
        17: 3 * cells(ranges > 0).sum(axis=(2, 3)),
        23: cells(np.ptp(page, axis=2)).max(axis=(2, 3)),
    }
    for measure, expected in roots.items():
        assert np.array_equal(survey.cells[..., measure], np.rint(np.sqrt(expected * 255)))
    assert np.array_equal(survey.cells[..., 28], cells(page[..., 1]).sum(axis=(2, 3)) // 64)
    assert np.array_equal(survey.cells[..., 31], cells(grey).max(axis=(2, 3)))
    assert np.array_equal(survey.upright[:, 1, : columns * 8], (across > 20).reshape(rows, 8, -1).sum(axis=1))
    assert np.array_equal(survey.level[:columns, 0, : rows * 8], (down.T > 2).reshape(columns, 8, -1).sum(axis=1))


@pytest.mark.parametrize(("side", "stride", "outputs", "block"), [(1, 1, 16, 16), (2, 2, 48, 16), (3, 1, 32, 32)])
def test_convolution(random, side, stride, outputs, block):
    source = random.normal(size=(*random.integers(3, 12, 2), 5)).astype(np.float32)
    window, bias = random.normal(size=(side, side, 5, outputs)), random.normal(size=outputs).astype(np.float32)
    patches = np.lib.stride_tricks.sliding_window_view(source, (side, side), (0, 1))[::stride, ::stride]
    expected = (np.einsum("yxcij,ijco->yxo", patches, window) + bias).clip(0)
    blocks = np.ascontiguousarray(window.reshape(side, -1, outputs // block, block).transpose(2, 0, 1, 3), np.float32)
    out = np.empty(expected.shape, np.float32)
    convolver(block)(source, 0, blocks, bias, stride, 0.0, out, 0)
    np.testing.assert_allclose(out, expected, atol=1e-4)


def test_enlarging(random):
    fine, coarse = random.random((8, 6, 32), np.float32), random.random((5, 4, 32), np.float32)
    expected = fine.copy()
    expected[1:-1, 1:-1] += coarse[1:-1, 1:-1].repeat(2, 0).repeat(2, 1)
    add_enlarged(fine, coarse)
    assert np.array_equal(fine, expected)


def test_a_perfect_map_votes_for_its_picture_and_describes_it(random):
    box = np.hstack([random.integers(2, 8, 2), random.integers(18, 28, 2)]) * 8
    maps, boxes = map_of(box), np.array([box, [0, 0, 8, 8]])
    assert told.voted_boxes(maps, 0.0, 0.7).tolist() == [box.tolist()]
    shares = np.empty(2, np.float32)
    told.picture_shares(maps, boxes, shares)
    np.testing.assert_allclose(shares, [1, 0], atol=1e-6)
    inside, sides = np.zeros((2, told.INSIDE_FACTS), np.float32), np.zeros((2, 4, told.SIDE_FACTS), np.float32)
    told.describe_boxes(maps, np.full((30, 40, 32), 7, np.uint8), boxes, inside, sides)
    np.testing.assert_allclose(inside[0, [told.PICTURE, told.REACH, -1]], [1, 7, 1], atol=1e-5)
    np.testing.assert_allclose(sides[0, :, [0, 1, 3]], [[0] * 4, [1] * 4, [0] * 4], atol=1e-5)


def test_profiles_show_each_side_where_it_is(random):
    box = np.hstack([random.integers(8, 60, 2), random.integers(150, 230, 2)])
    pixels = np.zeros((240, 320, 3), np.uint8)
    pixels[box[1] : box[3], box[0] : box[2]] = 200
    survey, inward = survey_page(pixels), random.integers(-7, 8, 4)
    profiles = np.empty((1, 4, told.PROFILE, told.CHANNELS), np.float32)
    rough = np.array([box - inward * [1, 1, -1, -1]])
    told.side_profiles(map_of(box), survey.upright, survey.level, (320, 240), rough, profiles)
    assert np.array_equal(profiles[0, :, :, 1].argmax(axis=1), told.PROFILE // 2 + inward)


def test_like_boxes(random):
    boxes, expected = random_boxes(random), []
    for k, box in enumerate(boxes):
        expected.append(next((j for j in range(k) if expected[j] == j and abs(boxes[j] - box).max() <= 4), k))
    assert first_alike(boxes, 4).tolist() == expected


def test_twins(random):
    boxes = random_boxes(random)
    merit, facts = random.random(len(boxes), np.float32), np.zeros((len(boxes), RIVAL_FACTS), np.float32)
    compare_boxes(boxes, merit, facts)
    for box, found in zip(boxes, facts[:, 5], strict=True):
        twins = [
            np.array_equal(b[2:] - b[:2], box[2:] - box[:2]) and shared(b, box) <= 0.3 * shared(b, b) for b in boxes
        ]
        assert found == pytest.approx(merit[twins].sum(), abs=1e-4)


def test_choosing(random):
    boxes, taken = random_boxes(random), []
    order = random.permutation(len(boxes))
    areas = [shared(box, box) for box in boxes]
    for k in order:
        if all(shared(boxes[k], boxes[j]) <= 0.3 * min(areas[k], areas[j]) for j in taken):
            taken.append(k)
    assert np.flatnonzero(choose_boxes(boxes, order, 0.3)).tolist() == sorted(taken)


def test_trees(random):
    features = random.integers(0, 5, (7, 8), np.uint16)
    forest = Forest(features, random.random((7, 8), np.float32), random.random((7, 8), np.float32))
    rows = random.random((70, 5), np.float32)

    def leaf(tree, row, node=1):
        if node >= 8:
            return forest.leaves[tree, node - 8]
        return leaf(tree, row, 2 * node + (row[features[tree, node]] > forest.thresholds[tree, node]))

    np.testing.assert_allclose(forest.predict(rows), [sum(leaf(t, row) for t in range(7)) for row in rows], rtol=1e-5)
