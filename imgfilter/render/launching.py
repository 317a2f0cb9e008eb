"""Start the browser with as few rights as the system allows."""

import os
import shlex
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from playwright.async_api import Browser, Error, Playwright

from imgfilter.errors import SetupError
from imgfilter.render.locate import find_browser

_FLAGS = (
    # Said here and not to Playwright, whose headless mode replaces the browser's default fonts.
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    # A pop-up can stop its opener from drawing frames, for which we would wait until the time-out.
    "--block-new-web-contents",
    # Our proxy on loopback is the only way out.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    # A page has its processes to itself. With its frames in one, one session sees all their layout and requests.
    "--disable-site-isolation-trials",
    # A screenshot then never shows an image that is still being decoded as a blank.
    "--disable-checker-imaging",
    # Paint beyond the window. Asking for that with each screenshot would restyle the page twice.
    "--blink-settings=mainFrameClipsContent=false",
    # What spans several tiles is drawn once for each.
    "--default-tile-width=1344",
    "--default-tile-height=512",
)
_SHARED_MEMORY, _LEAST_SHARED_BYTES = "/dev/shm", 2 << 30
_NOBODY = 65534
_SYSTEM_FOLDERS = "bin", "sbin"


class Confinement(NamedTuple):
    """`user` is the unprivileged user that the browser runs as, if we are root."""

    has_sandbox: bool
    user: int | None = None

    def __str__(self) -> str:
        sandbox = "with its sandbox" if self.has_sandbox else "without its sandbox, which this system forbids"
        if self.user is not None:
            return f"as the unprivileged user {self.user}, {sandbox}"
        return "as root and without its sandbox, since no other user can run it" if _is_root() else sandbox


async def launch(driver: Playwright, scratch: ExitStack) -> tuple[Browser, Confinement]:
    """Raises SetupError. `scratch` takes the temporary files that the browser needs while it runs."""
    if not (program := find_browser()):
        raise SetupError("pages need Chromium, Chrome or Edge, and none was found; run `imgfilter doctor`")
    reason = ""
    for executable, confinement in _ways(program, scratch):
        try:
            browser = await driver.chromium.launch(
                executable_path=executable,
                args=_FLAGS,
                ignore_default_args=_unwanted_flags(),
                headless=False,
                chromium_sandbox=confinement.has_sandbox,
            )
        except Error as error:
            reason = error.message.splitlines()[0]
        else:
            return browser, confinement
    raise SetupError(f"{program} does not start ({reason}); run `imgfilter doctor`")


def _unwanted_flags() -> list[str]:
    """Of those that Playwright passes. A full browser blocks pop-ups in its own way.

    Playwright has the browser's processes share pixels through files on disk, since a container may have too little
    shared memory. Where there is enough, that is slower for nothing.
    """
    has_memory = Path(_SHARED_MEMORY).is_dir() and shutil.disk_usage(_SHARED_MEMORY).free >= _LEAST_SHARED_BYTES
    return ["--disable-popup-blocking", *["--disable-dev-shm-usage"] * has_memory]


def _is_root() -> bool:
    return sys.platform == "linux" and os.geteuid() == 0


def _ways(program: Path, scratch: ExitStack) -> Iterator[tuple[Path, Confinement]]:
    """The safest first. Chromium has no sandbox for root, nor where user namespaces are forbidden."""
    if not _is_root():
        yield program, Confinement(has_sandbox=True)
    else:
        with suppress(OSError):
            folder = Path(scratch.enter_context(tempfile.TemporaryDirectory(prefix="imgfilter-")))
            starter = _starter(_within_reach(program, folder), folder)
            yield starter, Confinement(has_sandbox=True, user=_NOBODY)
            yield starter, Confinement(has_sandbox=False, user=_NOBODY)
    yield program, Confinement(has_sandbox=False)


def _within_reach(program: Path, folder: Path) -> Path:
    """The program or, if it lies where only root can go, as Playwright's downloads do, a copy of its folder."""
    real = program.resolve()
    if all(parent.stat().st_mode & stat.S_IXOTH for parent in real.parents):
        return real
    if real.parent.name in _SYSTEM_FOLDERS or not any(real.parent.glob("*.pak")):  # not a folder of the browser's own
        raise PermissionError(program)
    folder.chmod(0o755)
    is_same_disk = real.stat().st_dev == folder.stat().st_dev
    shutil.copytree(
        real.parent, folder / "browser", symlinks=True, copy_function=os.link if is_same_disk else shutil.copy2
    )
    return folder / "browser" / real.name


def _starter(program: Path, folder: Path) -> Path:
    """Playwright starts a program as it is, so a script has to give up root's rights on the way."""
    command = sys.executable, "-I", "-S", Path(__file__).with_name("unprivileged.py"), _NOBODY, _NOBODY, program
    script = folder / "start"
    script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    script.chmod(0o700)
    return script
