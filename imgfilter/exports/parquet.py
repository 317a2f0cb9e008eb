"""Parquet shards that the `datasets` library loads: a row for each picture, or a row for each page as in OBELICS."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from imgfilter.exports.samples import COLUMNS, Document, Sample, Sampler
from imgfilter.record import Picture

_GROUP_BYTES, _GROUP_ROWS = 16 << 20, 1000  # a reader holds one row group in memory, and so do we
_TYPES = {str: (pyarrow.string(), "string"), int: (pyarrow.int64(), "int64"), float: (pyarrow.float64(), "float64")}
_IMAGE = pyarrow.struct([("bytes", pyarrow.binary()), ("path", pyarrow.string())])


def write_pictures(path: Path, pictures: Iterable[Picture], sampler: Sampler) -> None:
    """img2dataset takes `url` and `caption` as they are, so here `caption` holds the sample's text."""

    def rows() -> Iterator[tuple[dict[str, Any], int]]:
        for sample in sampler.samples(pictures, needs_file=False):
            row = {
                name: "" if value is None and COLUMNS[name] is str else value for name, value in sample.row().items()
            }
            yield row | {"image": _image(sample), "caption": row["text"]}, _size(sample)

    fields = {"image": (_IMAGE, {"_type": "Image"})}
    fields |= {name: (_TYPES[kind][0], {"_type": "Value", "dtype": _TYPES[kind][1]}) for name, kind in COLUMNS.items()}
    _write(path, fields, rows())


def write_documents(path: Path, documents: Iterable[Document], sampler: Sampler) -> None:
    text = {"_type": "Value", "dtype": "string"}
    fields = {
        **dict.fromkeys(("images", "texts"), (pyarrow.list_(pyarrow.string()), [text])),
        **dict.fromkeys(("metadata", "general_metadata"), (pyarrow.string(), text)),
        "image_files": (pyarrow.list_(_IMAGE), [{"_type": "Image"}]),
    }
    _write(path, fields, filter(None, (_interleaved(document, sampler) for document in documents)))


def _interleaved(document: Document, sampler: Sampler) -> tuple[dict[str, Any], int] | None:
    """At each index of the parallel lists stands a text or a picture, and None in the others."""
    page, article = document.page, document.page.article
    text, done, parts = article.text if article else "", 0, list[str | Sample]()
    for sample in sampler.samples(document.placed(), needs_file=False):
        position = len(text) if sample.picture.position is None else sample.picture.position
        parts, done = [*parts, text[done:position], sample], position
    parts = [part.strip("\n") if isinstance(part, str) else part for part in (*parts, text[done:])]
    if not (parts := [part for part in parts if not isinstance(part, str) or part.strip()]):
        return None
    sampler.tally.counts["pages"] += 1
    samples = [None if isinstance(part, str) else part for part in parts]
    about = {name: getattr(page, name) for name in ("source", "url", "category", "license", "captured_at")}
    about |= {name: getattr(article, name, None) for name in ("title", "author", "date", "language", "page_type")}
    if page.warc:
        about |= {"warc_filename": page.warc["file"], "warc_record_id": page.warc["record_id"]}
    row = {
        "images": [sample and (sample.picture.url or sample.name) for sample in samples],
        "texts": [part if isinstance(part, str) else None for part in parts],
        "metadata": json.dumps([sample and _metadata(sample) for sample in samples], ensure_ascii=False),
        "general_metadata": json.dumps(about, ensure_ascii=False),
        "image_files": [sample and _image(sample) for sample in samples],
    }
    return row, len(text) + sum(map(_size, filter(None, samples)))


def _metadata(sample: Sample) -> dict[str, Any]:
    """Under OBELICS's names, where it has them."""
    row = sample.row()
    renamed = {
        "src": "url",
        "document_url": "page_url",
        "alt_text": "alt",
        "original_width": "natural_width",
        "original_height": "natural_height",
    }
    own = "text", "caption", "context", "role", "width", "height", "sha256"
    return {name: row[column] for name, column in renamed.items()} | {name: row[name] for name in own}


def _image(sample: Sample) -> dict[str, Any] | None:
    return {"bytes": sample.image.body, "path": sample.name} if sample.image else None


def _size(sample: Sample) -> int:
    return len(sample.image.body) if sample.image else 0


def _write(path: Path, fields: dict[str, Any], rows: Iterable[tuple[dict[str, Any], int]]) -> None:
    """`fields` has each column's Arrow type, and its feature for `datasets`. A row comes with its size in bytes."""
    features = json.dumps({"info": {"features": {name: feature for name, (_, feature) in fields.items()}}})
    schema = pyarrow.schema([(name, kind) for name, (kind, _) in fields.items()], metadata={"huggingface": features})
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        group, size = list[dict[str, Any]](), 0
        for row, row_size in rows:
            group.append(row)
            size += row_size
            if size >= _GROUP_BYTES or len(group) >= _GROUP_ROWS:
                writer.write_table(pyarrow.Table.from_pylist(group, schema))
                group, size = [], 0
        if group:
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
