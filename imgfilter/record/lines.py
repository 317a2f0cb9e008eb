"""A record as a line of records.jsonl, and back. Only this module and `migrations` know the format."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from imgfilter.causes import Cause
from imgfilter.options import Options
from imgfilter.record.article import Article, Match
from imgfilter.record.files import File, Storage, StoredFile
from imgfilter.record.picture import Picture
from imgfilter.record.record import InputState, Packed, Record
from imgfilter.version import RECORD_VERSION

Line: TypeAlias = dict[str, Any]

# The fields whose values are JSON's own.
_RECORD_FIELDS = (
    *("source", "status", "error", "duplicate_of", "category", "confidence", "url", "warc", "captured_at", "license"),
    *("skipped", "removed", "truncated", "missing", "incomplete", "imgfilter", "fingerprint"),
)
_PICTURE_FIELDS = (
    *("url", "alt", "caption", "context", "context_source", "position", "link", "role", "sharpness", "duplicate_of"),
    *("fingerprint", "file_digest", "leader", "is_sprite"),
)
_STATE_KEYS = {"key": "key", "given": "given", "settings": "settings", "stamp": "mark", "dependencies": "files"}


def to_line(record: Record) -> Line:
    return {
        "version": RECORD_VERSION,
        **{name: getattr(record, name) for name in _RECORD_FIELDS},
        "cause": _text(record.cause),
        "robots": list(record.robots),
        "size": _list(record.size),
        "failed_pictures": [
            {"box": _list(each.box), "url": each.url, "alt": each.alt, "cause": _text(each.cause)}
            for each in record.failed_pictures
        ],
        "pictures": [_picture_entry(each, record.options.skip_duplicates) for each in record.pictures],
        "article": record.article and record.article.to_json(),
        "match": record.match and record.match.to_json(),
        "screenshot": record.screenshot_file and record.screenshot_file.to_json(),
        "mhtml": record.mhtml_file and record.mhtml_file.to_json(),
        "stages": {name: file.to_json() for name, file in record.stage_files.items()},
        "options": record.options.to_json(),
        "input": record.input and {key: getattr(record.input, name) for name, key in _STATE_KEYS.items()},
    }


def from_line(line: Line, storage: Storage) -> Record:
    """`line` must be of the current version; see `migrations`."""
    return Record(
        **{name: line[name] for name in _RECORD_FIELDS},
        cause=_cause(line["cause"]),
        robots=line["robots"],
        size=_tuple(line["size"]),
        failed_pictures=[
            Picture(box=_tuple(each["box"]), score=0, url=each["url"], alt=each["alt"], cause=_cause(each["cause"]))
            for each in line["failed_pictures"]
        ],
        pictures=[_picture(entry, storage) for entry in line["pictures"]],
        article=line["article"] and Article.from_json(line["article"]),
        match=line["match"] and Match.from_json(line["match"]),
        screenshot_file=line["screenshot"] and stored_file(line["screenshot"], storage),
        mhtml_file=line["mhtml"] and stored_file(line["mhtml"], storage),
        stage_files={name: stored_file(entry, storage) for name, entry in line["stages"].items()},
        options=Options.from_json(line["options"]),
        input=line["input"] and InputState(**{name: line["input"][key] for name, key in _STATE_KEYS.items()}),
    )


def stored_file(entry: Mapping[str, Any], storage: Storage) -> StoredFile:
    return StoredFile(
        entry["file"], entry["sha256"], entry["bytes"], _tuple(entry["size"]), storage, entry.get("offset")
    )


def pack(record: Record, folder: str) -> Packed:
    storage = _InMemory()

    def place(stem: str, file: File) -> StoredFile:
        name, encoded = f"{folder}/{stem}{file.suffix}", file.encoded()
        storage[name] = encoded.body
        return StoredFile(name, encoded.sha256, len(encoded.body), file.size, storage)

    return Packed(to_line(record.with_files(place)), dict(storage))


class _InMemory(dict[str, bytes]):
    def read(self, file: StoredFile) -> bytes:
        return self[file.name]

    def note_damage(self, file: StoredFile) -> None:
        """No later run reads these files."""


def _picture_entry(picture: Picture, skip_duplicates: bool) -> Line:
    entry = {
        "box": _list(picture.box),
        "score": round(float(picture.score), 4),
        **(picture.crop.to_json() if picture.crop else {"file": None}),
        **{name: getattr(picture, name) for name in _PICTURE_FIELDS},
        "natural_size": _list(picture.natural_size),
    }
    if skip_duplicates and picture.file == picture.duplicate_of:
        entry["file"] = None  # it has no file of its own
    return entry | {"original": picture.original.to_json()} if picture.original else entry


def _picture(entry: Line, storage: Storage) -> Picture:
    path = entry["file"] or entry["duplicate_of"]
    return Picture(
        box=_tuple(entry["box"]),
        score=entry["score"],
        crop=stored_file(entry | {"file": path}, storage) if entry.get("sha256") else None,
        natural_size=_tuple(entry["natural_size"]),
        original=stored_file(entry["original"], storage) if entry.get("original") else None,
        **{name: entry[name] for name in _PICTURE_FIELDS},
    )


def _list(numbers: tuple[int, ...] | None) -> list[int] | None:
    return list(map(int, numbers)) if numbers else None


def _tuple(numbers: list[int] | None) -> Any:
    return tuple(numbers) if numbers else None


def _text(cause: Cause | None) -> str | None:
    return cause.value if cause else None


def _cause(text: str | None) -> Cause | None:
    return Cause(text) if text else None
