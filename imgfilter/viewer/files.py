"""The only files that the viewer reads: those that a record names."""

import io
from pathlib import Path

from PIL import Image

from imgfilter.images import load_pixels
from imgfilter.model import Pixels
from imgfilter.search.tables import Line


def stored_file(folder: Path, entry: Line | None) -> Path | None:
    """The file of a record's entry, if it is there and inside the folder."""
    if not entry or "file" not in entry:
        return None
    path = (folder / entry["file"]).resolve()
    return path if path.is_relative_to(folder.resolve()) and path.is_file() else None


def page_image(folder: Path, line: Line) -> Path | None:
    """A kept page's screenshot, or the screenshot that was the input."""
    return stored_file(folder, line.get("screenshot"))


def preview(image: Path | Pixels, most: tuple[int, int]) -> bytes:
    """A JPEG that fits into (width, height). Whatever the file holds, the browser gets only pixels."""
    small, file = Image.fromarray(load_pixels(image)), io.BytesIO()
    small.thumbnail(most, Image.Resampling.BILINEAR)
    small.save(file, "JPEG", quality=88)
    return file.getvalue()
