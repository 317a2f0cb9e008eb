"""Short summaries of a picture and of a text, from which the output folder finds duplicates."""

from imgfilter.duplicates.pictures import picture_fingerprint
from imgfilter.duplicates.texts import text_fingerprint
from imgfilter.record import Packed, Record


def pack_with_fingerprints(record: Record, folder: str) -> Packed:
    packed = record.pack(folder)
    for entry, picture in zip(packed.line["pictures"], record.pictures, strict=True):
        entry["fingerprint"] = None if picture.pixels is None else picture_fingerprint(picture.pixels)
    is_kept = record.status == "ok"
    packed.line["fingerprint"] = text_fingerprint(record.article.text) if is_kept and record.article else None
    return packed
