"""The only files that the viewer reads: those that a record names."""

import io
from contextlib import suppress
from pathlib import Path

from PIL import Image

from imgfilter.errors import ArgumentError
from imgfilter.images import ImageLike, load_pixels
from imgfilter.store.files import input_screenshot, path_in
from imgfilter.store.records import Line


def stored_file(folder: Path, entry: Line | None) -> Path | None:
    """The file of a record's entry, if it is there and inside the folder."""
    with suppress(ArgumentError):
        if entry and entry.get("file") and (path := path_in(folder.absolute(), entry["file"])).is_file():
            return path
    return None


def page_image(folder: Path, line: Line) -> Path | None:
    """A kept page's screenshot, or the screenshot that was the input, if it has not changed since."""
    return input_screenshot(line) or stored_file(folder, line.get("screenshot"))


def preview(image: ImageLike, most: tuple[int, int]) -> bytes:
    """A JPEG that fits into (width, height). Whatever the file holds, the browser gets only pixels."""
    small, file = Image.fromarray(load_pixels(image)), io.BytesIO()
    small.thumbnail(most, Image.Resampling.BILINEAR)
    small.save(file, "JPEG", quality=88)
    return file.getvalue()
