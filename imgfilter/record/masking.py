"""A record without the secrets of the page that it was made from."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

from imgfilter.credentials import Secrets
from imgfilter.options import Options
from imgfilter.record.article import Article, Link
from imgfilter.record.files import BytesFile, File
from imgfilter.record.record import Record


def masked(record: Record, secrets: Secrets) -> Record:
    """Every text of the record is masked, so that a field that is added later cannot be forgotten."""
    if not secrets:
        return record

    def mask(value: Any) -> Any:
        match value:
            case Options() | File():
                return value
            case Article():
                return Article.from_json(mask(value.to_json()))
            case Link():
                return Link(*map(mask, value))
            case list() | tuple():
                return type(value)(map(mask, value))
            case dict():
                return {mask(key): mask(item) for key, item in value.items()}
            case str() if type(value) is str:
                return secrets.mask(value)
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{each.name: mask(getattr(value, each.name)) for each in fields(value)})
        return value

    hidden: Record = mask(record)
    if record.mhtml_file and not record.mhtml_file.path:
        return replace(hidden, mhtml_file=BytesFile(secrets.mask_mhtml(record.mhtml_file.body), ".mhtml"))
    return hidden
