import signal
import sys
from contextlib import closing
from typing import Annotated

import typer

from imgfilter.cli.settings import Scheduler, with_options
from imgfilter.cli.terminal import say
from imgfilter.options import Options


@with_options()
def extract(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...")],
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="DIR", help="The output folder, or an address such as s3://bucket/out."),
    ] = "imgfilter-out",
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", metavar="N", help="Cores to use; all by default.")] = None,
    scheduler: Scheduler = None,
    shared_disk: Annotated[
        bool,
        typer.Option("--shared-disk", help="Let the workers read the inputs and write DIR for themselves, in parts."),
    ] = False,
    *,
    options: Options,
) -> None:
    """Save the pictures and text of pages and screenshots.

    An INPUT is a page, a screenshot, a folder, a URL, a list, a sitemap, a WARC file, or - for stdin. Each gets its
    pictures as files, and a line in DIR/records.jsonl. Run the same command again to resume.
    """
    from imgfilter.batch import Batch
    from imgfilter.cli.progress import BatchProgress
    from imgfilter.cli.summary import summarize

    batch = Batch(inputs, output, options, jobs=jobs, scheduler=scheduler, shared_disk=shared_disk)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with closing(BatchProgress(batch)) as progress:
            batch.run(progress)
    except KeyboardInterrupt:
        summarize(batch)
        say("Interrupted. The same command goes on from here.")
        raise
    summarize(batch)
    sys.exit(1 if batch.tally["error"] else 0)
