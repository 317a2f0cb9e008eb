"""Stages for the crawler that you have: Scrapy, or anything that drives Playwright."""

from imgfilter.crawlers.collector import Collector
from imgfilter.crawlers.live import acapture, capture

__all__ = ["Collector", "acapture", "capture"]
