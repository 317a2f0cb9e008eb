"""A captured page -> phone-sized sub-pages."""

from imgfilter.subpages.assembly import Method, split_page
from imgfilter.subpages.parts import Section, SemanticBlock, SubPage
from imgfilter.subpages.site import site_files

__all__ = ["Method", "Section", "SemanticBlock", "SubPage", "site_files", "split_page"]
