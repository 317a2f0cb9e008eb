"""Image files to pixels and back. Orientation, alpha and bit depth are settled here."""

import io
import os
import struct
from pathlib import Path
from typing import Any, TypeAlias

import imagecodecs
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from imgfilter.errors import ArgumentError, InputError
from imgfilter.model import Pixels

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jfif", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif"})
MAX_PIXELS = 400_000_000

ImageLike: TypeAlias = str | os.PathLike[str] | Image.Image | NDArray[Any]

_FORMATS = ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF"]
_PNG_START = b"\x89PNG\r\n\x1a\n"
_PNG_FILTER_UP = 2
_STRIP_ROWS = 256

# Pillow's own guard is global, and would refuse a long screenshot. It is only ever raised, to our limit.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def load_pixels(image: ImageLike) -> Pixels:
    """RGB pixels from a path, a PIL image, or a grey, RGB or RGBA array. Floats run from 0 to 1."""
    if isinstance(image, Image.Image):
        return _from_array(_samples(ImageOps.exif_transpose(image)))
    if isinstance(image, np.ndarray):
        return _from_array(image)
    if not isinstance(image, str | os.PathLike):
        raise ArgumentError(f"an image is a path, a PIL image or an array, not {type(image).__name__}")
    return _from_array(read_samples(Path(image)))


def decode_pixels(data: bytes, name: str) -> Pixels:
    """RGB pixels from the bytes of an image file. `name` is for errors."""
    return _from_array(_decode(data, name))


def read_samples(path: Path) -> NDArray[Any]:
    """An image file upright and at its own depth: grey or RGB, with alpha if it has any."""
    try:
        return _decode(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(str(path), "cannot be read", error.strerror or "") from error


def write_samples(samples: NDArray[Any], path: Path) -> None:
    """Save grey or RGB samples in the format of the path's suffix, at their own depth where the format has it."""
    suffix = path.suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        raise ArgumentError(f"{path} must end in one of {', '.join(sorted(IMAGE_SUFFIXES))}")
    samples, file = samples.squeeze(2) if samples.shape[2:] == (1,) else samples, io.BytesIO()
    try:
        if samples.dtype == np.uint16 and suffix == ".png":
            file.write(imagecodecs.png_encode(samples))
        else:
            kept = samples.dtype == np.uint8 or (samples.ndim == 2 and suffix.startswith(".tif"))
            image = Image.fromarray(samples if kept else _from_array(samples))
            image.save(file, Image.registered_extensions()[suffix], lossless=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.getbuffer())
    except (OSError, ValueError) as error:
        raise InputError(str(path), "cannot be written", str(error)) from error


def flatten(samples: NDArray[Any]) -> NDArray[Any]:
    """Lay integer samples that have alpha on white, as a browser shows them."""
    if samples.ndim == 2 or samples.shape[2] in (1, 3):
        return samples
    white = np.iinfo(samples.dtype).max
    flat = np.empty((*samples.shape[:2], samples.shape[2] - 1), samples.dtype)
    for top in range(0, len(samples), _STRIP_ROWS):
        strip = samples[top : top + _STRIP_ROWS]
        for channel in range(flat.shape[2]):
            flat[top : top + _STRIP_ROWS, :, channel] = strip[..., channel]
        if strip[..., -1].min() < white:
            ink = (white - strip[..., :-1]).astype(np.uint32) * strip[..., -1:]
            flat[top : top + _STRIP_ROWS] = white - (ink + white // 2) // white
    return flat


def as_rows(pixels: Pixels) -> NDArray[np.uint8]:
    """The shape in which kernels take a picture. Always read-only, or numba would compile them for each kind."""
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1)
    rows.flags.writeable = False
    return rows


def encode_png(pixels: Pixels) -> bytes:
    """A lossless PNG. Row differences through ISA-L are several times faster than any PNG library's encoder."""
    height, width = pixels.shape[:2]
    lines = np.empty((height, 1 + 3 * width), np.uint8)
    lines[:, 0] = _PNG_FILTER_UP
    rows = pixels.reshape(height, -1)
    lines[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    header = struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    parts = [_PNG_START]
    for kind, body in (b"IHDR", header), (b"IDAT", isal_zlib.compress(lines.data, 1)), (b"IEND", b""):
        parts += [
            struct.pack(">I", len(body)),
            kind,
            body,
            struct.pack(">I", isal_zlib.crc32(body, isal_zlib.crc32(kind))),
        ]
    return b"".join(parts)


def _decode(data: bytes, name: str) -> NDArray[Any]:
    limit = f"the limit is {MAX_PIXELS // 10**6} megapixels"
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(name, "too large", f"{image.width} x {image.height}; {limit}")
            if image.format == "PNG" and "exif" not in image.info:
                # Faster than Pillow, with no second copy, and it keeps 16-bit colour.
                return imagecodecs.png_decode(data)
            ImageOps.exif_transpose(image, in_place=True)
            return _samples(image)
    except Image.DecompressionBombError as error:
        raise InputError(name, "too large", limit) from error
    except UnidentifiedImageError as error:
        detail = f"expected one of {', '.join(_FORMATS)}" if data else "the file is empty"
        raise InputError(name, "not an image", detail) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(name, "damaged or truncated image", str(error)) from error


def _samples(image: Image.Image) -> NDArray[Any]:
    if image.mode.startswith("I"):
        return np.asarray(image).clip(0, 65535).astype(np.uint16)
    if image.has_transparency_data:
        return np.asarray(image.convert("RGBA"))
    return np.asarray(image if image.mode in ("L", "RGB", "F") else image.convert("RGB"))


def _from_array(samples: NDArray[Any]) -> Pixels:
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] > 4 or samples.size == 0:
        raise ArgumentError(
            f"an image array has the shape (height, width) or (height, width, 3 or 4), not {samples.shape}"
        )
    if samples.dtype.str[1:] == "u2":
        samples = (samples >> 8).astype(np.uint8)
    elif samples.dtype != np.uint8:
        if samples.dtype.kind not in "biuf" or not 0 <= samples.min() <= samples.max() <= 255:
            raise ArgumentError(f"an image array of {samples.dtype} must run from 0 to 1, or from 0 to 255")
        samples = np.rint(samples * (255.0 if samples.max() <= 1 else 1.0)).astype(np.uint8)
    samples = flatten(samples)
    return np.ascontiguousarray(samples) if samples.shape[2] == 3 else samples.repeat(3, axis=2)
