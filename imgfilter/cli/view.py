from contextlib import closing
from typing import Annotated

import typer

from imgfilter.cli import settings
from imgfilter.cli.terminal import say, show


def view(
    folder: settings.Folder = "imgfilter-out",
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback gets a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8765,
    token: Annotated[
        str | None, typer.Option(envvar="IMGFILTER_TOKEN", help="The visitors' secret; random by default.")
    ] = None,
    vision_model: settings.VisionModel = None,
) -> None:
    """Browse the pictures, texts and errors of an output folder, and try out a selection."""
    from imgfilter.cli.progress import StepProgress
    from imgfilter.results import Results
    from imgfilter.viewer import Viewer

    with closing(StepProgress()) as progress, Results(folder, progress) as results:
        viewer = Viewer(results, host, port, token, vision_model)
        progress.close()
        show(viewer.url)
        say("Open that address in a browser. Ctrl-C stops the viewer.")
        viewer.run()
