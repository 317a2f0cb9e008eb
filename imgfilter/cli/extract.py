import signal
import sys
from contextlib import closing
from pathlib import Path

import click

from imgfilter.cli.settings import PATH, Command, with_options
from imgfilter.cli.terminal import say
from imgfilter.options import Options


@click.command(cls=Command)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--output", "-o", metavar="DIR", type=PATH, default="imgfilter-out", help="The output folder.")
@click.option("--jobs", "-j", metavar="N", type=int, help="Cores to use; all by default.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@with_options()
def extract(inputs: list[str], output: Path, jobs: int | None, scheduler: str | None, options: Options) -> None:
    """Save the pictures and text of pages and screenshots.

    An INPUT is a page, a screenshot, a folder, a URL, a list, a WARC file, or - for stdin. Each gets its pictures as
    files, and a line in DIR/records.jsonl. Run the same command again to resume.
    """
    from imgfilter.batch import Batch
    from imgfilter.batch.memory import keep_freed_memory
    from imgfilter.cli.progress import Progress, summarize

    keep_freed_memory()
    batch = Batch(inputs, output, options, jobs=jobs, scheduler=scheduler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with closing(Progress(batch)) as progress:
            batch.run(progress)
    except KeyboardInterrupt:
        summarize(batch)
        say("Interrupted. The same command goes on from here.")
        raise click.Abort from None
    summarize(batch)
    sys.exit(1 if batch.tally["error"] else 0)
