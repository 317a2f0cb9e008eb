import json
import sys
from dataclasses import replace
from typing import Annotated, Literal

import typer

from imgfilter.cli.settings import with_options
from imgfilter.cli.terminal import say, show
from imgfilter.options import Options


@with_options("query", "scope", "base_url", "timeout", "Network")
def text(
    page: str,
    form: Annotated[Literal["markdown", "text", "json"], typer.Option("--format", help="What to print.")] = "markdown",
    *,
    options: Options,
) -> None:
    """Print a page's cleaned text, with no browser.

    PAGE is an HTML or MHTML file, a URL, a screenshot, or - for stdin. One that fails the query prints nothing.
    """
    from imgfilter.pipeline import Extractor

    with Extractor(replace(options, text_only=True)) as extractor:
        record = extractor.extract(sys.stdin.buffer.read() if page == "-" else page)
    if not record.article:
        say(f"imgfilter: {record.error}")
        sys.exit(1)
    if record.status == "filtered":
        say(f"{record.source} does not match the query")
    elif form == "json":
        show(json.dumps(record.article.to_json(), ensure_ascii=False))
    else:
        show(getattr(record.article, form))
