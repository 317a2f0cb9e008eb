"""Image files to pixels and back. Orientation, colour space, alpha and bit depth are settled here."""

import io
import logging
import os
import struct
from pathlib import Path
from typing import Any, TypeAlias

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from imgfilter.causes import Cause
from imgfilter.errors import ArgumentError, InputError
from imgfilter.images import tiff
from imgfilter.images.arrays import displayable, to_pixels
from imgfilter.images.colour import cmyk_to_srgb, stated_profile, to_srgb
from imgfilter.images.png import decode_png
from imgfilter.model import Pixels

_WRITTEN_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jfif", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif"})
IMAGE_SUFFIXES = _WRITTEN_SUFFIXES | {".heic", ".heif", ".hif"}
MAX_PIXELS = 400_000_000

ImageLike: TypeAlias = str | os.PathLike[str] | Image.Image | NDArray[Any]

_FORMATS = ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF"]
_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx"}
_UNSIGNED = 1, (1,)  # a TIFF's SampleFormat

# Pillow's own guard is global, and would refuse a long screenshot. It is only ever raised, to our limit.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def load_pixels(image: ImageLike) -> Pixels:
    """sRGB pixels from a path, a PIL image, or a grey, RGB or RGBA array. An array's floats run from 0 to 1."""
    if isinstance(image, np.ndarray):
        return to_pixels(image)
    if isinstance(image, Image.Image):
        return to_pixels(displayable(_samples(image, stated_profile(image))))
    if not isinstance(image, str | os.PathLike):
        raise ArgumentError(f"an image is a path, a PIL image or an array, not {type(image).__name__}")
    return to_pixels(displayable(read_samples(Path(image))))


def count_pages(data: bytes) -> int:
    """1 for anything but a TIFF of several pages. Previews at a lower resolution and masks are no pages."""
    return len(tiff.page_offsets(data)) if tiff.is_tiff(data) else 1


def decode_pixels(data: bytes, name: str, page: int = 0) -> Pixels:
    """sRGB pixels from the bytes of an image file. `name` is for errors, and `page` counts from 0."""
    return to_pixels(displayable(_decode(data, name, page)))


def read_samples(path: Path) -> NDArray[Any]:
    """An image file's first page, the right way up and at its own depth: grey or RGB, with alpha if it needs any."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(str(path), Cause.UNREADABLE, error.strerror or "") from error
    samples = _decode(data, str(path), 0)
    if (pages := count_pages(data)) > 1:
        message = "%s has %d pages, and only the first is read here. `imgfilter extract` reads them all."
        logging.getLogger("imgfilter").warning(message, path, pages)
    return samples


def write_samples(samples: NDArray[Any], path: Path) -> None:
    """Save grey or RGB samples in the format of the path's suffix, at their own depth where the format has it."""
    suffix = path.suffix.lower()
    if suffix not in _WRITTEN_SUFFIXES:
        raise ArgumentError(f"{path} must end in one of {', '.join(sorted(_WRITTEN_SUFFIXES))}")
    samples, file = samples.squeeze(2) if samples.shape[2:] == (1,) else samples, io.BytesIO()
    try:
        if samples.dtype == np.uint16 and suffix == ".png":
            file.write(imagecodecs.png_encode(samples))
        else:
            kept = samples.dtype == np.uint8 or (samples.ndim == 2 and suffix.startswith(".tif"))
            image = Image.fromarray(samples if kept else to_pixels(displayable(samples)))
            image.save(file, Image.registered_extensions()[suffix], lossless=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.getbuffer())
    except (OSError, ValueError) as error:
        raise InputError(str(path), Cause.UNWRITABLE, str(error)) from error


def _decode(data: bytes, name: str, page: int) -> NDArray[Any]:
    offsets = tiff.page_offsets(data) if tiff.is_tiff(data) else [0]
    if not 0 <= page < len(offsets):
        raise InputError(name, Cause.NO_PAGE, f"it has {len(offsets)}")
    if page >= tiff.MAX_PAGES:
        raise InputError(name, Cause.TOO_LARGE, f"the limit is {tiff.MAX_PAGES:,} pages")
    limit = f"the limit is {MAX_PIXELS // 10**6} megapixels"
    try:
        with _open(tiff.starting_at(data, offsets[page]) if offsets[page] else data, name) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(name, Cause.TOO_LARGE, f"{image.width} x {image.height}; {limit}")
            profile = stated_profile(image, data)
            if image.format == "PNG" and ("exif" not in image.info or _orientation(image.info["exif"]) == 1):
                return to_srgb(decode_png(data), profile)
            return _samples(image, profile)
    except Image.DecompressionBombError as error:
        raise InputError(name, Cause.TOO_LARGE, limit) from error
    except UnidentifiedImageError as error:
        if tiff.is_tiff(data):
            detail = "a TIFF that holds colour in floats or 32 bits is not read"
            raise InputError(name, Cause.DAMAGED_IMAGE, detail) from error
        detail = f"expected one of {', '.join(_FORMATS)}, HEIC" if data else "the file is empty"
        raise InputError(name, Cause.NOT_AN_IMAGE, detail) from error
    except (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError, OverflowError, struct.error) as error:
        raise InputError(name, Cause.DAMAGED_IMAGE, str(error).strip()) from error


def _open(data: bytes, name: str) -> Image.Image:
    brands = data[8 : min(int.from_bytes(data[:4]), 256)] if data[4:8] == b"ftyp" else b""
    if not any(brands[at : at + 4] in _HEIC_BRANDS for at in range(0, len(brands), 4)):
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    try:
        from pi_heif import HeifImageFile
    except ImportError as error:
        raise InputError(
            name, Cause.UNSUPPORTED_FORMAT, "HEIC needs pi-heif, which has no wheels past Python 3.14"
        ) from error
    image: Image.Image = HeifImageFile(io.BytesIO(data))
    return image


def _orientation(exif: bytes) -> object:
    """Pillow's `getexif` would decode a PNG in full."""
    tags = Image.Exif()
    tags.load(exif)
    return tags.get(ExifTags.Base.Orientation, 1)


def _samples(image: Image.Image, profile: bytes | None) -> NDArray[Any]:
    is_unsigned = image.format == "TIFF" and image.getexif().get(ExifTags.Base.SampleFormat, 1) in _UNSIGNED
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "CMYK":
        return cmyk_to_srgb(image, profile)
    if image.mode == "I":
        samples = np.asarray(image).view(np.uint32) if is_unsigned else np.asarray(image)
        return samples.astype(np.uint16 if samples.min() >= 0 and 255 < samples.max() < 1 << 16 else np.float32)
    if image.mode.startswith("I;16"):
        return to_srgb(np.asarray(image).astype(np.uint16), profile)
    if image.has_transparency_data:
        return to_srgb(np.asarray(image.convert("RGBA")), profile)
    return to_srgb(np.asarray(image if image.mode in ("L", "RGB", "F") else image.convert("RGB")), profile)
