"""Turn what people hand over (files, folders, URLs, lists, strings) into sources, each one page or screenshot."""

from imgfilter.sources.base import FailedSource, Source
from imgfilter.sources.discovery import Inputs, SourceLike, as_source, find_sources
from imgfilter.sources.files import DataSource, FileSource
from imgfilter.sources.urls import UrlSource

__all__ = [
    "DataSource",
    "FailedSource",
    "FileSource",
    "Inputs",
    "Source",
    "SourceLike",
    "UrlSource",
    "as_source",
    "find_sources",
]
