"""Command-line options: those made from the fields of `Options`, and how the help groups them."""

from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from imgfilter.options import Options

Function = Callable[..., None]

PATH = click.Path(path_type=Path, readable=False)  # what reads it says what is wrong


class Flag(click.Option):
    """An option that the help lists under `heading`."""

    def __init__(self, *names: Any, heading: str, **traits: Any) -> None:
        super().__init__(*names, **traits)
        self.heading = heading


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        flags.sort(key=lambda flag: isinstance(flag, Flag))
        for heading, group in groupby(flags, lambda flag: getattr(flag, "heading", "Options")):
            with formatter.section(heading):
                formatter.write_dl([row for flag in group if (row := flag.get_help_record(ctx))], col_max=26)


def with_options(*chosen: str) -> Callable[[Function], Function]:
    """Give a command's `options` parameter as flags: those of the chosen names and groups, or else all."""
    settings = [each for each in fields(Options) if not chosen or {each.name, each.metadata["group"]} & set(chosen)]

    def decorate(command: Function) -> Function:
        @wraps(command)
        def run(**arguments: Any) -> None:
            options = Options(**{setting.name: arguments.pop(setting.name) for setting in settings})
            command(options=options, **arguments)

        flagged: Function = run
        for setting in reversed(settings):
            flagged = _flag(setting)(flagged)
        return flagged

    return decorate


def _flag(setting: Field[Any]) -> Callable[[Function], Function]:
    name, traits = setting.name.replace("_", "-"), setting.metadata
    kind: dict[str, Any] = {"multiple": get_origin(setting.type) is tuple}
    if setting.type is bool:
        kind = {"is_flag": True}
    elif get_origin(setting.type) is Literal:
        kind = {"type": click.Choice(get_args(setting.type))}
    return click.option(
        f"--{name}/--no-{name}" if setting.default is True else f"--{name}",
        cls=Flag,
        heading=traits["group"],
        default=setting.default,
        help=traits["help"],
        metavar=traits.get("metavar", "N" if setting.type in (int, float) else None),
        **kind,
    )
