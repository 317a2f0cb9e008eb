import sys
from contextlib import ExitStack, closing
from typing import Annotated, Literal

import typer

from imgfilter.cli import settings
from imgfilter.cli.terminal import counted, say, show


def export(
    folder: settings.Folder,
    form: Annotated[
        Literal["parquet", "interleaved", "markdown", "imagefolder", "webdataset", "coco", "csv"],
        typer.Option("--format", help="What to write."),
    ],
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="PATH", help="Where to write; by default into DIR/exports.")
    ] = None,
    resize: Annotated[
        int | None, typer.Option(metavar="N", help="Shrink each picture to at most N pixels a side.")
    ] = None,
    encode: Annotated[
        Literal["png", "jpg", "webp"] | None, typer.Option(help="Write each picture in this format.")
    ] = None,
    scheduler: settings.Scheduler = None,
    query: Annotated[
        str | None, typer.Option(help="Keep only pages that satisfy this Boolean query.", rich_help_panel="Choosing")
    ] = None,
    where: settings.Where = None,
    duplicates: settings.Duplicates = False,
    image: settings.Image = "crop",
    likeness: settings.Likeness = None,
    sort: settings.Sort = "input",
    vision_model: settings.VisionModel = None,
) -> None:
    """Write the pictures and text of an output folder as a data set, and print its path."""
    from imgfilter import exports
    from imgfilter.cli.progress import StepProgress
    from imgfilter.results import Results, Selection

    selection = Selection(
        query=query,
        where=where,
        duplicates=duplicates,
        image=image,
        likeness=likeness,
        sort=sort,
        vision_model=vision_model,
    )
    with closing(StepProgress()) as progress, Results(folder, progress) as results, ExitStack() as cluster:
        write_shards = None
        if scheduler:
            from imgfilter.batch.dask import shard_writer

            write_shards = cluster.enter_context(shard_writer(scheduler, progress))
        done = exports.export(results, form, output, selection, resize=resize, encode=encode, write_shards=write_shards)
    written = done.tally.counts
    for line in *done.tally.errors, *done.counts.lines():
        say(line)
    pages = f" on {counted(written['pages'], 'page')}" if form in ("interleaved", "markdown") else ""
    say(f"Exported {counted(written['pictures'], 'picture')}{pages} as {form}.")
    if written["damaged"]:
        say(f"Left out {counted(written['damaged'], 'damaged or missing file')}, which the next extract makes again.")
    if written["without a file"]:
        say(f"Left out {written['without a file']:,} that have no file; parquet, interleaved and csv give their URLs.")
    if written["crops"]:
        say(f'{written["crops"]:,} of them stand alone, with the kind "crop", as no page was kept; see --keep-page.')
    show(str(done.path))
    sys.exit(1 if written["damaged"] else 0)
