from pathlib import Path
from typing import Annotated, Literal

import typer

from imgfilter.cli.terminal import counted, say, show


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An output folder of extract.")],
    form: Annotated[Literal["imagefolder", "webdataset", "coco", "csv"], typer.Option("--format", help="The format.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to write; by default into DIR/exports.")
    ] = None,
    duplicates: Annotated[bool, typer.Option("--duplicates", help="Keep duplicate pages and pictures.")] = False,
) -> None:
    """Write the pictures of an output folder as a data set, and print its path."""
    from imgfilter.store.exports import export_folder

    done = export_folder(folder, form, output, duplicates=duplicates)
    say(f"Exported {counted(done.counts['pictures'], 'picture')} as {form}.")
    if crops := done.counts["crops"]:
        say(f'{crops:,} of them stand alone, with the kind "crop", as their pages are not to be had; see --keep-page.')
    show(str(done.path))
