"""Keep the pages that Crawlee visits.

python examples/crawlee_crawler.py https://example.com/
"""

import asyncio
import sys

from crawlee.crawlers import PlaywrightCrawler, PlaywrightCrawlingContext

from imgfilter.crawlers import Collector
from imgfilter.render import find_browser


async def main() -> None:
    crawler = PlaywrightCrawler(browser_launch_options={"executable_path": find_browser()})
    with Collector("imgfilter-out") as collector:

        @crawler.router.default_handler
        async def keep(context: PlaywrightCrawlingContext) -> None:
            await collector.aadd_page(context.page, context.response)
            await context.enqueue_links()

        await crawler.run(sys.argv[1:])


asyncio.run(main())
