"""From a page to its layout and pixels. This is the only place that knows the browser."""

from imgfilter.render.locate import find_browser

__all__ = ["find_browser"]
