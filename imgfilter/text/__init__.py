"""HTML -> blocks -> `Article`; words; the query; OCR."""

from imgfilter.text.article import Article, clean
from imgfilter.text.links import Link
from imgfilter.text.query import Match, Query

__all__ = ["Article", "Link", "Match", "Query", "clean"]
