import json
from pathlib import Path
from typing import Annotated

import typer

from imgfilter.cli.terminal import counted, say, show

_REPORT_EVERY = 10_000


def report_indexing(count: int) -> None:
    if count % _REPORT_EVERY == 0:
        say(f"Indexing new records: {count:,}")


def search(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An output folder of `imgfilter extract`.")],
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="A Boolean query, as for `extract --query`.")],
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, help="Print only the best N.", metavar="N")
    ] = None,
    duplicates: Annotated[bool, typer.Option("--duplicates", help="Also find pages marked as duplicates.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each page.")] = False,
) -> None:
    """Find pages by their cleaned text, and print each one's source and a snippet, best first."""
    from imgfilter.search import Index

    with Index(folder, report_indexing) as index:
        hits = index.search(" ".join(query), limit=limit, duplicates=duplicates)
    for hit in hits:
        if as_json:
            show(json.dumps({"source": hit.source, "title": hit.title, "snippet": hit.snippet}, ensure_ascii=False))
        else:
            show(f"{' '.join(hit.source.splitlines())}\n    {' | '.join(filter(None, (hit.title, hit.snippet)))}")
    say(counted(len(hits), "page") + (" (the limit)" if len(hits) == limit else ""))
