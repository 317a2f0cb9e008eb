"""A kept page as its sub-pages, each at an address of its own. They run no script, neither the page's nor ours."""

import mimetypes
import re
from html import unescape

from flask import Flask, redirect, render_template, request
from markupsafe import escape
from werkzeug import Response

from imgfilter.record import File
from imgfilter.text import Query
from imgfilter.viewer.filters import address_within
from imgfilter.viewer.jobs import Jobs
from imgfilter.viewer.listings import Chooser
from imgfilter.viewer.marking import marked, with_first_hit_named
from imgfilter.viewer.page import found, record_at

_CONTENTS = "index.html"
_POLICY = (
    "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'"
)
# We wrote these files, and escaped all of the page's text in them, so their tags are as simple as this.
_BODY = re.compile(r"<body\b[^>]*>")
_TEXT = re.compile(r"(?<=>)[^<]+")
_OWN_LINK = re.compile(r'(?<= href=")(index|page-\d+)\.html(?=["#])')


def add_phone(app: Flask, chooser: Chooser) -> None:
    jobs = Jobs[dict[str, bytes]]()

    def site_of(number: int) -> dict[str, bytes]:
        archive = found(record_at(chooser.results, number).mhtml_file)
        return jobs.result(archive.sha256, lambda: _split(archive), "Splitting the page for a small screen", keep=True)

    @app.get("/pages/<int:number>/phone/")
    def phone(number: int) -> Response:
        """Leads to the first hit, or else to the contents."""
        query, site = chooser.filters().selection.page_query, site_of(number)
        names = (name for name in site if name.startswith("page-") and query)
        if name := next((name for name in names if "<mark>" in _marked(site[name].decode(), query)), None):
            return redirect(address_within("subpage", number=number, name=name, _anchor="hit"))
        return redirect(address_within("subpage", number=number, name=_CONTENTS))

    @app.get("/pages/<int:number>/phone/<path:name>")
    def subpage(number: int, name: str) -> Response:
        body = found(site_of(number).get(name))
        if name.endswith(".html"):
            html = with_first_hit_named(_marked(body.decode(), chooser.filters().selection.page_query))
            filters = escape(f"?{request.query_string.decode(errors='replace')}") if request.query_string else ""
            html = _OWN_LINK.sub(lambda link: link[0] + str(filters), html)
            bar = render_template("phone_bar.html", number=number)
            body = _BODY.sub(lambda start: start[0] + bar, html, 1).encode(errors="replace")
        return Response(body, mimetype=mimetypes.guess_type(name)[0], headers={"Content-Security-Policy": _POLICY})


def _split(archive: File) -> dict[str, bytes]:
    from imgfilter.pipeline.splitting import split
    from imgfilter.subpages import site_files

    return site_files(split(archive.body, offline=True))


def _marked(html: str, query: Query | None) -> str:
    if not (query and (start := _BODY.search(html))):
        return html
    return html[: start.start()] + _TEXT.sub(lambda text: marked(unescape(text[0]), query), html[start.start() :])
