import shlex
import subprocess
import sys
from typing import Annotated

import typer

from imgfilter.cli.terminal import say, show


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Install a missing browser and Chinese fonts.")] = False,
) -> None:
    """Say what is missing on this machine, and how to get it."""
    from imgfilter import machine

    essentials = []
    for check in (machine.browser, machine.chinese_fonts):
        need = check()
        for recipe in need.recipes if fix else ():
            if not need.found:
                say(f"Found no {need.name}. Running: {_spelled(recipe)}")
                all(subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0 for command in recipe)
                need = check()
        essentials.append(need)
    for need in essentials + machine.extras():
        if need.found:
            show(f"ok       {need.name}: {need.found}")
        else:
            ways = "\n      or ".join(map(_spelled, need.recipes))
            show(f"missing  {need.name}, for {need.purpose}" + (f"\n     run {ways}" if ways else ""))
    if essentials[0].found:
        show(machine.confinement())
    sys.exit(0 if all(need.found for need in essentials) else 1)


def _spelled(recipe: list[list[str]]) -> str:
    return " && ".join(map(shlex.join, recipe))
