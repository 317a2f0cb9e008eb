"""The detector's kernels, each against a plain reference."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy import ndimage

from imgfilter.learned.forest import Forest
from imgfilter.learned.layers import Layer
from imgfilter.pictures.box_features import describe
from imgfilter.pictures.candidates import Candidates, profiles_of, voted_boxes
from imgfilter.pictures.features import measure_pixels
from imgfilter.pictures.sampling import mean_chances
from imgfilter.pictures.seams import pieces_of
from imgfilter_kernels.boxes import OVERLAP_FEATURES, group_alike, overlap_features, suppress_overlaps
from imgfilter_kernels.cells import EDGE_MEASURES, FAINT, MEASURES, STRONG
from imgfilter_kernels.convolution import MAP_LIMIT, MAP_UNIT, add_enlarged
from imgfilter_kernels.maps import CHANNELS, CORE, CORE_INSET, PICTURE, PROFILE, REACH
from imgfilter_kernels.regions import region_boxes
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
    maps = np.full((rows, columns, CHANNELS), -9, np.float32)
    maps[..., CORE][reach.min(axis=2) > CORE_INSET] = maps[..., PICTURE][reach.min(axis=2) > 0] = 9
    maps[..., REACH : REACH + 4] = np.log(reach.clip(0.01))
    return np.rint(maps * MAP_UNIT).clip(-MAP_LIMIT, MAP_LIMIT).astype(np.int8)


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
    pixels[: height // 2, width // 3 :] = 77
    features = measure_pixels(pixels)
    measures = features.cells[1:-1, 1:-1]
    rows, columns, _ = measures.shape
    page = np.pad(pixels, [(0, rows * 8 - height), (0, columns * 8 - width), (0, 0)], "edge").astype(int)
    across, down = (abs(np.diff(page, axis=axis, prepend=page.take([0], axis))).max(axis=2) for axis in (1, 0))
    grey = page @ [1, 2, 1] // 4
    ranges = features.ranges.repeat(4, 0).repeat(2, 1)[:, : columns * 8]

    def cells(plane):
        return plane.reshape(rows, 8, columns, 8).swapaxes(1, 2)

    roots = {
        0: cells(across).min(axis=2).max(axis=2),
        4: cells(down).min(axis=3).max(axis=2),
        10: 3 * cells(np.maximum(across, down) > 8).sum(axis=(2, 3)),
        17: 3 * cells(ranges > 0).sum(axis=(2, 3)),
        23: cells(np.ptp(page, axis=2))[:, :, ::2].max(axis=(2, 3)),
    }
    for measure, expected in roots.items():
        assert np.array_equal(measures[..., measure], np.rint(np.sqrt(expected * 255)) // 4)
    assert np.array_equal(measures[..., 28], cells(page[..., 1])[:, :, ::2].sum(axis=(2, 3)) // 128)
    assert np.array_equal(measures[..., 31], cells(grey)[:, :, ::2].max(axis=(2, 3)) // 4)
    vertical, horizontal = features.edges[:, [STRONG, EDGE_MEASURES + FAINT], : columns * 8].swapaxes(0, 1)
    assert np.array_equal(vertical, cells(across > 20).sum(axis=2).reshape(rows, -1))
    assert np.array_equal(horizontal, cells(down > 2).sum(axis=3).reshape(rows, -1))


@pytest.mark.parametrize(("fixed_point", "tolerance"), [(False, 1e-4), (True, 0.5 / MAP_UNIT + 1e-3)])
@pytest.mark.parametrize(("side", "stride", "outputs"), [(1, 1, 16), (2, 2, 48), (3, 1, 32)])
def test_convolution(random, side, stride, outputs, fixed_point, tolerance):
    source = random.integers(0, MAP_LIMIT + 1, (*random.integers(3, 22, 2), 16), np.int8) >> side
    source[1:, 2:12] = source[1:, 2:3]  # equal windows take a shortcut
    window, bias = random.integers(-40, 40, (outputs, side, side, 16)) / 128, random.normal(size=outputs)
    patches = np.lib.stride_tricks.sliding_window_view(source / MAP_UNIT, (side, side), (0, 1))[::stride, ::stride]
    expected = (np.einsum("yxcij,oijc->yxo", patches, window) + bias).clip(
        0, MAP_LIMIT / MAP_UNIT if fixed_point else None
    )
    source, unit = (source, MAP_UNIT) if fixed_point else (source / np.float32(MAP_UNIT), 1)
    out = np.empty(expected.shape, source.dtype)
    Layer(window, bias, rectified=True, fixed_point=fixed_point).fill(out, 0, source, 0)
    np.testing.assert_allclose(out / unit, expected, atol=tolerance)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sum_that_is_too_large_does_not_wrap_around(sign):
    source, out = np.full((3, 3, 96), MAP_LIMIT, np.int8), np.empty((1, 1, 16), np.int8)
    Layer(np.full((16, 3, 3, 96), sign), np.zeros(16), rectified=False, fixed_point=True).fill(out, 0, source, 0)
    assert (out == sign * MAP_LIMIT).all()


@pytest.mark.parametrize("doublings", [0, 1])
def test_enlarging(random, doublings):
    shapes = (8, 6, 32), (2 + (6 >> doublings), 2 + (4 >> doublings), 32)
    fine, coarse = (random.integers(0, MAP_LIMIT + 1, shape, np.int8) for shape in shapes)
    expected = fine.astype(int)
    expected[1:-1, 1:-1] += coarse[1:-1, 1:-1].repeat(1 << doublings, 0).repeat(1 << doublings, 1)
    is_open = random.random((3, 2)) < 0.6
    expected[1:-1, 1:-1] *= is_open.repeat(2, 0).repeat(2, 1)[..., None]
    add_enlarged(fine, coarse, doublings, is_open, 1)
    assert np.array_equal(fine, expected.clip(0, MAP_LIMIT))


def test_mean_chances(random):
    maps = random.integers(-127, 128, (20, 25, CHANNELS), np.int8)
    corners = random.integers(-3, 20, (30, 2))
    rectangles = np.hstack([corners, corners + random.integers(1, 14, (30, 2))])
    chances = np.pad((maps / MAP_UNIT / 8 + 0.5).clip(0, 1), [(3, 20), (3, 20), (0, 0)])
    expected = [chances[y0:y1, x0:x1].mean(axis=(0, 1)) for x0, y0, x1, y1 in rectangles + 3]
    np.testing.assert_allclose(mean_chances(maps, rectangles), expected, atol=1e-5)


def test_a_perfect_map_votes_for_its_picture_and_describes_it(random):
    box = np.hstack([random.integers(2, 8, 2), random.integers(18, 28, 2)]) * 8
    maps, left_half = map_of(box), [*box[:2], (box[0] + box[2]) // 2, box[3]]
    np.testing.assert_allclose(voted_boxes(maps), [box], atol=1)
    features, boxes = measure_pixels(np.full((240, 320, 3), 7, np.uint8)), np.array([[0, 0, 8, 8], box, left_half])
    rows = describe(features, maps, Candidates(boxes, np.ones((3, 1))), np.ones((3, 4, 1), np.float32), 1)
    np.testing.assert_allclose(rows[:, PICTURE], [0, 1, 1], atol=1e-5)
    np.testing.assert_allclose(rows[:, REACH + MEASURES - 1], 7 // 4)
    np.testing.assert_allclose(rows[1:, REACH + MEASURES + 6], [1, 0.5], atol=0.04)  # how well the votes agree


def test_profiles_show_each_side_where_it_is(random):
    box = np.hstack([random.integers(8, 60, 2), random.integers(150, 230, 2)])
    pixels = np.zeros((240, 320, 3), np.uint8)
    pixels[box[1] : box[3], box[0] : box[2]] = 200
    inward = random.integers(-7, 8, 4)
    profiles = profiles_of(measure_pixels(pixels), map_of(box), np.array([box - inward * [1, 1, -1, -1]]))
    assert np.array_equal(profiles[..., STRONG].argmax(axis=1), PROFILE // 2 + inward)


def test_seams_part_a_grid(random):
    columns, rows = (np.cumsum([5, *random.integers(60, 120, count)]).tolist() for count in (3, 2))
    pixels, boxes = np.zeros((rows[-1] + 9, columns[-1] + 9, 3), np.uint8), []
    for number, ((x0, x1), (y0, y1)) in enumerate(product(pairwise(columns), pairwise(rows))):
        pixels[y0:y1, x0:x1] = random.integers(0, 12, (y1 - y0, x1 - x0, 3)) + 40 * number
        boxes.append((x0, y0, x1, y1))
    edges = measure_pixels(pixels).edges
    assert list(pieces_of(edges, (5, 5, columns[-1], rows[-1]))) == boxes
    assert list(pieces_of(edges, boxes[0])) == boxes[:1]


def test_like_boxes(random):
    boxes, expected = random_boxes(random), []
    for k, box in enumerate(boxes):
        expected.append(next((j for j in range(k) if expected[j] == j and abs(boxes[j] - box).max() <= 4), k))
    group_alike(boxes, 4, firsts := np.arange(len(boxes)))
    assert firsts.tolist() == expected


def test_boxes_of_one_size(random):
    boxes = random_boxes(random)
    merit, found_features = random.random(len(boxes), np.float32), np.zeros((len(boxes), OVERLAP_FEATURES), np.float32)
    overlap_features(boxes, merit, found_features)
    for box, found in zip(boxes, found_features[:, 5], strict=True):
        alike = [
            np.array_equal(b[2:] - b[:2], box[2:] - box[:2]) and shared(b, box) <= 0.3 * shared(b, b) for b in boxes
        ]
        assert found == pytest.approx(merit[alike].sum(), abs=1e-4)


def test_choosing(random):
    boxes, taken = random_boxes(random), []
    order = random.permutation(len(boxes))
    areas = [shared(box, box) for box in boxes]
    for k in order:
        if all(shared(boxes[k], boxes[j]) <= 0.3 * min(areas[k], areas[j]) for j in taken):
            taken.append(k)
    suppress_overlaps(boxes, order, 0.3, is_taken := np.zeros(len(boxes), bool))
    assert np.flatnonzero(is_taken).tolist() == sorted(taken)


def test_trees(random):
    features = random.integers(0, 5, (7, 8), np.uint16)
    forest = Forest(features, random.random((7, 8), np.float32), random.random((7, 8), np.float32))
    rows = random.random((70, 5), np.float32)

    def leaf(tree, row, node=1):
        if node >= 8:
            return forest.leaves[tree, node - 8]
        return leaf(tree, row, 2 * node + (row[features[tree, node]] > forest.thresholds[tree, node]))

    np.testing.assert_allclose(forest.predict(rows), [sum(leaf(t, row) for t in range(7)) for row in rows], rtol=1e-5)
