"""One source to what an output folder stores, as batches and crawlers need it."""

from __future__ import annotations

import logging
from dataclasses import replace

from imgfilter.causes import Cause
from imgfilter.errors import ImgfilterError, InputError, NoOcrError
from imgfilter.options import Options
from imgfilter.pipeline.extractor import Extractor, Outcome
from imgfilter.record import Article, Picture, Record
from imgfilter.sources import Source


def work(extractor: Extractor, source: Source) -> Outcome:
    """Raises only for a wrong call or set-up, which would fail every other input too."""
    try:
        record, asked = extractor.outcome(source)
        return Outcome(ready_to_store(record), asked)
    except NoOcrError as error:
        if extractor.options.ocr:
            raise
        return failure(source, extractor.options, Cause.NO_OCR, str(error))
    except InputError as error:
        return failure(source, extractor.options, error.cause, error.detail)
    except ImgfilterError:
        raise
    except Exception as error:
        logging.getLogger("imgfilter").debug("%s failed", source.name, exc_info=True)
        cause = Cause.OUT_OF_MEMORY if isinstance(error, MemoryError) else Cause.INTERNAL
        return failure(source, extractor.options, cause, repr(error))


def failure(source: Source, options: Options, cause: Cause, detail: str) -> Outcome:
    record = Record(source=source.name, options=options, warc=source.warc)
    return Outcome(record.failed(InputError(source.name, cause, detail)))


def ready_to_store(record: Record) -> Record:
    """With its fingerprints, its files encoded and its article worked out, so that the one writer has little to do."""
    fingerprint = None
    if record.article and record.status == "ok":
        from imgfilter.duplicates.texts import text_fingerprint

        fingerprint = text_fingerprint(record.article.text)
    article = record.article and Article.from_json(record.article.to_json())
    record = replace(
        record, article=article, fingerprint=fingerprint, pictures=list(map(_fingerprinted, record.pictures))
    )
    return record.with_files(lambda _, file: file.encoded())


def _fingerprinted(picture: Picture) -> Picture:
    from imgfilter.duplicates.pictures import picture_fingerprint

    return (
        replace(picture, fingerprint=picture_fingerprint(picture.crop.pixels))
        if picture.crop and not picture.fingerprint
        else picture
    )
