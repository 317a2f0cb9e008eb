"""Find a browser, without starting anything."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from imgfilter.errors import SetupError

BROWSER_SETTING = "IMGFILTER_BROWSER"

_SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")


def find_browser() -> Path | None:
    """The Chromium, Chrome or Edge to use, or None. A headless shell is preferred, since it is the fastest.

    The environment variable IMGFILTER_BROWSER overrides the search. Raises SetupError if it names no program.
    """
    if chosen := os.environ.get(BROWSER_SETTING):
        if not (program := shutil.which(Path(chosen).expanduser())):
            raise SetupError(f"{BROWSER_SETTING} is {chosen!r}, which is no program; correct it or unset it")
        return Path(program)
    return next((Path(program) for place in _places() if (program := shutil.which(place))), None)


def _places() -> Iterator[str | Path]:
    yield from _SHELLS
    yield "/usr/lib64/chromium-browser/headless_shell"
    yield from _downloads("chromium_headless_shell-*/*/*headless?shell*")
    yield from _BROWSERS
    yield from ("/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge")
    for applications in ("/Applications", os.path.expanduser("~/Applications")):  # noqa: PTH111 (may have no home)
        for name in ("Chromium", "Google Chrome", "Microsoft Edge"):
            yield Path(applications, f"{name}.app", "Contents", "MacOS", name)
    for root in filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"))):
        for maker, program in (("Chromium", "chrome"), ("Google/Chrome", "chrome"), ("Microsoft/Edge", "msedge")):
            yield Path(root, maker, "Application", f"{program}.exe")
    for program in ("chrome", "chrome.exe", "*.app/Contents/MacOS/*"):
        yield from _downloads(f"chromium-*/*/{program}")


def _downloads(pattern: str) -> list[Path]:
    """What Playwright has downloaded, newest first."""
    caches = {"darwin": "~/Library/Caches", "win32": os.environ.get("LOCALAPPDATA", "~/AppData/Local")}
    cache = caches.get(sys.platform, os.environ.get("XDG_CACHE_HOME", "~/.cache"))
    root = os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or os.path.expanduser(f"{cache}/ms-playwright")  # noqa: PTH111
    return sorted(Path(root).glob(pattern), key=lambda path: [*map(int, re.findall(r"\d+", str(path)))], reverse=True)
