"""The command line. It parses options and prints; heavy modules load inside the commands."""

import os
import sys
from typing import Annotated

import typer

from imgfilter.cli import doctor, export, extract, filtering, search, split, text, topics, view
from imgfilter.cli.terminal import say
from imgfilter.errors import ImgfilterError, InputError
from imgfilter.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich")
app.command("extract")(extract.extract)
app.command("text")(text.text)
app.command("filter")(filtering.filter_image)
app.command("split")(split.split)
app.command("train")(topics.train)
app.command("classify")(topics.classify)
app.command("search")(search.search)
app.command("view")(view.view)
app.command("export")(export.export)
app.command("doctor")(doctor.doctor)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"imgfilter {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    _version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Keep what matters on a web page: its pictures and its text."""


def main() -> None:
    """Exit with 0 when every input was processed, 1 when some failed, and 2 for a wrong call."""
    # Cores are used by running inputs side by side; BLAS's idle threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="imgfilter")
    except ImgfilterError as error:
        say(f"imgfilter: {error}")
        sys.exit(1 if isinstance(error, InputError) else 2)
