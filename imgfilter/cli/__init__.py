"""The command line. It parses options and prints; heavy modules load inside the commands."""

import gc
import os
import sys
from typing import Annotated

import typer

from imgfilter.cli import doctor, export, extract, filtering, prune, search, split, text, topics, view
from imgfilter.cli.settings import Command, Function
from imgfilter.cli.terminal import say, show
from imgfilter.errors import ImgfilterError, InputError
from imgfilter.resources import tune_memory
from imgfilter.version import __version__

# Plain help, since loading rich for it would take longer than all the rest of `--help`.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
_COMMANDS: dict[str, Function] = {
    "extract": extract.extract,
    "export": export.export,
    "search": search.search,
    "view": view.view,
    "prune": prune.prune,
    "text": text.text,
    "split": split.split,
    "train": topics.train,
    "classify": topics.classify,
    "filter": filtering.filter_image,
    "doctor": doctor.doctor,
}
for _name, _command in _COMMANDS.items():
    app.command(_name, cls=Command)(_command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        show(f"imgfilter {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Keep what matters on a web page: its pictures and its text."""


def main() -> None:
    """Exit with 0 when every input was processed, 1 when some failed, 2 for a wrong call, and 130 after Ctrl-C."""
    # Cores are used by running inputs side by side; BLAS's idle threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    tune_memory()
    try:
        app(prog_name="imgfilter")
    except ImgfilterError as error:
        say(f"imgfilter: {error}")
        sys.exit(1 if isinstance(error, InputError) else 2)
    finally:
        gc.freeze()  # or leaving would walk through all of numba
