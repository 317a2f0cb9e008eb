"""Pixels to boxes."""

from imgfilter.pictures.finding import Detection, check_options, detect, find_pictures
from imgfilter.pictures.order import order_filter

__all__ = ["Detection", "check_options", "detect", "find_pictures", "order_filter"]
