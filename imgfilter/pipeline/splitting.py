"""One source to its sub-pages."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from imgfilter.errors import ArgumentError, InputError
from imgfilter.model import Page
from imgfilter.options import Options, read_window
from imgfilter.pipeline.warming import load_text_kernels
from imgfilter.render.login import Login
from imgfilter.render.renderer import Renderer, View
from imgfilter.sources import Source, as_source
from imgfilter.subpages import Method, SubPage, split_page

if TYPE_CHECKING:
    from imgfilter.pipeline.extractor import SourceLike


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
    with _opened(as_source(source, options), options) as view:
        return split_page(view.looks(), view.url, view, sides, method)


def split_into(
    folder: Path, source: SourceLike, screen: tuple[int, int] | str, method: Method, options: Options
) -> list[SubPage]:
    """As `split`, and write the site, the overview image and the JSON."""
    from imgfilter.subpages.folder import describe, write_folder
    from imgfilter.subpages.overview import draw_overview

    source, sides = as_source(source, options), read_window(screen, "screen")
    with _opened(source, options) as view:
        subpages = split_page(view.looks(), view.url, view, sides, method)
        overview = view.screenshot()
    draw_overview(overview, subpages)
    write_folder(folder, subpages, overview, describe(source.name, sides, method, subpages))
    return subpages


@contextmanager
def _opened(source: Source, options: Options) -> Iterator[View]:
    if not isinstance(page := source.open(), Page):
        raise InputError(source.name, "not a page", "a screenshot has no blocks to split; give HTML, MHTML or a URL")
    options = replace(options, scale=1)  # areas are in CSS pixels
    with closing(Renderer(options, Login(options))) as renderer:
        with renderer.starting(page):
            load_text_kernels()
        with renderer.open(page) as view:
            if view.layout.truncated:
                logging.getLogger("imgfilter").warning("%s goes on below %d px.", source.name, view.layout.height)
            yield view
