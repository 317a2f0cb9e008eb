"""The viewer's pages."""

import base64
import mimetypes
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from flask import Flask, abort, render_template, request, send_file, url_for
from markupsafe import Markup, escape
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from imgfilter.errors import ImgfilterError
from imgfilter.images import decode_pixels
from imgfilter.model import Role
from imgfilter.options import Options
from imgfilter.pictures import check_options, detect
from imgfilter.search import Filters, Index
from imgfilter.store.records import Line
from imgfilter.text import Query
from imgfilter.viewer.files import page_image, preview, stored_file

T = TypeVar("T")

PER_PAGE = 60
STATUSES = "ok", "duplicate", "filtered", "error"

_THUMBNAIL, _WHOLE_PAGE, _STAGE = (480, 400), (1000, 60_000), (800, 20_000)
_MOST = 2**40  # of any number in an address
_SUBPAGE_POLICY = "sandbox allow-same-origin; default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'"


def add_views(app: Flask, index: Index) -> None:
    app.jinja_env.filters["marked"] = _marked
    app.jinja_env.finalize = _encodable
    app.jinja_env.globals |= {"changed": _changed, "roles": get_args(Role), "statuses": STATUSES}
    app.context_processor(lambda: {"folder": index.folder.resolve().name})

    def listing(template: str, found: list[Any], filters: Filters, **values: Any) -> str:
        values |= {"found": found[:PER_PAGE], "more": len(found) > PER_PAGE, "at": _number("at")}
        return render_template(template, query=filters.query, categories=index.categories(), **values)

    def line_of(number: int) -> Line:
        return _found(index.line(min(number, _MOST)))

    def crop_of(number: int, place: int) -> Path:
        return _found(stored_file(index.folder, dict(enumerate(line_of(number)["pictures"])).get(place)))

    @app.get("/")
    def pictures() -> str:
        filters = _filters()
        places = index.pictures(filters, PER_PAGE + 1, _number("at") * PER_PAGE)
        lines = {number: line_of(number) for number in {number for number, _ in places}}
        return listing("pictures.html", [(number, place, lines[number]) for number, place in places], filters)

    @app.get("/pages")
    def pages() -> str:
        filters = _filters()
        hits = index.pages(filters, PER_PAGE + 1, _number("at") * PER_PAGE)
        return listing("pages.html", hits, filters, total=index.count(filters))

    @app.get("/errors")
    def errors() -> str:
        return render_template("errors.html", causes=index.causes())

    @app.get("/pages/<int:number>")
    def page(number: int) -> str:
        line = line_of(number)
        files = {"has_image": page_image(index.folder, line), "is_kept": stored_file(index.folder, line.get("mhtml"))}
        return render_template("page.html", number=number, line=line, query=_filters().query, **files)

    @app.get("/pages/<int:number>/image")
    def whole_image(number: int) -> Response:
        return _jpeg(_found(page_image(index.folder, line_of(number))), _WHOLE_PAGE)

    @app.get("/pages/<int:number>/pictures/<int:place>")
    def crop(number: int, place: int) -> Response:
        path = crop_of(number, place)
        return _jpeg(path, _THUMBNAIL) if "small" in request.args else send_file(path, "image/png")

    @app.get("/pages/<int:number>/phone/<path:name>")
    def subpage(number: int, name: str) -> Response:
        archive = _found(stored_file(index.folder, line_of(number).get("mhtml")))
        body = _found(_phone_site(archive, archive.stat().st_mtime_ns).get(name))
        return Response(
            body, mimetype=mimetypes.guess_type(name)[0], headers={"Content-Security-Policy": _SUBPAGE_POLICY}
        )

    @app.route("/lab", methods=["GET", "POST"])
    def lab() -> str:
        if request.method != "POST":
            return render_template("lab.html", defaults=Options())
        return render_template("stages.html", stages=_stages())

    @app.errorhandler(ImgfilterError)
    @app.errorhandler(HTTPException)
    def explain(error: ImgfilterError | HTTPException) -> tuple[str, int] | Response:
        message, status = (error.description, error.code) if isinstance(error, HTTPException) else (str(error), 400)
        if request.method == "POST" or status == 403:
            return Response(_encodable(message), status, mimetype="text/plain")
        return render_template("problem.html", message=message), status or 400


def _found(thing: T | None) -> T:
    return abort(404, "There is no such result in this folder.") if thing is None else thing


def _number(name: str) -> int:
    return max(0, min(request.args.get(name, 0, int), _MOST))


def _filters() -> Filters:
    asked = {name: value for name, value in request.args.items() if value.strip()}
    status = asked.get("status", "ok")
    return Filters(
        query=Query(asked["q"]) if "q" in asked else None,
        status=None if status == "any" else status,
        min_size=_number("size"),
        category=asked.get("category"),
        cause=asked.get("cause"),
        role=asked.get("role"),
    )


def _changed(endpoint: str, **changes: Any) -> str:
    """An address that keeps the filters of this one."""
    kept: dict[str, Any] = {
        name: request.args[name]
        for name in ("q", "status", "size", "category", "cause", "role")
        if request.args.get(name)
    }
    return url_for(endpoint, **(kept | changes))


def _marked(text: str, query: Query | None, is_title: bool = False) -> Markup:
    parts, done = [], 0
    for start, end in query.hits(text, is_title=is_title) if query else ():
        parts += [escape(text[done:start]), Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*parts, text[done:]])


def _encodable(value: Any) -> Any:
    """A file name need not be Unicode."""
    return type(value)(value.encode(errors="replace").decode()) if isinstance(value, str) else value


def _jpeg(path: Path, most: tuple[int, int]) -> Response:
    status = path.stat()
    response = Response(mimetype="image/jpeg", headers={"Cache-Control": "no-cache"})
    response.set_etag(tag := f"{status.st_ino}-{status.st_mtime_ns}")
    if tag in request.if_none_match:
        response.status_code = 304
    else:
        response.set_data(preview(path, most))
    return response


@lru_cache(maxsize=8)
def _phone_site(archive: Path, _modified: int) -> dict[str, bytes]:
    from imgfilter.pipeline.splitting import split
    from imgfilter.subpages import site_files

    return site_files(split(archive, offline=True))


def _stages() -> dict[str, str]:
    """The dropped screenshot at each stage, in base 64, by caption."""
    upload, form = request.files["image"], request.form
    size, iterations = form.get("size", 0, int), form.get("iterations", 0, int)
    threshold = "otsu" if "otsu" in form else form["threshold"]
    classic = Options(method="classic", size=size, iterations=iterations, threshold=threshold, debug=True)
    check_options(classic)
    pixels = decode_pixels(upload.read(), upload.filename or "the file")
    stated, trained = detect(pixels, classic), detect(pixels, Options(debug=True))
    images = {
        "Filtered": stated.stages["filtered"],
        "Binarized": stated.stages["binary"],
        f"Classic method: {len(stated.pictures)} found": stated.stages["boxes"],
        f"Default detector: {len(trained.pictures)} found": trained.stages["boxes"],
    }
    return {caption: base64.b64encode(preview(image, _STAGE)).decode() for caption, image in images.items()}
