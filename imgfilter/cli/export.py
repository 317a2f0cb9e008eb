from pathlib import Path
from typing import Any

import click

from imgfilter.cli.settings import PATH
from imgfilter.cli.terminal import counted, say, show


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--format", "form", type=click.Choice(["imagefolder", "webdataset", "coco", "csv"]), required=True)
@click.option("--output", "-o", type=PATH, help="Where to write; by default into DIR/exports.")
@click.option("--duplicates", is_flag=True, help="Keep duplicate pages and pictures.")
def export(folder: Path, form: Any, output: Path | None, duplicates: bool) -> None:
    """Write the pictures of an output folder as a data set.

    DIR is a folder that `imgfilter extract` wrote. The data set's path is printed.
    """
    from imgfilter.store.exports import export_folder

    done = export_folder(folder, form, output, duplicates=duplicates)
    say(f"Exported {counted(done.counts['pictures'], 'picture')} as {form}.")
    if crops := done.counts["crops"]:
        say(f'{crops:,} of them stand alone, with the kind "crop", as their pages are not to be had; see --keep-page.')
    show(str(done.path))
