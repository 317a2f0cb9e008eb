"""The command line. It parses options and prints; heavy modules load inside the commands."""

import gc
import os
import sys

import click

from imgfilter.cli import doctor, export, extract, filtering, search, split, text, topics, view
from imgfilter.cli.terminal import say
from imgfilter.errors import ImgfilterError, InputError
from imgfilter.version import __version__

_INTERRUPTED = 130

_COMMANDS = (
    *(extract.extract, text.text, filtering.filter_image, split.split, topics.train, topics.classify),
    *(search.search, view.view, export.export, doctor.doctor),
)
_SETTINGS = {"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 120}


@click.group(commands=_COMMANDS, context_settings=_SETTINGS)
@click.version_option(__version__, message="imgfilter %(version)s")
def app() -> None:
    """Keep what matters on a web page: its pictures and its text."""


def main() -> None:
    """Exit with 0 when every input was processed, 1 when some failed, and 2 for a wrong call."""
    # Cores are used by running inputs side by side; BLAS's idle threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="imgfilter", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except ImgfilterError as error:
        say(f"imgfilter: {error}")
        sys.exit(1 if isinstance(error, InputError) else 2)
    finally:
        gc.freeze()  # or leaving would walk through all of numba
