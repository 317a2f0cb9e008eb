"""What a batch says when it ends."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from imgfilter.cli.terminal import counted, say
from imgfilter.store import RECORDS

if TYPE_CHECKING:
    from imgfilter.batch import Batch


def summarize(batch: Batch) -> None:
    tally, folder = batch.tally, batch.folder

    def under(prefix: str) -> list[tuple[str, int]]:
        return [(name.removeprefix(prefix), number) for name, number in tally.most_common() if name.startswith(prefix)]

    say(f"{counted(tally['pictures'], 'picture')} from {counted(tally['inputs'], 'input')} in {folder}")
    history = f"{tally['replaced']:,} (the same command as before brings them back; `imgfilter prune` deletes them)"
    notes = {
        "status": ", ".join(
            f"{tally[each]:,} {each}" for each in ("ok", "filtered", "duplicate", "error") if tally[each]
        ),
        "errors": _listed(under("cause:")),
        "failures that keep their earlier records": tally["spared"],
        "already done": tally["earlier"],
        "restored from the history": tally["restored"],
        "replaced records, moved to the history": history if tally["replaced"] else 0,
        "pictures that --where removed": _listed(under("removed:")),
        "duplicate pictures": tally["duplicate pictures"],
        "pictures listed without a file": tally["pictures without a file"],
        "missing resources": tally["missing"],
        "pictures that did not load": tally["failed pictures"],
        "pages with a picture that failed for now, which the next run does again": tally["incomplete"],
        "pages that opted out": tally["opted out"],
        "pages cut short": tally["truncated"],
        "other files in the folders, skipped": _listed(batch.inputs.skipped.most_common()),
        "parts": tally["parts"],
        "records": None if tally["parts"] else folder / RECORDS,
    }
    for label, value in notes.items():
        if value:
            say(f"  {label}: {value:,}" if isinstance(value, int) else f"  {label}: {value}")


def _listed(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} ({number:,})" for name, number in counts)
