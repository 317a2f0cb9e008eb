"""The docs' examples run, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import ROOT, SAMPLES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:sh|python)")], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    """A page's `sh` blocks run as one script, and then its `python` blocks as one program."""
    shutil.copytree(SAMPLES, tmp_path / "samples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for program, language in (["bash", "-e"], "sh"), ([sys.executable], "python"):
        command = [*program, "-c", "\n".join(blocks(page, language))]
        result = subprocess.run(
            command, cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True, timeout=300
        )
        assert result.returncode == 0, result.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(`+).*?\1", "", page.read_text("utf-8"), flags=re.DOTALL)
    for name, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if section:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], name
