"""Pictures as rows of numbers, so that a million can be judged at once."""

import zlib
from typing import Any, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from imgfilter.duplicates.ranking import picture_rank
from imgfilter.model import Role
from imgfilter.record import File, Picture

Table: TypeAlias = NDArray[np.void]
Mask: TypeAlias = NDArray[np.bool_]

ROLES = get_args(Role)
TEXT_PARTS = "text", "caption", "context", "alt"
PARTS = *TEXT_PARTS, "original", "file", "better-copy"
"""What `has:` can ask for, in the order of the bits of the column `parts`."""

# A size that is not known is 0. The "original" columns hold the crop's values where no original was saved.
COLUMNS = [
    *(("role", "i1"), ("parts", "u1"), ("score", "f4"), ("sharpness", "f4"), ("digest", "i8")),
    *(("width", "i4"), ("height", "i4"), ("rank", "i8"), ("suffix", "u1")),
    *(("original_width", "i4"), ("original_height", "i4"), ("original_rank", "i8"), ("original_suffix", "u1")),
]


def row_of(picture: Picture, digest: int = 0) -> tuple[Any, ...]:
    """Its values for `COLUMNS`. A missing role, or sharpness, is -1."""
    parts = (
        picture.text,
        picture.caption,
        picture.context,
        picture.alt,
        picture.original,
        picture.crop,
        picture.duplicate_of,
    )
    size, own = picture.size or (0, 0), picture.best_file
    return (
        ROLES.index(picture.role) if picture.role else -1,
        sum(bool(part) << bit for bit, part in enumerate(parts)),
        picture.score,
        -1 if picture.sharpness is None else picture.sharpness,
        digest,
        *(*size, picture_rank(picture), _suffix_code(picture.crop)),
        *(*((own and own.size) or size), picture_rank(picture, by_original=True), _suffix_code(own)),
    )


def _suffix_code(file: File | None) -> int:
    """Equal for files of one format, and 0 for no file."""
    return 1 + zlib.crc32(file.suffix.encode()) % 255 if file else 0


def words_of(picture: Picture) -> str:
    """What bare words are looked for in. No phrase reaches from one part into the next."""
    return "\n\n".join(filter(None, (picture.alt, picture.caption, picture.context)))
