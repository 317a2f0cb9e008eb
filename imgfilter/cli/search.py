import json
from pathlib import Path

import click

from imgfilter.cli.settings import PATH
from imgfilter.cli.terminal import counted, say, show

_REPORT_EVERY = 10_000


def report_indexing(count: int) -> None:
    if count % _REPORT_EVERY == 0:
        say(f"Indexing new records: {count:,}")


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", "-n", metavar="N", type=click.IntRange(1), help="Print only the best N.")
@click.option("--duplicates", is_flag=True, help="Also find pages marked as duplicates.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each page.")
def search(folder: Path, query: list[str], limit: int | None, duplicates: bool, as_json: bool) -> None:
    """Find the pages of an output folder by their cleaned text.

    QUERY is as for `extract --query`. Each page's source and a snippet are printed, best first.
    """
    from imgfilter.search import Index

    with Index(folder, report_indexing) as index:
        hits = index.search(" ".join(query), limit=limit, duplicates=duplicates)
    for hit in hits:
        if as_json:
            show(json.dumps({"source": hit.source, "title": hit.title, "snippet": hit.snippet}, ensure_ascii=False))
        else:
            show(f"{' '.join(hit.source.splitlines())}\n    {' | '.join(filter(None, (hit.title, hit.snippet)))}")
    say(counted(len(hits), "page") + (" (the limit)" if len(hits) == limit else ""))
