import io
import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from imgfilter import ArgumentError, InputError, find_pictures
from imgfilter.images import count_pages, decode_pixels, encode_png, load_pixels, png
from tests.command import imgfilter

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


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def with_chunks(data, *chunks):
    return data[:33] + b"".join(chunks) + data[33:]


def filtered_png(samples, filters):
    """A PNG whose rows use these filter types, straight from the specification."""
    wide = np.pad(samples.astype(int), [(1, 0), (1, 0), (0, 0)])
    left, above, corner = wide[1:, :-1], wide[:-1, 1:], wide[:-1, :-1]
    nearest = np.abs(left + above - corner - [left, above, corner]).argmin(axis=0)
    guesses = [0 * left, left, above, (left + above) // 2, np.choose(nearest, [left, above, corner])]
    rows = (
        bytes([kind]) + (samples[y] - guesses[kind % 5][y]).astype(np.uint8).tobytes() for y, kind in enumerate(filters)
    )
    header = struct.pack(">2I5B", samples.shape[1], len(samples), 8, {3: 2, 4: 6}[samples.shape[2]], 0, 0, 0)
    stream = zlib.compress(b"".join(rows))
    parts = (b"IHDR", header), (b"IDAT", stream[:9]), (b"IDAT", stream[9:]), (b"IEND", b"")
    return encode_png(PAGE)[:8] + b"".join(chunk(*part) for part in parts)


@pytest.fixture
def png_kernel(monkeypatch):
    monkeypatch.setattr(png, "_LEAST_PIXELS", 0)


@pytest.mark.parametrize("channels", [3, 4])
def test_the_png_kernel_undoes_every_filter(channels, png_kernel, monkeypatch):
    monkeypatch.setattr(imagecodecs, "png_decode", None)
    dice = np.random.default_rng(channels)
    for width in [1, 2, 7, 8, 9, 11, 33, 100] * 4:
        samples = dice.integers(0, 256, (30, width, channels), np.uint8)
        samples[dice.random(samples.shape[:2]) < dice.choice([0, 0.97])] = 250
        assert np.array_equal(png.decode_png(filtered_png(samples, dice.choice([0, 1, 2, 3, 4, 4, 4], 30))), samples)
    samples[..., 3:] = 255
    assert np.array_equal(png.decode_png(filtered_png(samples, [4] * 30)), samples[..., :3])


def test_the_png_kernel_refuses_damage(png_kernel):
    whole = filtered_png(PAGE, [4] * 40)
    for data in (
        whole[:-30],
        filtered_png(PAGE, [4] * 39),
        filtered_png(PAGE, [7] * 40),
        whole[:70] + b"??" + whole[72:],
    ):
        with pytest.raises(InputError, match="damaged"):
            decode_pixels(data, "page.png")


# One colour in two spaces, by the matrices of CSS Color 4.
IN_P3, IN_SRGB = (200, 80, 60), (216, 70, 50)
P3_PROFILE = imagecodecs.cms_profile(
    "rgb",
    whitepoint=(0.3127, 0.329, 1),
    primaries=(0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1),
    transferfunction=np.uint16([65535 * ((x + 0.055) / 1.055) ** 2.4 * (x > 0) for x in np.linspace(0, 1, 256)]),
)


def colour_of(data):
    return pytest.approx(tuple(decode_pixels(data, "patch")[8, 8].tolist()), abs=2.5)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", "RGBA"), ("PNG", "P"), *((kind, "RGB") for kind in ("PNG", "JPEG", "WEBP", "TIFF", "AVIF"))],
)
def test_a_profile_is_applied(kind, mode):
    patch = Image.new("RGB", (16, 16), IN_P3).convert(mode, palette=Image.Palette.ADAPTIVE)
    data = saved(patch, kind, icc_profile=P3_PROFILE, lossless=True)
    assert colour_of(data) == IN_SRGB
    assert np.array_equal(load_pixels(Image.open(io.BytesIO(data))), decode_pixels(data, "patch"))


def test_a_png_states_its_colours_in_several_ways():
    patch = Image.new("RGB", (16, 16), IN_P3)
    plain, deep = saved(patch, "PNG"), imagecodecs.png_encode(np.asarray(patch).astype(np.uint16) * 257)
    p3, srgb = chunk(b"cICP", bytes([12, 13, 0, 1])), chunk(b"cICP", bytes([1, 13, 0, 1]))
    primaries = chunk(b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000))
    for data in with_chunks(plain, p3), with_chunks(deep, p3), with_chunks(plain, primaries):
        assert colour_of(data) == IN_SRGB
    for data in (
        with_chunks(saved(patch, "PNG", icc_profile=P3_PROFILE), srgb),
        with_chunks(plain, chunk(b"sRGB", b"\0"), primaries),
        with_chunks(plain, chunk(b"gAMA", struct.pack(">I", 45455))),
        saved(patch, "PNG", icc_profile=imagecodecs.cms_profile("srgb")),
        saved(patch, "PNG", icc_profile=b"no profile at all"),
    ):
        assert tuple(decode_pixels(data, "patch")[8, 8]) == IN_P3


def test_grey_and_high_dynamic_range():
    grey = Image.new("L", (16, 16), 128)
    linear = imagecodecs.cms_profile("gray", whitepoint=(0.3127, 0.329, 1), gamma=1.0)
    assert colour_of(saved(grey, "JPEG", icc_profile=linear)) == (188,) * 3
    assert colour_of(with_chunks(saved(grey, "PNG"), chunk(b"gAMA", struct.pack(">I", 100_000)))) == (188,) * 3
    # This level of the PQ curve is 94 cd/m², which is 0.46 of paper white.
    assert colour_of(with_chunks(saved(grey, "PNG"), chunk(b"cICP", bytes([9, 16, 0, 1])))) == (181,) * 3


def cmyk_profile():
    """Inks that each take 20 from the lightness, and have no hue."""
    lightness = (255 * (1 - 0.2 * np.indices((2,) * 4).sum(axis=0))).astype(np.uint8).ravel()
    ramp, identity = bytes(range(256)), struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    grid = np.column_stack([lightness, *np.full((2, 16), 128, np.uint8)]).tobytes()
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + ramp * 4 + grid + ramp * 3
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x3i48x", 144 + len(table), 0x2100000, b"prtr", b"CMYK", b"Lab ", b"acsp", 63190, 65536, 54061
    )
    return header + struct.pack(">I4s2I", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_goes_through_its_profile(kind):
    cyan = Image.new("CMYK", (16, 16), (255, 0, 0, 0))
    assert colour_of(saved(cyan, kind)) == (0, 255, 255)
    assert colour_of(saved(cyan, kind, icc_profile=cmyk_profile())) == (196,) * 3


def test_heic():
    """The file has 64 x 32 pixels of IN_P3 with a white left half, says Display P3 by code points, and is turned."""
    data = Path(__file__).with_name("turned-p3.heic").read_bytes()
    pixels = decode_pixels(data, "photo.heic")
    assert pixels.shape == (64, 32, 3)
    assert np.abs(pixels[[8, 56], 16].astype(int) - [(255, 255, 255), IN_SRGB]).max() <= 3
    for length in 40, len(data) - 20:
        with pytest.raises(InputError, match=r"photo\.heic"):
            decode_pixels(data[:length], "photo.heic")


def tiff_of(*pages, **settings):
    with tifffile.TiffWriter(file := io.BytesIO(), **settings) as writer:
        for samples, subfile_type in pages:
            writer.write(samples, subfiletype=subfile_type, photometric="rgb" if samples.ndim == 3 else "minisblack")
    return file.getvalue()


@pytest.mark.parametrize(
    ("dtype", "dark", "light"),
    [
        ("f4", 0, 1),
        ("f4", 0, 255),
        ("f4", -3, 9e9),
        ("f4", -np.inf, np.nan),
        ("i4", -70_000, 5),
        ("i4", 0, 255),
        ("u4", 7, 2**32 - 1),
        ("i2", -900, 900),
        ("i4", 0, 65535),
    ],
)
def test_a_tiff_with_any_values_gives_pixels(dtype, dark, light):
    data = tiff_of((np.where(PAGE[..., 0] > 99, light, dark).astype(dtype), 0))
    assert np.array_equal(decode_pixels(data, "scan.tif"), (PAGE > 99) * 255)


@pytest.mark.parametrize("samples", [PAGE.astype("f4") * 9, PAGE[..., 0].astype("f8"), PAGE.astype("u4")])
def test_a_tiff_that_is_not_read_is_named(samples):
    with pytest.raises(InputError, match=r"scan\.tif: .*TIFF"):
        decode_pixels(tiff_of((samples, 0)), "scan.tif")


@pytest.mark.parametrize("settings", [{}, {"byteorder": ">"}, {"bigtiff": True}])
def test_the_pages_of_a_tiff(settings):
    data = tiff_of((PAGE[::2, ::2], 1), (PAGE, 0), (PAGE.astype("f4"), 2), (PAGE[::4], 1), (~PAGE, 2), **settings)
    assert count_pages(data) == 3
    assert np.array_equal(decode_pixels(data, "scan.tif"), PAGE)
    assert np.array_equal(decode_pixels(data, "scan.tif", 2), ~PAGE)
    for page in 1, 3:
        with pytest.raises(InputError, match=r"scan\.tif"):
            decode_pixels(data, "scan.tif", page)


@pytest.mark.filterwarnings("ignore")
def test_damaged_tiffs_give_pixels_or_an_error():
    dice, whole = np.random.default_rng(0), tiff_of((PAGE[:4, :4], 0), (PAGE[:4, :4], 0))
    assert [count_pages(data) for data in (b"", encode_png(PAGE), whole[:6], whole[: len(whole) // 2])] == [1, 1, 1, 2]
    for _ in range(300):
        data = np.frombuffer(whole, np.uint8).copy()
        data[dice.integers(4, len(data), 3)] = dice.integers(0, 20, 3)
        for page in range(count_pages(data.tobytes())):
            with suppress(InputError):
                assert decode_pixels(data.tobytes(), "scan.tif", page).shape[2] == 3


def test_reading_only_the_first_page_is_said(tmp_path, caplog):
    (path := tmp_path / "scan.tif").write_bytes(tiff_of(*[(PAGE[..., 0].astype("f4") * 9, 0)] * 2))
    find_pictures(path)
    assert "scan.tif has 2 pages" in caplog.text
    assert "scan.tif has 2 pages" in imgfilter("filter", path, "-o", tmp_path / "out.png").stderr
    assert np.array_equal(load_pixels(tmp_path / "out.png"), (PAGE > 99) * 255)


def test_an_interlaced_png_is_read_without_a_word(tmp_path):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    # Of 2 x 2 grey pixels, the first pass has the first, the sixth its neighbour, and the seventh the second row.
    passes = zlib.compress(bytes([0, 10, 0, 20, 0, 30, 40]))
    parts = (b"IHDR", struct.pack(">2I5B", 2, 2, 8, 0, 0, 0, 1)), (b"IDAT", passes), (b"IEND", b"")
    (path := tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in parts))
    program = f"from imgfilter.images import load_pixels; print(load_pixels({str(path)!r})[..., 0].tolist())"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("[[10, 20], [30, 40]]\n", "")
