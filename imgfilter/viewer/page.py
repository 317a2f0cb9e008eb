"""One page: its text with its pictures in their places, and its image with their boxes."""

from collections.abc import Iterator
from typing import TypeVar

from flask import Flask, abort, render_template, request
from werkzeug import Response

from imgfilter.errors import InputError
from imgfilter.images import encode_png
from imgfilter.model import Pixels
from imgfilter.record import File, Record
from imgfilter.results import Results
from imgfilter.results.page_images import input_screenshot, page_image
from imgfilter.viewer.images import cached_response, preview
from imgfilter.viewer.listings import Chooser
from imgfilter.viewer.marking import with_first_hit_named

T = TypeVar("T")

_SIZES = {"small": (360, 300), "medium": (900, 900)}
_WHOLE_PAGE = 1000, 60_000
_LARGEST_NUMBER = 2**40


def found(thing: T | None) -> T:
    return abort(404, "There is no such result in this folder.") if thing is None else thing


def record_at(results: Results, number: int) -> Record:
    return found(results.index.get(min(number, _LARGEST_NUMBER)))


def add_page(app: Flask, chooser: Chooser) -> None:
    results = chooser.results

    @app.get("/pages/<int:number>")
    def page(number: int) -> str:
        record = record_at(results, number)
        parts = list(_interleaved(record))
        html = render_template(
            "page.html",
            number=number,
            record=record,
            parts=parts,
            others=[place for place in range(len(record.pictures)) if place not in parts],
            has_image=bool(record.screenshot_file or input_screenshot(record)),
            original=record.duplicate_of and results.index.number_of(record.duplicate_of),
            query=chooser.filters().selection.page_query,
        )
        return with_first_hit_named(html)

    @app.get("/pages/<int:number>/image")
    def whole_image(number: int) -> Response:
        record = record_at(results, number)
        tag = record.screenshot_file.sha256 if record.screenshot_file else found(record.input).stamp
        return cached_response(tag, "image/jpeg", lambda: preview(_pixels(found(page_image(record))), _WHOLE_PAGE))

    @app.get("/pages/<int:number>/pictures/<int:place>")
    def crop(number: int, place: int) -> Response:
        file = found(found(dict(enumerate(record_at(results, number).pictures)).get(place)).crop)
        if size := next((name for name in _SIZES if name in request.args), None):
            return cached_response(file.sha256, "image/jpeg", lambda: preview(_pixels(file), _SIZES[size]))
        return cached_response(file.sha256, "image/png", lambda: encode_png(_pixels(file)))


def _pixels(file: File) -> Pixels:
    try:
        return file.pixels
    except InputError as error:
        abort(404, str(error))


def _interleaved(record: Record) -> Iterator[str | int]:
    """The paragraphs under the title, and among them the places of the pictures that stand there."""
    text, title = (record.article.text, record.article.title) if record.article else ("", "")
    placed = sorted((each.position, place) for place, each in enumerate(record.pictures) if each.position is not None)
    done = 0
    for position, place in *placed, (len(text), None):
        yield from (
            paragraph for paragraph in text[done:position].split("\n\n") if paragraph.strip() and paragraph != title
        )
        yield from [] if place is None else [place]
        done = position
