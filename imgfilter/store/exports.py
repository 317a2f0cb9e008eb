"""An output folder as a data set, in the formats that training code loads."""

import csv
import io
import json
import os
import re
import shutil
import tarfile
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from imgfilter.errors import ArgumentError, InputError
from imgfilter.images import encode_png, load_pixels
from imgfilter.model import Role
from imgfilter.store.files import input_screenshot, path_in
from imgfilter.store.records import Line, read_records

Format: TypeAlias = Literal["imagefolder", "webdataset", "coco", "csv"]

SHARD_PICTURES = 5000

_ROLES = get_args(Role)  # their order gives COCO's category numbers
_COLUMNS = (
    *("id", "file", "source", "page_url", "title", "category", "license", "captured_at"),
    *("url", "alt", "caption", "link", "role", "score", "x0", "y0", "x1", "y1", "width", "height"),
    *("sha256", "duplicate_of"),
)
_FORMULA = re.compile(r"^(?=[\t\r]|[\s\ufeff\u200b]*[=+\-@＝＋－＠])|(?<=[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠])")


@dataclass
class Export:
    """`counts` has the "pictures" that were written and, for COCO, the "crops" among them that lack their page."""

    folder: Path
    duplicates: bool
    path: Path = Path()
    counts: Counter[str] = field(default_factory=Counter)

    def lines(self) -> Iterator[Line]:
        """The latest line of each page that was kept."""
        latest = {line["source"]: end for end, line in read_records(self.folder)}
        statuses = ("ok", "duplicate") if self.duplicates else ("ok",)
        for end, line in read_records(self.folder):
            if latest.get(line["source"]) == end and line["status"] in statuses:
                yield line

    def pictures_of(self, line: Line) -> list[Line]:
        return [each for each in line["pictures"] if each["file"] and (self.duplicates or not each["duplicate_of"])]

    def rows(self) -> Iterator[dict[str, Any]]:
        """A flat row for each picture. No value is null, since loaders guess a column's type from its first rows."""
        for line in self.lines():
            page = line | {"page_url": line["url"], "title": (line["article"] or {}).get("title")}
            for picture in self.pictures_of(line):
                x0, y0, x1, y1 = picture["box"]
                facts = page | picture | {"x0": x0, "y0": y0, "x1": x1, "y1": y1, "width": x1 - x0, "height": y1 - y0}
                self.counts["pictures"] += 1
                facts["id"] = self.counts["pictures"]
                yield {column: "" if facts[column] is None else facts[column] for column in _COLUMNS}


def export_folder(
    folder: str | os.PathLike[str], form: Format, output: Path | None = None, *, duplicates: bool = False
) -> Export:
    """Write the folder's pictures to `output`, which must not exist, or else to a new path under its `exports`.

    The export appears whole or not at all.
    """
    if form not in _WRITERS:
        raise ArgumentError(f"the format must be one of {', '.join(_WRITERS)}, not {form!r}")
    read_records(folder)
    export = Export(Path(folder), duplicates)
    try:
        export.path = _target(export.folder, form, output)
        export.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".imgfilter-", dir=export.path.parent) as drafts:
            draft = Path(drafts, "export")
            _WRITERS[form](export, draft)
            if export.path.is_dir():
                for part in draft.iterdir():
                    part.rename(export.path / part.name)
            else:
                draft.rename(export.path)
    except FileNotFoundError as error:
        raise InputError(error.filename, "no such file", "run the extract command again to restore it") from error
    except OSError as error:
        raise InputError(str(export.path), "cannot be written", error.strerror or "") from error
    return export


def _target(folder: Path, form: Format, output: Path | None) -> Path:
    stem, suffix = ("pictures", ".csv") if form == "csv" else (form, "")
    if output is None:
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(path for name in names if not os.path.lexists(path := folder / "exports" / (name + suffix)))
    if form == "csv" and output.is_dir():
        output /= stem + suffix
    if os.path.lexists(output) and not (suffix == "" and output.is_dir() and not any(output.iterdir())):
        raise ArgumentError(f"{output} exists already; remove it, or choose another path")
    return output


def _imagefolder(export: Export, target: Path) -> None:
    """Files are numbered, since `datasets` would take a word such as "test" in a name for a split."""
    (train := target / "train").mkdir(parents=True)
    with (train / "metadata.jsonl").open("w", encoding="utf-8") as metadata:
        for row in export.rows():
            name = f"{row['id']:08}.png"
            shutil.copyfile(path_in(export.folder, row.pop("file")), train / name)
            metadata.write(json.dumps({"file_name": name, **row}) + "\n")


def _webdataset(export: Export, target: Path) -> None:
    target.mkdir()
    rows = export.rows()
    for shard, first in enumerate(rows):
        with tarfile.open(target / f"pictures-{shard:06}.tar", "w") as archive:
            for row in chain([first], islice(rows, SHARD_PICTURES - 1)):
                picture = path_in(export.folder, row.pop("file")).read_bytes()
                text = (row["caption"] or row["alt"]).encode()
                for suffix, data in ("png", picture), ("json", json.dumps(row).encode()), ("txt", text):
                    member = tarfile.TarInfo(f"{row['id']:08}.{suffix}")
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))


def _coco(export: Export, target: Path) -> None:
    (target / "images").mkdir(parents=True)
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for line in export.lines():
        for kind, write, (width, height), boxes in _coco_images(export, line):
            name = f"{len(images) + 1:08}.png"
            write(target / "images" / name)
            image = {"id": len(images) + 1, "file_name": name, "width": width, "height": height}
            images.append(image | {"source": line["source"], "kind": kind})
            for (x0, y0, x1, y1), picture in boxes:
                known = {"id": len(annotations) + 1, "image_id": len(images), "iscrowd": 0, "score": picture["score"]}
                shape = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}
                outline = {"segmentation": [[x0, y0, x1, y0, x1, y1, x0, y1]]}
                kinds = {"category_id": 1 + _ROLES.index(picture["role"] or "content")}
                annotations.append(known | shape | outline | kinds)
            export.counts["crops"] += kind == "crop"
    export.counts["pictures"] = len(annotations)
    categories = [{"id": number, "name": role, "supercategory": "picture"} for number, role in enumerate(_ROLES, 1)]
    about = {"info": {"description": "Pictures found by imgfilter"}, "licenses": [], "categories": categories}
    with (target / "annotations.json").open("w", encoding="utf-8") as file:
        json.dump(about | {"images": images, "annotations": annotations}, file)


def _coco_images(export: Export, line: Line) -> Iterator[tuple[str, Callable[[Path], object], list[int], list[Any]]]:
    """The page with its boxes or, where its image is not to be had, each crop as one box.

    A page keeps the boxes of its duplicate pictures, as a detector would learn that they are background.
    """
    kept = export.pictures_of(line)
    if line["pictures"] and not kept:
        return
    if write := _page_writer(export.folder, line):
        yield "page", write, line["size"], [(picture["box"], picture) for picture in line["pictures"]]
        return
    for picture in kept:
        x0, y0, x1, y1 = picture["box"]
        size = [x1 - x0, y1 - y0]
        yield "crop", _copier(path_in(export.folder, picture["file"])), size, [([0, 0, *size], picture)]


def _page_writer(folder: Path, line: Line) -> Callable[[Path], object] | None:
    if line["screenshot"]:
        return _copier(path_in(folder, line["screenshot"]["file"]))
    # With no search for pictures, the page would pass for one that has none.
    if line["options"]["text_only"] or not (screenshot := input_screenshot(line)):
        return None
    # Boxes are in the upright pixels, which a loader may not make of the file itself.
    return lambda path: path.write_bytes(encode_png(load_pixels(screenshot)))


def _copier(source: Path) -> Callable[[Path], object]:
    return lambda path: shutil.copyfile(source, path)


def _csv(export: Export, target: Path) -> None:
    with target.open("w", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel misreads Chinese
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        writer.writerows([_inert(cell) for cell in row.values()] for row in export.rows())


def _inert(cell: object) -> object:
    """Keep a cell from being a formula, also in a spreadsheet that splits at semicolons or tabs.

    >>> _inert("=1+1"), _inert("a;@b"), _inert("a-b")
    ("'=1+1", "a;'@b", 'a-b')
    """
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


_WRITERS = {"imagefolder": _imagefolder, "webdataset": _webdataset, "coco": _coco, "csv": _csv}
