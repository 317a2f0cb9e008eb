"""Image files and arrays."""

from imgfilter.images.arrays import flatten
from imgfilter.images.files import (
    IMAGE_SUFFIXES,
    MAX_PIXELS,
    ImageLike,
    count_pages,
    decode_pixels,
    load_pixels,
    read_samples,
    write_samples,
)
from imgfilter.images.png import encode_png

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "ImageLike",
    "count_pages",
    "decode_pixels",
    "encode_png",
    "flatten",
    "load_pixels",
    "read_samples",
    "write_samples",
]
