"""Command-line options, made from the fields of `Options`."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Annotated, Any, get_origin

import typer

from imgfilter.options import Options

Command = Callable[..., None]


def with_options(*chosen: str) -> Callable[[Command], Command]:
    """Give a command's `options` parameter as flags: those of the chosen names and groups, or else all."""
    settings = [each for each in fields(Options) if not chosen or {each.name, each.metadata["group"]} & set(chosen)]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            options = Options(**{setting.name: arguments.pop(setting.name) for setting in settings})
            command(options=options, **arguments)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
        parameters = [*own, *map(_parameter, settings)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _parameter(setting: Field[Any]) -> inspect.Parameter:
    flag, traits = setting.name.replace("_", "-"), setting.metadata
    repeated = get_origin(setting.type) is tuple
    option = typer.Option(
        f"--{flag}/--no-{flag}" if setting.default is True else f"--{flag}",
        help=traits["help"],
        metavar=traits.get("metavar"),
        rich_help_panel=traits["group"],
    )
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if repeated else setting.default,
        annotation=Annotated[list[str] | None if repeated else setting.type, option],
    )
