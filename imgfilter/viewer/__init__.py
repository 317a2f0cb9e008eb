"""A local web page for an output folder."""

from imgfilter.viewer.server import Viewer

__all__ = ["Viewer"]
