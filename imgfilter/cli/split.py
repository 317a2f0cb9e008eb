import sys
from pathlib import Path
from typing import Any

import click

from imgfilter.cli.settings import PATH, Command, with_options
from imgfilter.cli.terminal import counted, say
from imgfilter.options import Options


@click.command(cls=Command)
@click.argument("page")
@click.option("--output", "-o", metavar="DIR", type=PATH, default="imgfilter-split", help="The folder to write.")
@click.option("--screen", metavar="WxH", default="360x640", help="The small screen, in CSS pixels.")
@click.option(
    "--method",
    type=click.Choice(["default", "classic"]),
    default="default",
    help="Join neighbours in order, or the most alike blocks.",
)
@with_options("base_url", "viewport", "javascript", "wait_for", "timeout", "max_height", "max_scroll", "Network")
def split(page: str, output: Path, screen: str, method: Any, options: Options) -> None:
    """Split a page into linked sub-pages for a phone.

    PAGE is an HTML or MHTML file, a URL, or - for stdin. An overview image and JSON go with the sub-pages.
    """
    from imgfilter.pipeline.splitting import split_into
    from imgfilter.subpages.site import CONTENTS

    source = sys.stdin.buffer.read() if page == "-" else page
    subpages = split_into(output, source, screen, method, options)
    say(f"{counted(len(subpages), 'sub-page')}; open {output / CONTENTS}")
