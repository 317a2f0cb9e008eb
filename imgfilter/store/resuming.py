"""Whether an earlier record still holds for its input."""

import hashlib
import json
from dataclasses import fields, replace
from pathlib import Path

from imgfilter.credentials import masked_url
from imgfilter.options import Options
from imgfilter.record import BytesFile, File, Record, StoredFile
from imgfilter.sources import Source
from imgfilter.sources.stamps import content_of, stamp_file
from imgfilter.store.folder import Folder


def settings_digest(options: Options) -> str:
    """A hash of the settings that shape a record. Of a secret it holds only that there is one."""
    model = options.model and content_of(stamp_file(Path(options.model).expanduser()))
    options = replace(options, model=model, base_url=options.base_url and masked_url(options.base_url))
    settings = {
        each.name: bool(value) if each.metadata.get("secret") else value
        for each in fields(options)
        if not each.metadata.get("neutral") and (value := getattr(options, each.name)) != each.default
    }
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def is_done(folder: Folder, record: Record, source: Source, stamp: str, settings: str) -> bool:
    if record.status != "error" and not stamp and source.is_gone:
        return True  # its record is all that is left of it
    files = (file for file in record.files() if isinstance(file, StoredFile))
    return is_up_to_date(record, source, stamp, settings) and all(map(folder.files.is_whole, files))


def from_history(folder: Folder, key: str, source: Source, stamp: str, settings: str) -> Record | None:
    """A replaced record that is up to date again, with its files in memory."""

    def recalled(_: str, file: File) -> File:
        if (data := folder.files.find(file.sha256, file.suffix)) is None:
            raise FileNotFoundError(file.path)
        return BytesFile(data, file.suffix, file.size)

    for record in map(folder.read, folder.history.made_from(key, settings)):
        if is_up_to_date(record, source, stamp, settings):
            try:
                return record.with_files(recalled)
            except FileNotFoundError:
                continue
    return None


def is_up_to_date(record: Record, source: Source, stamp: str, settings: str) -> bool:
    if not (was := record.input) or record.status == "error" or record.incomplete or _lacks_skipped_files(record):
        return False
    return (
        was.settings == settings and content_of(was.stamp) == content_of(stamp) and source.are_current(was.dependencies)
    )


def _lacks_skipped_files(record: Record) -> bool:
    """Whether it is no duplicate any more, but was one when --skip-duplicates left out its files."""
    if not record.options.skip_duplicates or record.status != "ok":
        return False
    is_rendered = record.size and record.url and record.article
    lacks_page = record.options.keep_page and is_rendered and not (record.screenshot_file or record.skipped)
    return bool(lacks_page) or any(picture.box and not picture.crop for picture in record.pictures)
