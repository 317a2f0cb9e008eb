from pathlib import Path
from typing import Annotated

import typer

from imgfilter.cli.search import report_indexing
from imgfilter.cli.terminal import say, show


def view(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An output folder of `imgfilter extract`.")] = Path(
        "imgfilter-out"
    ),
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback gets a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port, or 0 for any that is free.")] = 8765,
    token: Annotated[
        str | None, typer.Option(envvar="IMGFILTER_TOKEN", help="The secret that visitors need; random by default.")
    ] = None,
) -> None:
    """Browse the pictures, texts and errors of an output folder."""
    from imgfilter.search import Index
    from imgfilter.viewer import Viewer

    with Index(folder, report_indexing) as index:
        viewer = Viewer(index, host, port, token)
        show(viewer.url)
        say("Open that address in a browser. Ctrl-C stops the viewer.")
        viewer.run()
