"""Print each dependency, and those of the named extras, pinned to the lowest version that the project declares."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = (line for extra in sys.argv[1:] for line in project["optional-dependencies"][extra])
for line in (*project["dependencies"], *extras):
    print(line.replace(">=", "==", 1))
