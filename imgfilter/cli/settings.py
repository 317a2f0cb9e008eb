"""The options that several commands share, and how the help groups them."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from itertools import groupby
from typing import Annotated, Any, Literal, TypeAlias, get_origin

import typer
from typer.core import TyperCommand

from imgfilter.options import Options

Function: TypeAlias = Callable[..., None]

_CHOICE = "Choosing"
_MEANINGS = {each.name: each.metadata["help"] for each in fields(Options)}

Folder = Annotated[str, typer.Argument(metavar="DIR", help="A folder, or an address, that `imgfilter extract` wrote.")]
Where = Annotated[str | None, typer.Option(metavar="CONDITION", help=_MEANINGS["where"], rich_help_panel=_CHOICE)]
Duplicates = Annotated[
    bool, typer.Option("--duplicates", help="Keep duplicate pages and pictures.", rich_help_panel=_CHOICE)
]
Image = Annotated[
    Literal["crop", "original"],
    typer.Option(help="Take a picture's own file, where it was saved, in place of its crop.", rich_help_panel=_CHOICE),
]
Likeness = Annotated[float | None, typer.Option(metavar="N", help=_MEANINGS["likeness"], rich_help_panel=_CHOICE)]
Sort = Annotated[Literal["input", "likeness"], typer.Option(help="The order of the pictures.", rich_help_panel=_CHOICE)]
VisionModel = Annotated[
    str | None, typer.Option(metavar="NAME", help=_MEANINGS["vision_model"], rich_help_panel=_CHOICE)
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


class Command(TyperCommand):
    """Lists the options under their panels' headings in plain help too."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        def heading_of(parameter: Any) -> str:
            return str(getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name.title()}s")

        listed = [each for each in self.get_params(ctx) if getattr(each, "help", None)]
        order = list(dict.fromkeys(["Arguments", "Options", *map(heading_of, listed)]))
        for heading, group in groupby(sorted(listed, key=lambda each: order.index(heading_of(each))), heading_of):
            with formatter.section(heading):
                formatter.write_dl([row for each in group if (row := each.get_help_record(ctx))], col_max=26)


def with_options(*chosen: str) -> Callable[[Function], Function]:
    """Give a command's `options` parameter as flags: those of the chosen names and groups, or else all."""
    settings = [each for each in fields(Options) if not chosen or {each.name, each.metadata["group"]} & set(chosen)]

    def decorate(command: Function) -> Function:
        @wraps(command)
        def run(**arguments: Any) -> None:
            options = Options(**{setting.name: arguments.pop(setting.name) for setting in settings})
            command(options=options, **arguments)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
        parameters = [*own, *map(_parameter, settings)]
        run.__dict__["__signature__"] = inspect.Signature(parameters)  # which typer reads
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _parameter(setting: Field[Any]) -> inspect.Parameter:
    name, traits, is_repeatable = setting.name.replace("_", "-"), setting.metadata, get_origin(setting.type) is tuple
    option = typer.Option(
        f"--{name}/--no-{name}" if setting.default is True else f"--{name}",
        help=traits["help"],
        metavar=traits.get("metavar", "N" if setting.type in (int, float, float | None) else None),
        rich_help_panel=traits["group"],
    )
    kind, default = (list[str] | None, None) if is_repeatable else (setting.type, setting.default)
    return inspect.Parameter(
        setting.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )
