"""The formats that hold each picture as a file with a row beside it: an image folder, WebDataset shards, and CSV."""

import csv
import io
import json
import re
import tarfile
from collections.abc import Iterable
from pathlib import Path

from imgfilter.exports.samples import COLUMNS, Sampler
from imgfilter.record import Picture

_FORMULA = re.compile(r"^(?=[\t\r]|[\s\ufeff\u200b]*[=+\-@＝＋－＠])|(?<=[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠])")


def write_imagefolder(folder: Path, pictures: Iterable[Picture], sampler: Sampler) -> None:
    """Files are numbered, since `datasets` would take a word such as "test" in a name for a split."""
    (train := folder / "train").mkdir(exist_ok=True)
    with (train / "metadata.jsonl").open("w", encoding="utf-8") as metadata:
        for sample in sampler.samples(pictures):
            (train / sample.name).write_bytes(sample.image.body if sample.image else b"")
            metadata.write(json.dumps({"file_name": sample.name, **sample.filled_row()}) + "\n")


def write_webdataset(path: Path, pictures: Iterable[Picture], sampler: Sampler) -> None:
    with path.open("wb") as file, tarfile.open(fileobj=file, mode="w") as archive:
        for sample in sampler.samples(pictures):
            row, image = sample.filled_row(), sample.image.body if sample.image else b""
            members = {
                sample.name: image,
                f"{sample.id:08}.json": json.dumps(row).encode(),
                f"{sample.id:08}.txt": row["text"].encode(),
            }
            for name, data in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))


def write_csv(path: Path, pictures: Iterable[Picture], sampler: Sampler) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel misreads Chinese
        writer = csv.writer(file)
        first, *others = COLUMNS
        writer.writerow([first, "file", *others])
        for sample in sampler.samples(pictures, needs_file=False):
            stored, (number, *cells) = sampler.settings.file_of(sample.picture), sample.row().values()
            writer.writerow(map(_inert, [number, stored and stored.path, *cells]))


def _inert(cell: object) -> object:
    """Keep a cell from being a formula, also in a spreadsheet that splits at semicolons or tabs.

    >>> _inert("=1+1"), _inert("a;@b"), _inert("a-b")
    ("'=1+1", "a;'@b", 'a-b')
    """
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell
