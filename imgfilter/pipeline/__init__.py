"""One source to one record. Every interface calls this."""

from imgfilter.pipeline.extractor import Extractor, extract

__all__ = ["Extractor", "extract"]
