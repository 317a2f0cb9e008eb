"""Find an output folder's pages by their cleaned text, and its pictures by their traits."""

from imgfilter.search.index import Filters, Hit, Index

__all__ = ["Filters", "Hit", "Index"]
