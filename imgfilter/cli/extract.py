from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from imgfilter.cli.settings import with_options
from imgfilter.cli.terminal import counted, say
from imgfilter.options import Options


@with_options()
def extract(
    inputs: Annotated[list[str], typer.Argument(help="Pages, screenshots, folders, URLs, lists, or - for stdin.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The output folder.")] = Path(
        "imgfilter-out"
    ),
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Cores to use; all by default.")] = None,
    *,
    options: Options,
) -> None:
    """Save each input's pictures as files, and its record in records.jsonl."""
    from imgfilter.batch import run_batch

    statuses, pictures = Counter[str](), 0
    for line in run_batch(inputs, output, options, jobs):
        statuses[line["status"]] += 1
        pictures += len(line["pictures"])
        if line["error"]:
            say(line["error"])
    say(f"{counted(pictures, 'picture')} from {counted(statuses.total(), 'input')} in {output}")
    raise typer.Exit(1 if statuses["error"] else 0)
