import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from imgfilter.cli.settings import with_options
from imgfilter.cli.terminal import counted, say
from imgfilter.options import Options


@with_options("base_url", "viewport", "javascript", "wait_for", "timeout", "max_height", "max_scroll", "Network")
def split(
    page: str,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")] = Path(
        "imgfilter-split"
    ),
    screen: Annotated[str, typer.Option(metavar="WxH", help="The small screen, in CSS pixels.")] = "360x640",
    method: Annotated[
        Literal["default", "classic"], typer.Option(help="Join neighbours in order, or the most alike blocks.")
    ] = "default",
    *,
    options: Options,
) -> None:
    """Split a page into linked sub-pages for a phone.

    PAGE is an HTML or MHTML file, a URL, or - for stdin. An overview image and JSON go with the sub-pages.
    """
    from imgfilter.pipeline.splitting import split_into
    from imgfilter.subpages.site import CONTENTS

    source = sys.stdin.buffer.read() if page == "-" else page
    subpages = split_into(output, source, screen, method, options)
    say(f"{counted(len(subpages), 'sub-page')}; open {output / CONTENTS}")
