"""One source to its sub-pages."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from imgfilter.capture import Capture, Opener
from imgfilter.credentials import Secrets
from imgfilter.errors import ArgumentError
from imgfilter.options import Options, read_window
from imgfilter.pipeline.warming import load_text_kernels
from imgfilter.sources import Source, SourceLike, as_source
from imgfilter.subpages import Method, SubPage
from imgfilter.subpages.folder import describe, write_folder
from imgfilter.subpages.overview import draw_overview


def split(
    source: SourceLike,
    screen: tuple[int, int] | str = (360, 640),
    offline: bool = False,
    *,
    method: Method = "default",
    **settings: Any,
) -> list[SubPage]:
    """Split a page into linked sub-pages that read well on a small screen. The main content comes first.

    Args:
        source: a path, a URL, a string of HTML, or the bytes of an HTML or MHTML file.
        screen: the (width, height) in CSS pixels. A sub-page holds 1.5 to 3 such screens of the desktop page.
        offline: make no network request.
        method: "default" joins only neighbours, and "classic" joins the most alike blocks wherever they lie.
        settings: fields of `Options` that say how to open the page, such as `viewport` or `timeout`.

    A page that cannot be opened raises `InputError`.
    """
    options, sides = Options().changed(offline=offline, **settings), read_window(screen, "screen")
    if method not in get_args(Method):
        raise ArgumentError(f"method must be 'default' or 'classic', not {method!r}")
    with _opened(as_source(source, options), options) as capture:
        return _split(capture, sides, method)


def split_into(
    folder: Path, source: SourceLike, screen: tuple[int, int] | str, method: Method, options: Options
) -> list[SubPage]:
    """As `split`, and write the site, the overview image and the JSON."""
    source, sides = as_source(source, options), read_window(screen, "screen")
    with _opened(source, options) as capture:
        subpages = _split(capture, sides, method)
        overview = capture.screenshot()
    draw_overview(overview, subpages)
    write_folder(folder, subpages, overview, describe(source.name, sides, method, subpages))
    return subpages


@contextmanager
def _opened(source: Source, options: Options) -> Iterator[Capture]:
    options = replace(options, scale=1, no_browser=False, text_only=False)  # areas are in CSS pixels
    with (
        Opener(options, while_starting=load_text_kernels) as opener,
        opener.open(source.name, source.open()) as capture,
    ):
        if capture.layout and capture.layout.truncated:
            logging.getLogger("imgfilter").warning("%s goes on below %d px.", source.name, capture.layout.height)
        yield capture


def _split(capture: Capture, screen: tuple[int, int], method: Method) -> list[SubPage]:
    """The page's text and links are written out, so the secrets of its URL are masked in them."""
    from imgfilter.subpages import split_page

    layout, secrets = capture.styled_layout(), Secrets([capture.requested, capture.url])
    layout = replace(layout, html=secrets.mask(layout.html))
    return split_page(layout, capture.url and secrets.mask(capture.url), capture, screen, method)
