"""What the pipeline makes of one source, and what the output folder gives back."""

from imgfilter.record.article import Article, Link, Match
from imgfilter.record.files import BytesFile, File, PixelsFile, StoredFile
from imgfilter.record.picture import Picture
from imgfilter.record.record import InputState, Record, Status

__all__ = [
    "Article",
    "BytesFile",
    "File",
    "InputState",
    "Link",
    "Match",
    "Picture",
    "PixelsFile",
    "Record",
    "Status",
    "StoredFile",
]
