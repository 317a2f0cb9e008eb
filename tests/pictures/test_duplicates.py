"""What counts as a copy of a picture or of a page, and which copy is the better one."""

import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage
from skimage.measure import blur_effect

from bench import lookalikes
from bench.duplicates import PICTURE_CHANGES, corpus_pictures, in_template, page_scores, picture_scores, saved
from bench.measuring import CORPUS
from imgfilter import clean
from imgfilter.duplicates.pictures import is_same_picture, likely_copies, picture_fingerprint, quality, sharpness
from imgfilter.duplicates.texts import is_copy
from imgfilter_kernels import comparing
from imgfilter_kernels.thumbnails import as_rows, edge_loss, shrink
from tests.command import SAMPLES

PHOTOS = [Image.open(path).convert("RGB") for path in sorted((SAMPLES / "pages" / "photos").iterdir())]
BOILERPLATE = [
    "Every order leaves our warehouse within two working days, and arrives in a box that can be used again.",
    "If you change your mind, send the goods back within 30 days and we will return all that you paid.",
    "Our staff answer questions about setting up, repairs and spare parts on weekdays from morning to evening.",
]


@pytest.fixture(params=range(4))
def dice(request):
    return np.random.default_rng(request.param)


def same(one, other):
    answer = is_same_picture(np.asarray(one), np.asarray(other))
    assert answer == is_same_picture(np.asarray(other), np.asarray(one))
    return answer


def rank(image, natural_size=None):
    return quality(image.size, natural_size, sharpness(np.asarray(image)))


def test_shrink_takes_exact_means(dice):
    pixels = dice.integers(0, 256, (*dice.integers(1, 70, 2), 3), np.uint8)
    enlarged = pixels.repeat(16, 0).repeat(16, 1).reshape(16, len(pixels), 16, -1, 3)
    assert np.allclose(shrink(pixels, 16), enlarged.mean(axis=(1, 3)), atol=0.01)


@pytest.mark.parametrize("photo", PHOTOS[:3])
def test_edge_loss_is_what_blur_effect_leaves(photo):
    pixels, (width, height) = np.asarray(photo), photo.size
    flat = as_rows(pixels).ravel()
    ours = edge_loss(flat, width, 3, height, 3 * width, 1, 0), edge_loss(flat, height, 3 * width, width, 3, 1, 0)
    np.testing.assert_allclose(1 - np.array(ours), blur_effect(pixels[..., 1] / 255, 3, reduce_func=None), atol=0.005)


def test_resampling_is_a_gaussian_blur(dice):
    pixels = dice.integers(0, 256, (*dice.integers(12, 40, 2), 3), np.uint8)
    taps = [part for side in pixels.shape[:2] for part in comparing.gaussian_taps(side, 0.0, float(side), side, 0.8)]
    comparing.resample(as_rows(pixels), *taps, planes := np.empty((3, *pixels.shape[:2]), np.float32))
    expected = np.asarray(Image.fromarray(pixels).convert("YCbCr"), float).transpose(2, 0, 1) - [
        [[0]],
        [[128]],
        [[128]],
    ]
    expected = ndimage.gaussian_filter(expected, 0.8, radius=2, axes=(1, 2))
    np.testing.assert_allclose(planes[:, 2:-2, 2:-2], expected[:, 2:-2, 2:-2], atol=1)


def test_terms_and_blocks(dice):
    one, other = dice.random((2, 3, 20, 24), np.float32) * 255
    mean, inside = (one + other) / 2, np.s_[..., 4:-4, 4:-4]
    comparing.fit_terms(one[0], other[0], 4, 1, terms := np.empty((7, 12, 16), np.float32))
    slopes = [np.gradient(mean[0], axis=axis) for axis in (1, 0)]
    bends = [ndimage.correlate1d(mean[0], [1, -2, 1], axis) for axis in (1, 0)]
    far, low = (np.arange(24) + 0.5) / 24, (np.arange(20)[:, None] + 0.5) / 20
    moves = [slopes[0] * (1 - far), slopes[0] * far, slopes[1] * (1 - low), slopes[1] * low]
    np.testing.assert_allclose(terms, np.array([*moves, *bends, one[0] - other[0]])[inside], atol=1e-3)

    def blocks(plane):
        return plane[inside].reshape(3, 4, 4, 4).swapaxes(1, 2).reshape(3, 4, 16)

    comparing.block_differences(one, other, 4, (0.25, -0.5), found := np.empty((7, 3, 4), np.float32))
    gaps = blocks(abs(one[0] - other[0] - 0.25 * bends[0] + 0.5 * bends[1]))
    means = [blocks(plane).mean(axis=2) for plane in (*(one - other)[1:], *mean[1:])]
    np.testing.assert_allclose(found, [gaps.max(2), blocks(mean[0]).min(2), blocks(mean[0]).max(2), *means], atol=1e-3)


@pytest.mark.parametrize("kind", PICTURE_CHANGES)
def test_copies_match(kind):
    for image in PHOTOS[0], PHOTOS[3], lookalikes.table(0, 0):
        assert same(image, PICTURE_CHANGES[kind](image, random.Random(0)))


def test_one_digit_line_or_patch_counts():
    assert not same(lookalikes.card(0, 0), lookalikes.card(0, 1))
    assert not same(lookalikes.table(0, 0), saved(lookalikes.table(0, 0, 1), "JPEG", 80))
    for colour, box in ("#999", (60, 100, 140, 100)), ("#c8402c", (60, 100, 71, 111)):
        ImageDraw.Draw(edited := PHOTOS[0].copy()).rectangle(box, colour)
        assert not same(PHOTOS[0], edited)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (15, 15), (16, 16), (17, 400), (64, 64)])
def test_pictures_of_any_size(size):
    red, blue = Image.new("RGB", size, "red"), Image.new("RGB", size, "blue")
    assert same(red, red.copy())
    assert not same(red, blue)
    assert sharpness(np.asarray(red)) == 0


def test_the_copy_leads_among_charts_under_one_title_bar():
    charts = [lookalikes.chart(1, data) for data in range(100)]
    others = [(picture_fingerprint(np.asarray(chart)), chart.size) for chart in charts]
    for number, change in enumerate(PICTURE_CHANGES.values()):
        copy = change(charts[number], random.Random(0))
        assert likely_copies(picture_fingerprint(np.asarray(copy)), copy.size, others)[0] == number
    assert likely_copies(*others[0], []) == []


@pytest.mark.parametrize("image", [*PHOTOS, lookalikes.table(0, 0)])
def test_the_largest_and_sharpest_copy_ranks_first(image):
    blurs = [sharpness(np.asarray(image.filter(ImageFilter.GaussianBlur(radius)))) for radius in (0, 1, 3)]
    assert 1 >= blurs[0] > blurs[1] > blurs[2] >= 0
    thumbnail, doubled = image.resize((90, 60)), image.resize((2 * image.width, 2 * image.height))
    for worse in thumbnail, thumbnail.resize(image.size), image.filter(ImageFilter.GaussianBlur(1)):
        assert rank(worse) < rank(image)
    assert rank(doubled) <= rank(image)
    assert rank(thumbnail.resize(image.size, Image.Resampling.NEAREST), (90, 60)) < rank(image)
    assert quality((90, 60), None, None) == quality(image.size, (90, 60), None) < quality(image.size, None, None)


def page(title="Phone 15", *paragraphs, url=None):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in (*paragraphs, *BOILERPLATE))
    article = clean(f"<article><h1>{title}</h1>{body}</article>", url)
    assert all(paragraph in article.text for paragraph in paragraphs)
    return article


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["Phone 15"], ["Phone 15 Pro Max"]),
        (["Shirt - Blue"], ["Shirt - Red"]),
        (["Tides | Daily"], ["Ropes | Daily"]),
        (["Tides | Part 1"], ["Tides | Part 2"]),
        (["Phone", "It is yours today for only $799."], ["Phone", "It is yours today for only $999."]),
        (["Phone", "It is yours today for only $799."], ["Phone", "It is yours today for only €799."]),
        (["Paper", "Copy paper is yours today for $5."], ["Paper", "Copy paper is yours today for $6."]),
        (["Plans", "Basic costs 10 and Plus costs 20."], ["Plans", "Basic costs 20 and Plus costs 10."]),
        (["Shirt", "It is made of cotton. Colour: black."], ["Shirt", "It is made of cotton. Colour: white."]),
        (["Fair", "The doors open on 3 May at the harbour."], ["Fair", "The doors open on 5 May at the harbour."]),
        (["手机", "这款手机今天的售价是5999元。"], ["手机", "这款手机今天的售价是6999元。"]),
    ],
)
def test_pages_that_differ_are_no_copies(one, other):
    assert not is_copy(page(*one), page(*other))
    assert not is_copy(page(*other), page(*one))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["Tides"], ["Tides | Mirror"]),
        (["Tides"], ["Tides - The Mirror"]),
        (["Tides | Daily"], ["Tides | Mirror"]),
        (
            ["Tides"],
            ["Tides", "This copy was archived on 3 May 2024 at 10:15 by a service that keeps pages for readers."],
        ),
        (["Tides", "This story has had 1,204 views so far."], ["Tides", "This story has had 98 views so far."]),
        (["潮汐", "这篇文章的阅读量：1204，感谢大家。"], ["潮汐", "这篇文章的阅读量：98，感谢大家。"]),
    ],
)
def test_mirrors_are_copies(one, other):
    assert is_copy(page(*one), page(*other))
    assert is_copy(page(*other), page(*one))


def test_a_dash_within_one_site_marks_a_variant():
    plain = page("Shirt", url="https://shop.test/1")
    assert not is_copy(page("Shirt - Blue", url="https://shop.test/2"), plain)
    assert is_copy(page("Shirt - Bazaar", url="https://bazaar.test/1"), plain)


def test_a_page_that_says_more_is_no_copy_of_one_that_says_less():
    whole, cut = in_template("Terms", BOILERPLATE), in_template("Terms", BOILERPLATE[:2])
    assert is_copy(cut, whole)
    assert not is_copy(whole, cut)


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus")
def test_accuracy_floor():
    for score in page_scores(CORPUS, limit=40), picture_scores(corpus_pictures(CORPUS, 1, limit=6), drawn=3):
        assert score.precision >= 0.999
        assert score.recall >= 0.95
