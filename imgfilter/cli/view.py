from pathlib import Path

import click

from imgfilter.cli.search import report_indexing
from imgfilter.cli.settings import PATH
from imgfilter.cli.terminal import say, show


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, default="imgfilter-out")
@click.option("--host", default="127.0.0.1", help="The address to listen on. Any but loopback gets a token.")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=8765, help="0 takes any that is free.")
@click.option("--token", envvar="IMGFILTER_TOKEN", show_envvar=True, help="The visitors' secret; random by default.")
def view(folder: Path, host: str, port: int, token: str | None) -> None:
    """Browse the pictures, texts and errors of an output folder.

    DIR is imgfilter-out by default.
    """
    from imgfilter.search import Index
    from imgfilter.viewer import Viewer

    with Index(folder, report_indexing) as index:
        viewer = Viewer(index, host, port, token)
        show(viewer.url)
        say("Open that address in a browser. Ctrl-C stops the viewer.")
        viewer.run()
