"""What imgfilter needs of the machine, and the commands that get it."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec

from imgfilter.render import find_browser

Recipe = list[list[str]]
"""Commands to run one after another."""

EXTRAS = {
    "ocr": ("rapidocr", "text in screenshots"),
    "topics": ("sklearn", "training of topic models"),
    "scrapy": ("scrapy", "the Scrapy add-on"),
    "vision": ("transformers", "choosing pictures by what they show"),
    "pdf": ("pypdfium2", "PDF files"),
    "s3": ("s3fs", "inputs and output on S3"),
    "cluster": ("distributed", "Dask clusters"),
}

# For each package manager: how it installs, then its browser and its Chinese fonts.
_MANAGERS = {
    "apt-get": (["install", "-y"], ["chromium-headless-shell", "chromium"], ["fonts-noto-cjk"]),
    "dnf": (["install", "-y"], ["chromium-headless"], ["google-noto-sans-cjk-fonts"]),
    "pacman": (["-S", "--noconfirm"], ["chromium"], ["noto-fonts-cjk"]),
    "zypper": (["install", "-y"], ["chromium"], ["noto-sans-sc-fonts"]),
    "brew": (["install", "--cask"], ["google-chrome"], []),
}


@dataclass(frozen=True)
class Need:
    """`found` says what meets the need, if anything does. `recipes` are ways to meet it, best first."""

    name: str
    purpose: str
    found: str | None
    recipes: list[Recipe]


def browser() -> Need:
    path = find_browser()
    download = [[sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]]
    found = str(path) if path and _output(str(path), "--version") is not None else None
    return Need("browser", "pages (screenshots need none)", found, [download, *_system_recipes(fonts=False)])


def confinement() -> str:
    """Start the browser as a run would, and say how well it is kept from this machine."""
    from imgfilter.net.login import Login
    from imgfilter.net.network import Network
    from imgfilter.options import Options
    from imgfilter.render.browser import Browser

    with closing(Network(Options(offline=True), Login(Options()))) as network:
        started = Browser(network)
        network.loop.on_close(started.close)
        network.loop.run(started.start())
    return f"{'ok' if started.confinement.has_sandbox else 'note':9}sandbox: the browser runs {started.confinement}"


def chinese_fonts() -> Need:
    # macOS and Windows come with them.
    families = _output("fc-list", ":lang=zh", "family") if sys.platform == "linux" else "the system's"
    found = min(families.splitlines()) if families else None
    return Need("Chinese fonts", "Chinese pages", found, _system_recipes(fonts=True))


def extras() -> list[Need]:
    return [
        Need(name, purpose, "installed" if find_spec(module) else None, [[["pip", "install", f"imgfilter[{name}]"]]])
        for name, (module, purpose) in EXTRAS.items()
    ]


def _system_recipes(*, fonts: bool) -> list[Recipe]:
    for manager, (install, browsers, font_packages) in _MANAGERS.items():
        if shutil.which(manager):
            run = [manager] if manager == "brew" or os.geteuid() == 0 else ["sudo", manager]
            refresh = [[*run, "update"]] if manager == "apt-get" else []
            packages = [["fontconfig", name] for name in font_packages] if fonts else [[name] for name in browsers]
            return [[*refresh, [*run, *install, *names]] for names in packages]
    return []


def _output(*command: str) -> str | None:
    """What a program prints, or None if it does not run, as when it lacks a library."""
    if sys.platform == "win32":  # there, a browser answers --version by opening a window
        return ""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=30).stdout
    except (OSError, subprocess.SubprocessError):
        return None
