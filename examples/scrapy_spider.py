"""Crawl a site, and keep the pictures and text of its pages.

scrapy runspider examples/scrapy_spider.py -a url=https://example.com/ -s IMGFILTER_QUERY="heron OR stork"
"""

from typing import ClassVar
from urllib.parse import urlsplit

import scrapy
from scrapy.linkextractors import LinkExtractor


class SiteSpider(scrapy.Spider):
    name = "site"
    custom_settings: ClassVar = {
        "ADDONS": {"imgfilter.crawlers.scrapy.Addon": 0},
        "LOG_LEVEL": "INFO",  # the default would print each page's whole record
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }

    def __init__(self, url, **settings):
        super().__init__(**settings)
        self.start_urls, self.allowed_domains = [url], [urlsplit(url).hostname]

    def parse(self, response):
        if isinstance(response, scrapy.http.HtmlResponse):
            yield {"title": response.css("title::text").get()}
            yield from response.follow_all(LinkExtractor().extract_links(response))
