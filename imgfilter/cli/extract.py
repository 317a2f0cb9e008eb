import signal
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from imgfilter.cli.settings import with_options
from imgfilter.cli.terminal import say
from imgfilter.options import Options

_INTERRUPTED = 130


@with_options()
def extract(
    inputs: Annotated[
        list[str], typer.Argument(help="Pages, screenshots, folders, URLs, lists, WARC files, or - for stdin.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The output folder.")] = Path(
        "imgfilter-out"
    ),
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Cores to use; all by default.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    *,
    options: Options,
) -> None:
    """Save each input's pictures as files, and its record in records.jsonl. Run it again to resume."""
    from imgfilter.batch import Batch
    from imgfilter.cli.progress import Progress, summarize

    batch = Batch(inputs, output, options, jobs=jobs, scheduler=scheduler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with closing(Progress(batch)) as progress:
            batch.run(progress)
    except KeyboardInterrupt:
        summarize(batch)
        say("Interrupted. The same command goes on from here.")
        raise typer.Exit(_INTERRUPTED) from None
    summarize(batch)
    raise typer.Exit(1 if batch.tally["error"] else 0)
