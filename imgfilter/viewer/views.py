"""Put the viewer's pages together, and say what went wrong or what is still going on."""

from typing import Any, get_args

from flask import Flask, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from imgfilter.errors import ExpressionError, ImgfilterError
from imgfilter.model import Role
from imgfilter.results import Results
from imgfilter.viewer import filters
from imgfilter.viewer.jobs import StillWorking
from imgfilter.viewer.lab import add_lab
from imgfilter.viewer.listings import Chooser, add_listings
from imgfilter.viewer.marking import marked
from imgfilter.viewer.page import add_page
from imgfilter.viewer.phone import add_phone


def add_views(app: Flask, results: Results, vision_model: str | None) -> None:
    app.jinja_env.filters |= {"marked": marked, "counted": _counted}
    app.jinja_env.finalize = _encodable
    app.jinja_env.globals |= {
        "address": filters.address,
        "address_within": filters.address_within,
        "results_address": filters.results_address,
        "categories": results.categories,
        "roles": get_args(Role),
        "statuses": filters.STATUSES,
        "folder": results.folder.resolve().name,
    }
    chooser, steps = Chooser(results, vision_model), _LatestStep(results)
    add_listings(app, chooser)
    add_page(app, chooser)
    add_phone(app, chooser)
    add_lab(app)

    @app.errorhandler(StillWorking)
    def wait(doing: StillWorking) -> tuple[str, int, dict[str, str]]:
        step = steps.latest if request.endpoint in ("pictures", "pages") else None
        return (
            render_template("waiting.html", doing=doing, step=step),
            202,
            {"Refresh": "1", "Cache-Control": "no-store"},
        )

    @app.errorhandler(ImgfilterError)
    @app.errorhandler(HTTPException)
    def explain(error: ImgfilterError | HTTPException) -> tuple[str, int] | Response:
        message, status = (error.description, error.code) if isinstance(error, HTTPException) else (str(error), 400)
        if request.method == "POST" or status == 403:
            return Response(_encodable(message), status, mimetype="text/plain")
        mistake = error if isinstance(error, ExpressionError) else None
        return render_template("problem.html", message=message, mistake=mistake), status or 400


class _LatestStep:
    """Listens in on the progress of embedding, for the page that waits for it."""

    def __init__(self, results: Results) -> None:
        self.latest: tuple[int, int] | None = None
        results.index.progress = self

    def __call__(self, step: str, done: int, total: int | None) -> None:
        self.latest = (done, total) if total and step.startswith("Embedding") else None


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _encodable(value: Any) -> Any:
    """A file name need not be Unicode."""
    return type(value)(value.encode(errors="replace").decode()) if isinstance(value, str) else value
