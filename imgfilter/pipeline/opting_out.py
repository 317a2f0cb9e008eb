"""Leave out the pictures of a site that asks for that."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from imgfilter.capture import Capture
from imgfilter.net.opt_outs import opt_outs
from imgfilter.record import Picture, Record

_HINT = "--ignore-opt-out keeps them"


def page_opt_out(record: Record, capture: Capture) -> str | None:
    """Why all the page's pictures are skipped, if they are."""
    is_heeded = record.robots and capture.fetched and not record.options.ignore_opt_out
    return f"the page opts its pictures out ({', '.join(record.robots)}); {_HINT}" if is_heeded else None


def without_opted_out(
    record: Record, capture: Capture, pictures: Sequence[tuple[Picture, Mapping[str, str]]]
) -> Record:
    """The record with these pictures, less those whose own files came with an opt-out in their headers."""
    is_heeded = (
        capture.fetched or record.options.fetch_missing or record.options.no_browser
    ) and not record.options.ignore_opt_out
    signals = [opt_outs(headers) if is_heeded and headers else [] for _, headers in pictures]
    kept = [picture for (picture, _), stated in zip(pictures, signals, strict=True) if not stated]
    names = ", ".join(sorted({name for stated in signals for name in stated}))
    skipped = f"{len(pictures) - len(kept)} of the pictures opt out ({names}); {_HINT}" if names else None
    return replace(record, pictures=kept, skipped=skipped)
