"""The image that a record's boxes lie on."""

from pathlib import Path

from imgfilter.images import load_pixels
from imgfilter.record import File, PixelsFile, Record
from imgfilter.sources.stamps import is_unchanged


def input_screenshot(record: Record) -> Path | None:
    """The screenshot file that the record was made from, if it has not changed since."""
    if not (record.input and record.size) or record.url or "@" not in record.input.stamp:
        return None
    return Path(record.input.key) if is_unchanged(record.input.key, record.input.stamp) else None


def page_image(record: Record) -> File | None:
    """A kept page's screenshot, or the one that was the input. Raises InputError.

    An input is decoded here, since its boxes are in its upright pixels, which another reader may not make of the file.
    """
    if record.screenshot_file:
        return record.screenshot_file
    return PixelsFile(load_pixels(path)) if (path := input_screenshot(record)) else None
