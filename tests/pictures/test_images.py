import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from imgfilter import ArgumentError, InputError
from imgfilter.images import decode_pixels, encode_png, load_pixels

PAGE = np.full((40, 60, 3), 255, np.uint8)
PAGE[8:24, 16:48] = 51


def saved(image, kind, **settings):
    file = io.BytesIO()
    image.save(file, kind, **settings)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", mode) for mode in ("RGB", "RGBA", "L", "LA", "P")]
    + [("JPEG", mode) for mode in ("RGB", "L", "CMYK")]
    + [("TIFF", mode) for mode in ("RGB", "CMYK", "LA")]
    + [("WEBP", "RGB"), ("GIF", "P"), ("BMP", "RGB"), ("AVIF", "RGB")],
)
def test_every_format_gives_the_same_pixels(kind, mode):
    pixels = decode_pixels(saved(Image.fromarray(PAGE).convert(mode), kind), "page")
    assert pixels.shape == PAGE.shape
    assert np.abs(pixels.astype(int) - PAGE).mean() < 1


def test_one_bit_and_sixteen_bits():
    deep = PAGE.astype(np.uint16) * 257
    for data in (
        imagecodecs.png_encode(deep),
        imagecodecs.tiff_encode(deep),
        saved(Image.fromarray(deep[..., 0]), "TIFF"),
    ):
        assert np.array_equal(decode_pixels(data, "page"), PAGE)
    assert np.array_equal(decode_pixels(saved(Image.fromarray(PAGE[..., 0] > 99), "PNG"), "page"), (PAGE > 99) * 255)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_transparency_shows_white(kind):
    clear = np.dstack([PAGE * (PAGE < 99), (PAGE[..., 0] < 99) * np.uint8(255)])
    assert np.array_equal(decode_pixels(saved(Image.fromarray(clear), kind, lossless=True), "page"), PAGE)


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_a_transparent_palette_entry_shows_white(kind):
    image = Image.fromarray((PAGE[..., 0] < 99).astype(np.uint8), "P")
    image.putpalette([0, 0, 0, 51, 51, 51])
    assert np.array_equal(decode_pixels(saved(image, kind, transparency=0), "page"), PAGE)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_rotation_is_undone(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(Image.fromarray(np.rot90(PAGE)), kind, exif=exif)
    assert np.abs(decode_pixels(data, "page").astype(int) - PAGE).mean() < 1


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_truncated_file_is_an_error(kind, share):
    data = saved(Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)), kind)
    with pytest.raises(InputError, match=r"cut\.img"):
        decode_pixels(data[: int(len(data) * share)], "cut.img")


@pytest.mark.parametrize("side", [21_000, 200_000])
def test_an_oversized_file_is_refused_by_its_header(side):
    data = bytearray(encode_png(PAGE))
    data[16:24] = struct.pack(">2I", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match=r"too large.*400 megapixels"):
        decode_pixels(bytes(data), "huge.png")


@pytest.mark.parametrize("shape", [(1, 1, 3), (37, 5, 3)])
def test_our_png_is_lossless_in_another_decoder(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)[::-1]
    assert np.array_equal(Image.open(io.BytesIO(encode_png(pixels))), pixels)


def test_arrays_of_other_kinds():
    for array in PAGE / 255, PAGE.astype(int), PAGE[..., 0], PAGE[..., :1], np.asfortranarray(PAGE):
        assert np.array_equal(load_pixels(array), PAGE)
    for wrong in PAGE[0, 0], PAGE[:0], PAGE * np.nan, PAGE - 300.0, [1, 2]:
        with pytest.raises(ArgumentError):
            load_pixels(wrong)
