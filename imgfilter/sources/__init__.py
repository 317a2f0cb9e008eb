"""Turn what people hand over (files, folders, URLs, lists, strings) into sources, each one page or screenshot."""

from imgfilter.sources.discovery import as_source, find_sources, find_sources_by_input
from imgfilter.sources.kinds import DataSource, FailedSource, FileSource, Source, UrlSource
from imgfilter.sources.mhtml import main_document

__all__ = [
    "DataSource",
    "FailedSource",
    "FileSource",
    "Source",
    "UrlSource",
    "as_source",
    "find_sources",
    "find_sources_by_input",
    "main_document",
]
