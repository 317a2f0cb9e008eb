"""Load the kernels before the first input needs them. On a cold cache, one process compiles and the others wait."""

import hashlib
import importlib
import logging
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np

from imgfilter.model import Pixels
from imgfilter.options import Options
from imgfilter.resources import usable_cores
from imgfilter_kernels.collecting import collecting_paused

_lock = threading.Lock()
_loaded: set[str] = set()


class _NotCached(BaseException):
    """A kernel is not in the cache. It is no Exception, so that numba lets it through."""


def load_numba() -> None:
    with collecting_paused():
        importlib.import_module("imgfilter_kernels.compiler")


def load_text_kernels() -> None:
    from imgfilter.duplicates.texts import text_fingerprint
    from imgfilter.text import clean

    def run_once() -> None:
        clean("<title>A</title><p>Some words.</p><p>Some <a href=/>more</a>.</p>")
        text_fingerprint(" ".join(map(str, range(100))))

    _load("text", run_once)


@cache
def _sample() -> Pixels:
    pixels = np.full((192, 256, 3), 255, np.uint8)
    pixels[32:160, 32:224] = (np.arange(128 * 192 * 3) ** 2 % 199).reshape(128, 192, 3)
    return pixels


def load_picture_kernels(options: Options) -> None:
    from imgfilter.duplicates.pictures import picture_fingerprint, sharpness
    from imgfilter.pictures import detect

    def describe() -> None:
        picture_fingerprint(_sample())
        sharpness(_sample())

    def run_once() -> None:
        detect(_sample(), options)
        describe()

    def compile_on_two_cores() -> None:
        """Another process compiles the detector's later stages into the cache. If it fails, `run_once` does."""
        if options.method != "default" or usable_cores() < 2:
            return
        from imgfilter.pictures.features import measure_pixels

        # -P keeps the current folder, which may hold downloaded files, from being searched for modules.
        command = sys.executable, "-P", "-c", "from imgfilter.pictures.detector import run_on_blanks; run_on_blanks()"
        quiet = subprocess.DEVNULL
        with suppress(OSError), subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet):
            measure_pixels(_sample())
            describe()

    _load(options.method, run_once, compile_on_two_cores)


def _load(name: str, run_once: Callable[[], object], fill_cache: Callable[[], None] = lambda: None) -> None:
    """`run_once` calls each kernel. On a cold cache, `fill_cache` gets to compile them first."""
    with _lock:
        if name in _loaded:
            return
        try:
            with collecting_paused(), _before_compiling(_refuse):
                run_once()
        except _NotCached:
            with _compiler_lock(), _before_compiling(_announce):
                fill_cache()
                run_once()
        _loaded.add(name)


def _refuse() -> None:
    raise _NotCached


@cache
def _announce() -> None:
    logging.getLogger("imgfilter").warning(
        "Compiling for this processor, which takes up to half a minute. The result is kept."
    )


@contextmanager
def _compiler_lock() -> Iterator[None]:
    """Wait for the user's other processes that are compiling."""
    from filelock import FileLock

    user = hashlib.sha256(bytes(Path("~").expanduser())).hexdigest()[:12]
    with ExitStack() as held:
        with suppress(OSError):  # with nowhere to put a lock, each compiles for itself
            held.enter_context(FileLock(Path(tempfile.gettempdir(), f"imgfilter-{user}.lock")))
        yield


@contextmanager
def _before_compiling(act: Callable[[], None]) -> Iterator[None]:
    from numba.core import event

    thread = threading.current_thread()

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if threading.current_thread() is thread:
                act()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
