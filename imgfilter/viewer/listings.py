"""The lists of pictures, pages and errors."""

import shlex
from itertools import repeat
from typing import Any

from flask import Flask, render_template

from imgfilter.results import Pictures, Results
from imgfilter.search import Hit
from imgfilter.viewer.filters import Filters, number
from imgfilter.viewer.jobs import Jobs

PER_PAGE = 60


class Chooser:
    """Chooses pictures by a request's filters."""

    def __init__(self, results: Results, vision_model: str | None) -> None:
        self.results, self._vision_model, self._jobs = results, vision_model, Jobs[Pictures]()

    def filters(self) -> Filters:
        return Filters.of_request(self._vision_model)

    def pictures(self, filters: Filters) -> Pictures:
        selection = filters.selection
        if not selection.phrases:
            return self.results.select(selection)
        return self._jobs.result(
            selection, lambda: self.results.select(selection), "Looking at the pictures", keep=False
        )


def add_listings(app: Flask, chooser: Chooser) -> None:
    results = chooser.results

    def listing(template: str, filters: Filters, total: int, form: str | None, **values: Any) -> str:
        start = number("at") * PER_PAGE
        command = (
            form
            and f"imgfilter export {shlex.quote(str(results.folder))} {filters.selection.flags()}".strip()
            + f" --format {form}"
        )
        span = {"total": total, "start": start, "stop": min(start + PER_PAGE, total), "at": number("at")}
        return render_template(template, query=filters.selection.page_query, command=command, **span, **values)

    def stretch() -> slice:
        return slice(number("at") * PER_PAGE, (number("at") + 1) * PER_PAGE)

    @app.get("/")
    def pictures() -> str:
        filters = chooser.filters()
        if filters.status in ("filtered", "error"):
            return listing("pictures.html", filters, 0, None, found=[], counts=None)
        chosen = chooser.pictures(filters)
        shown = chosen[stretch()]
        found = zip(shown.numbered(), shown.likeness or repeat(None), strict=False)
        return listing("pictures.html", filters, len(chosen), "parquet", found=list(found), counts=chosen.counts)

    @app.get("/pages")
    def pages() -> str:
        filters = chooser.filters()
        query, status = filters.selection.page_query, filters.status
        chosen = results.pages(query, status=status, cause=filters.cause)  # type: ignore[arg-type]
        choice = chooser.pictures(filters).choice
        found = [
            (at, Hit.of(record, query), len(choice.shown_on(at)), len(choice.passed_on(at)))
            for at, record in chosen[stretch()].numbered()
        ]
        return listing(
            "pages.html",
            filters,
            len(chosen),
            "markdown" if status == "ok" else None,
            found=found,
            folded=chosen.duplicates,
        )

    @app.get("/errors")
    def errors() -> str:
        return render_template("errors.html", causes=results.causes())
