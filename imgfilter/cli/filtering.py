import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from imgfilter.cli.terminal import say
from imgfilter.errors import ArgumentError


def filter_image(
    image: Annotated[Path, typer.Argument(readable=False)],
    output: Annotated[
        Path, typer.Option("--output", "-o", readable=False, help="The image to write; its suffix sets the format.")
    ],
    size: Annotated[str, typer.Option(metavar="N|HxW", help="An odd length, or a 2-D window such as 7x7.")] = "9",
    axis: Annotated[
        int | None,
        typer.Option(metavar="0|1", min=0, max=1, help="For a length: 1 along rows (the default), 0 along columns."),
    ] = None,
    iterations: Annotated[int, typer.Option(metavar="N", help="How often to filter.")] = 1,
    weights: Annotated[
        str | None, typer.Option(metavar="LIST", help="The weights of a run's samples, such as 1/4,1/2,1/4 for size 5.")
    ] = None,
    grey: Annotated[bool, typer.Option("--grey", help="Filter the brightness, not each channel.")] = False,
    threshold: Annotated[
        str | None, typer.Option(metavar="LEVEL|otsu", help="Filter the brightness, and make it black and white.")
    ] = None,
) -> None:
    """Run the order filter alone on an image.

    It erases thin strokes and keeps regions.
    """
    from imgfilter.images import flatten, read_samples, write_samples
    from imgfilter.pictures import order_filter
    from imgfilter.pictures.classic import binarize, to_grey

    window, shares = _window(size), None if weights is None else _weights(weights)
    samples = flatten(read_samples(image))
    if output.exists() and output.samefile(image):
        raise ArgumentError(f"{output} is the input; name another file for the result")
    if grey or threshold is not None:
        samples = to_grey(samples)
    samples = order_filter(samples, window, weights=shares, iterations=iterations, axis=axis)
    write_samples(samples if threshold is None else binarize(samples, threshold), output)
    say(f"Wrote {output}")


def _window(size: str) -> int | tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*(\d+)\s*(?:[xX×,]\s*(\d+)\s*)?", size)):
        raise ArgumentError(f"size must be an odd number such as 9, or two such as 7x7, not {size!r}")
    return (int(sides[1]), int(sides[2])) if sides[2] else int(sides[1])


def _weights(weights: str) -> list[float]:
    try:
        return [float(Fraction(weight)) for weight in re.findall(r"[^\s,;，]+", weights)]
    except (ValueError, ZeroDivisionError) as error:
        raise ArgumentError(f"weights must be numbers with commas between them, not {weights!r}") from error
