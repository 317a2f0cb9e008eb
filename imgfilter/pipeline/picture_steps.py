"""Find a capture's pictures in the way that it allows, and choose among them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from imgfilter.capture import Capture
from imgfilter.causes import Cause
from imgfilter.net.opt_outs import opt_outs
from imgfilter.options import Options
from imgfilter.pipeline.opting_out import page_opt_out
from imgfilter.pipeline.warming import load_picture_kernels
from imgfilter.record import BytesFile, Picture, PixelsFile, Record

if TYPE_CHECKING:
    from imgfilter.pipeline.choosing import Chooser
    from imgfilter.text import ParsedArticle


class PictureSteps:
    """Raises ArgumentError for a bad setting."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._chooser: Chooser | None = None
        if not options.text_only:
            from imgfilter.pictures import check_options

            check_options(options)
        if options.where is not None:
            from imgfilter.pipeline import choosing

            self._chooser = choosing.Chooser(options.where, options)

    def run(self, record: Record, capture: Capture, article: ParsedArticle | None) -> Record:
        options = self._options
        if capture.picture:
            record = replace(record, robots=opt_outs(capture.headers))
        if skipped := page_opt_out(record, capture):
            return replace(record, skipped=skipped)
        record = self._find(record, capture, article)
        record = replace(record, pictures=list(map(_with_sharpness, record.pictures)))
        if self._chooser:
            record = self._chooser.choose(record)
        causes = [
            *(error.cause for error in capture.failures.values()),
            *(each.cause for each in record.failed_pictures),
        ]
        record = replace(
            record, incomplete=any(cause and (cause.is_transient or cause == Cause.TIME_OUT) for cause in causes)
        )
        # A kept page would hold the pictures that were skipped.
        if options.keep_page and capture.layout and not record.skipped:
            mhtml = capture.mhtml()
            archive = None if mhtml is None else BytesFile(mhtml, ".mhtml")
            record = replace(record, screenshot_file=PixelsFile(capture.screenshot()), mhtml_file=archive)
        return record

    def _find(self, record: Record, capture: Capture, article: ParsedArticle | None) -> Record:
        from imgfilter.pipeline import file_pictures, page_pictures

        if capture.picture:
            return file_pictures.with_own_picture(record, capture, capture.picture)
        if not capture.has_pixels:
            return file_pictures.with_pictures(record, capture, article, self._chooser) if article else record
        load_picture_kernels(self._options)
        record = page_pictures.with_pictures(record, capture, article)
        if capture.printed and capture.printed.lines:
            from imgfilter.pipeline.printed_pictures import with_print

            min_size = self._options.min_size * (capture.scale or 1)
            pictures = with_print(record.pictures, capture.printed, capture.screenshot(), min_size)
            return replace(record, pictures=pictures)
        return record


def _with_sharpness(picture: Picture) -> Picture:
    from imgfilter.duplicates.pictures import sharpness

    return (
        replace(picture, sharpness=sharpness(picture.crop.pixels))
        if picture.crop and picture.sharpness is None
        else picture
    )
