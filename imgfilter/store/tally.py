"""What a run's inputs came to."""

from collections import Counter

from imgfilter.record import Record


def tally_of(record: Record) -> Counter[str]:
    """The keys are the status, "cause:" and a cause, "removed:" and a condition of `where`, and those below."""
    counts = {
        "inputs": 1,
        record.status: 1,
        "pictures": len(record.pictures),
        "duplicate pictures": sum(bool(picture.duplicate_of) for picture in record.pictures),
        "pictures without a file": sum(not picture.crop for picture in record.pictures),
        "missing": record.missing,
        "failed pictures": len(record.failed_pictures),
        "incomplete": int(record.incomplete),
        "opted out": int(bool(record.skipped)),
        "truncated": int(record.truncated),
        f"cause:{record.cause}": int(bool(record.cause)),
        **{f"removed:{condition}": number for condition, number in record.removed.items()},
    }
    return +Counter(counts)
