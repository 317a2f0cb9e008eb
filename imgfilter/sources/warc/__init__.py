"""Web archives: WARC files, plain or packed with gzip or zstd, and WACZ files."""

from imgfilter.sources.warc.catalogue import Catalogue
from imgfilter.sources.warc.pages import pages_in

__all__ = ["Catalogue", "pages_in"]
