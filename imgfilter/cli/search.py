import json
from collections.abc import Callable
from contextlib import closing
from itertools import repeat
from typing import TYPE_CHECKING, Annotated

import typer

from imgfilter.cli import settings
from imgfilter.cli.terminal import counted, say, show
from imgfilter.errors import ArgumentError

if TYPE_CHECKING:
    from imgfilter.results import Results, Selection


def search(
    folder: settings.Folder,
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]...", help="As for `extract --query`.")] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", metavar="N", min=1, help="Print only the first N.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each page or picture.")] = False,
    flagged_query: Annotated[
        str | None, typer.Option("--query", help="The query, as `export` takes it.", rich_help_panel="Choosing")
    ] = None,
    where: settings.Where = None,
    duplicates: settings.Duplicates = False,
    image: settings.Image = "crop",
    likeness: settings.Likeness = None,
    sort: settings.Sort = "input",
    vision_model: settings.VisionModel = None,
) -> None:
    """Find the pages of an output folder by their text or, with --where, its pictures.

    Each page's source and a snippet are printed, best first, or each picture's file, size and text.
    """
    from imgfilter.cli.progress import StepProgress
    from imgfilter.results import Results, Selection

    if query and flagged_query is not None:
        raise ArgumentError("give the query once, with --query or without")
    words = " ".join(query) if query else flagged_query
    if words is None and where is None:
        raise ArgumentError("give a query to find pages, or --where to find pictures")
    selection = Selection(
        query=words,
        where=where,
        duplicates=duplicates,
        image=image,
        likeness=likeness,
        sort=sort,
        vision_model=vision_model,
    )
    with closing(StepProgress()) as progress, Results(folder, progress) as results:
        (_list_pages if where is None else _list_pictures)(results, selection, limit, as_json, progress.close)


def _list_pages(
    results: "Results", selection: "Selection", limit: int | None, as_json: bool, ready: Callable[[], None]
) -> None:
    from imgfilter.search import Hit

    pages = results.pages(selection.page_query, duplicates=selection.duplicates)
    ready()
    for hit in (Hit.of(record, selection.page_query) for record in pages[:limit]):
        if as_json:
            show(json.dumps({"source": hit.source, "title": hit.title, "snippet": hit.snippet}, ensure_ascii=False))
        else:
            show(f"{_one_line(hit.source)}\n    {' | '.join(filter(None, (hit.title, hit.snippet)))}")
    shown = f"{limit:,} of " if limit and limit < len(pages) else ""
    say(
        shown + counted(len(pages), "page") + (f"; duplicates removed {pages.duplicates:,}" if pages.duplicates else "")
    )


def _list_pictures(
    results: "Results", selection: "Selection", limit: int | None, as_json: bool, ready: Callable[[], None]
) -> None:
    from imgfilter.exports.samples import ImageSettings

    pictures = results.select(selection)
    ready()
    first, images = pictures[:limit], ImageSettings(image=selection.image)
    for picture, likeness in zip(first, first.likeness or repeat(None), strict=False):
        file, source = images.file_of(picture), picture.page.source if picture.page else ""
        width, height = (file and file.size) or picture.size or (None, None)
        if as_json:
            facts = {
                name: getattr(picture, name) for name in ("url", "box", "role", "text", "caption", "context", "alt")
            }
            line = {
                "source": source,
                "file": file and file.path,
                "width": width,
                "height": height,
                **facts,
                "likeness": likeness,
            }
            show(json.dumps(line, ensure_ascii=False))
        else:
            about = (
                width and f"{width} x {height}",
                picture.role,
                likeness is not None and f"likeness {likeness:.2f}",
                picture.text,
                source,
            )
            show(f"{results.folder}/{file.path}" if file else picture.url or "")
            show("    " + _one_line(" | ".join(map(str, filter(None, about)))))
    for line_of_counts in pictures.counts.lines():
        say(line_of_counts)


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
