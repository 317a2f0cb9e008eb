"""Lines that earlier releases wrote, brought up to the current version."""

from collections.abc import Callable

from imgfilter.record.lines import Line

_NEW_IN_PICTURES = "context", "context_source", "position", "sharpness", "file_digest", "leader"


def migrated(line: Line, picture_at: Callable[[str], Line | None]) -> Line:
    """`picture_at` gives the entry of the picture whose `file` is that path."""
    return _from_version_1(line, picture_at) if line["version"] == 1 else line


def _from_version_1(line: Line, picture_at: Callable[[str], Line | None]) -> Line:
    pictures = []
    for entry in line["pictures"]:
        # Under --skip-duplicates, a copy named only the path of its original.
        shown = entry if entry["file"] or not entry["duplicate_of"] else picture_at(entry["duplicate_of"]) or entry
        x0, y0, x1, y1 = shown["box"]
        image = {name: shown.get(name) for name in ("sha256", "bytes", "fingerprint")} | {"size": [x1 - x0, y1 - y0]}
        original = {"original": _sized(entry.get("original"), entry["natural_size"])}
        pictures.append(entry | dict.fromkeys(_NEW_IN_PICTURES) | {"is_sprite": False} | image | original)
    texts = (entry[name] for entry in pictures if entry["role"] == "content" for name in ("caption", "alt"))
    return line | {
        "version": 2,
        "article": line["article"] and line["article"] | {"captions": list(dict.fromkeys(filter(None, texts)))},
        "removed": {},
        "incomplete": False,
        "pictures": pictures,
        "failed_pictures": [entry | {"cause": None} for entry in line["failed_pictures"]],
        "screenshot": _sized(line["screenshot"], line["size"]),
        "mhtml": _sized(line["mhtml"], None),
        "stages": {name: _sized(entry, None) for name, entry in line["stages"].items()},
        # `Record.pack` wrote neither.
        "input": line.get("input"),
        "fingerprint": line.get("fingerprint"),
    }


def _sized(entry: Line | None, size: list[int] | None) -> Line | None:
    return entry | {"size": size} if entry else None
