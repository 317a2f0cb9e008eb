"""Keep the pages that a script of your own visits.

python examples/playwright_script.py https://example.com/ https://example.com/news
"""

import sys

from playwright.sync_api import sync_playwright

from imgfilter.crawlers import Collector
from imgfilter.render import find_browser

with sync_playwright() as playwright, Collector("imgfilter-out") as collector:
    page = playwright.chromium.launch(executable_path=find_browser()).new_page()
    for url in sys.argv[1:]:
        record = collector.add_page(page, page.goto(url))
        print(record.source, record.status, len(record.pictures))
