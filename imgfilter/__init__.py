"""Keep what matters on a web page: its pictures and its text."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from imgfilter.errors import ArgumentError, ImgfilterError, InputError, SetupError
from imgfilter.version import __version__

if TYPE_CHECKING:
    from imgfilter.model import Picture as Picture
    from imgfilter.options import Options as Options
    from imgfilter.pictures import find_pictures as find_pictures
    from imgfilter.pictures import order_filter as order_filter
    from imgfilter.pipeline import Extractor as Extractor
    from imgfilter.pipeline import extract as extract
    from imgfilter.pipeline.splitting import split as split
    from imgfilter.record import Record as Record
    from imgfilter.subpages import SubPage as SubPage
    from imgfilter.text import Article as Article
    from imgfilter.text import Query as Query
    from imgfilter.text import clean as clean
    from imgfilter.topics.classifier import Classifier as Classifier

# Loaded on first use, so that importing the package costs neither numba nor a browser driver.
_HOMES = {
    "Article": "text",
    "Classifier": "topics.classifier",
    "Extractor": "pipeline",
    "Options": "options",
    "Picture": "model",
    "Query": "text",
    "Record": "record",
    "SubPage": "subpages",
    "clean": "text",
    "extract": "pipeline",
    "find_pictures": "pictures",
    "order_filter": "pictures",
    "split": "pipeline.splitting",
}

__all__ = ["ArgumentError", "ImgfilterError", "InputError", "SetupError", "__version__"]
__all__ += sorted(_HOMES.keys() - {"Classifier"})  # which needs an extra


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'imgfilter' has no attribute {name!r}")
    return getattr(import_module(f"imgfilter.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_HOMES})
