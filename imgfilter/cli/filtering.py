import re
from fractions import Fraction
from pathlib import Path

import click

from imgfilter.cli.settings import PATH
from imgfilter.cli.terminal import say
from imgfilter.errors import ArgumentError


@click.command("filter")
@click.argument("image", type=PATH)
@click.option("--output", "-o", type=PATH, required=True, help="The image to write; its suffix sets the format.")
@click.option("--size", metavar="N|HxW", default="9", help="An odd length, or a 2-D window such as 7x7.")
@click.option("--axis", type=click.Choice([0, 1]), help="For a length: 1 along rows (the default), 0 along columns.")
@click.option("--iterations", metavar="N", default=1, help="How often to filter.")
@click.option("--weights", metavar="LIST", help="The weights of a run's samples, such as 1/4,1/2,1/4 for size 5.")
@click.option("--grey", is_flag=True, help="Filter the brightness, not each channel.")
@click.option("--threshold", metavar="LEVEL|otsu", help="Filter the brightness, and make it black and white.")
def filter_image(
    image: Path,
    output: Path,
    size: str,
    axis: int | None,
    iterations: int,
    weights: str | None,
    grey: bool,
    threshold: str | None,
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
