import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.command import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OWN = {"imgfilter", "imgfilter_kernels", "bench", "training", "tests", "compression"}  # the last is Python 3.14's
TOOLS = {"dev", "bench", "train"}


def imported_in(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize("folder", ["imgfilter", "kernels", "bench", "training", "tests", "examples"])
def test_every_imported_package_is_declared(folder):
    is_shipped = folder in ("imgfilter", "kernels")
    extras = [lines for name, lines in PROJECT["optional-dependencies"].items() if not (is_shipped and name in TOOLS)]
    declared = {
        canonicalize_name(Requirement(line).name) for lines in (PROJECT["dependencies"], *extras) for line in lines
    }
    providers = packages_distributions()
    modules = set(imported_in(folder)) - OWN - sys.stdlib_module_names
    assert {
        name for name in modules if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    } == set()
