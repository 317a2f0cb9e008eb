"""Which of a picture's or a page's copies is the best. Equal ranks go by the source's name."""

import math

from imgfilter.duplicates.pictures import quality
from imgfilter.record import Picture, Record

_AREA_BITS, _QUALITY_BITS = 30, 16


def picture_rank(picture: Picture, *, by_original: bool = False) -> int:
    """Higher for one that has a file, then is larger and sharper, then has a caption, then has any text."""
    size = picture.size or (1, 1)
    if by_original and (own := picture.best_file) and own is not picture.crop and own.size:
        grade = quality(size := own.size, None, None)
    else:
        grade = quality(size, picture.natural_size, picture.sharpness)
    rank = (bool(picture.crop) << _QUALITY_BITS) + (1 << _QUALITY_BITS - 1) + grade
    return (rank << 2 | bool(picture.caption) << 1 | bool(picture.text)) << _AREA_BITS | _area(*size)


def grade_of(rank: int) -> int:
    """The part of a picture's rank that its image alone decides."""
    return rank >> _AREA_BITS + 2


def crop_rank(picture: Picture) -> int:
    """The rank of its crop, which is the same on whichever page that occurs."""
    size = picture.size or (1, 1)
    return quality(size, None, picture.sharpness) << _AREA_BITS | _area(*size)


def page_rank(record: Record) -> int:
    """Higher for one that is whole, then has clearly more text."""
    length = round(2 * math.log2(1 + len(record.article.text))) if record.article else 0
    return (not record.truncated) << 8 | length


def _area(width: int, height: int) -> int:
    return min(width * height, (1 << _AREA_BITS) - 1)
