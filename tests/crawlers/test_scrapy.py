"""Real crawls of a site on loopback."""

import json
import re
import subprocess
import sys

import pytest

from tests.batch.inputs import article, checked, prose
from tests.capture.pages import page, png
from tests.command import ROOT

pytest.importorskip("scrapy")

PIPELINE_ALONE = """
import asyncio, time, scrapy

class Spider(scrapy.Spider):
    name = "alone"
    custom_settings = {"ITEM_PIPELINES": {"imgfilter.crawlers.scrapy.Pipeline": 300}, "TELNETCONSOLE_ENABLED": False}

    async def start(self):
        self.beating = asyncio.ensure_future(self.beat())
        for path in "heron", "stork":
            yield scrapy.Request(self.url + path)
        yield {"url": self.url + "own", "html": "<p>A heron of our own."}
        yield {"price": 3}

    async def beat(self):
        while True:
            await asyncio.sleep(0.01)
            self.crawler.stats.inc_value("beats")

    def parse(self, response):
        yield {"url": response.url}
"""

WITH_PLAYWRIGHT = """
import scrapy
from imgfilter.render import find_browser

class Spider(scrapy.Spider):
    name = "live"
    custom_settings = {
        "ADDONS": {"imgfilter.crawlers.scrapy.Addon": 0},
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": find_browser()},
        "TELNETCONSOLE_ENABLED": False,
    }

    async def start(self):
        for seed in 1, 2:
            yield scrapy.Request(f"{self.url}{seed}", meta={"playwright": True, "playwright_include_page": seed == 1})

    async def parse(self, response):
        if page := response.meta.get("playwright_page"):
            await page.close()
        return [{}]
"""


@pytest.fixture
def birds(site):
    site.add("/", article("Birds", "<a href=/heron>One</a> <a href=/stork>Two</a> <a href=/shy>Three</a>"))
    site.add("/heron", article("The heron", prose(1), picture="<img src=1.png>"))
    site.add("/stork", article("The stork", prose(2), picture="<img src=2.png>"))
    site.add("/shy", article("A shy heron", prose(3), picture="<img src=2.png>"), x_robots_tag="noimageai")
    for seed in 1, 2:
        site.add(f"/{seed}.png", png(seed))
    return site


def crawl(spider, site, folder):
    """The items, and the whole numbers in the stats."""
    settings = "-s", "IMGFILTER_QUERY=heron", "-s", "IMGFILTER_OUTPUT=out", "-s", "IMGFILTER_MIN_SIZE=60"
    settings += "-s", "REMOTE_CONTROL_ENABLED=0"
    command = [sys.executable, "-m", "scrapy", "runspider", spider, "-a", f"url={site.url}/", "-o", "items.jsonl"]
    log = subprocess.run([*command, *settings, "-L", "INFO"], cwd=folder, capture_output=True, text=True, timeout=200)
    assert not re.search("ERROR", log.stderr), log.stderr
    items = list(map(json.loads, (folder / "items.jsonl").read_text().splitlines()))
    return items, {name: int(value) for name, value in re.findall(r"'([\w/]+)': (\d+)[,}]", log.stderr)}


def test_addon(birds, tmp_path):
    items, stats = crawl(ROOT / "examples" / "scrapy_spider.py", birds, tmp_path)
    assert {item["title"]: len(item["imgfilter"]["pictures"]) for item in items} == {"The heron": 1, "A shy heron": 0}
    counts = [stats[f"imgfilter/{name}"] for name in ("pages", "ok", "filtered", "pictures", "items_dropped")]
    assert (counts, stats["item_dropped_count"]) == ([4, 2, 2, 1, 2], 2)
    assert [birds.paths.count(path) for path in ("/", "/heron", "/stork", "/shy")] == [1, 1, 1, 1]
    assert "noimageai" in checked(tmp_path / "out")[f"{birds.url}/shy"]["skipped"]


def test_pipeline_alone(birds, tmp_path):
    (tmp_path / "spider.py").write_text(PIPELINE_ALONE)
    items, stats = crawl(tmp_path / "spider.py", birds, tmp_path)
    assert {item.get("url") for item in items} == {f"{birds.url}/heron", f"{birds.url}/own", None}
    assert (stats["imgfilter/items_without_page"], birds.paths.count("/heron")) == (1, 1)
    assert stats["beats"] > 30  # the reactor went on while the browser started and worked
    assert len(checked(tmp_path / "out")) == 3


def test_scrapy_playwright(birds, tmp_path):
    pytest.importorskip("scrapy_playwright")
    for seed in 1, 2:
        birds.add(f"/{seed}", page(f"<p>A heron.</p><script>document.write('<img src={seed}.png>')</script>"))
    (tmp_path / "spider.py").write_text(WITH_PLAYWRIGHT)
    items, _ = crawl(tmp_path / "spider.py", birds, tmp_path)
    assert [len(item["imgfilter"]["pictures"]) for item in items] == [1, 1]
    assert [birds.paths.count(path) for path in ("/1", "/2", "/1.png")] == [1, 1, 1]


FAILING = """
import scrapy

class Spider(scrapy.Spider):
    name = "failing"
    custom_settings = {"ADDONS": {"imgfilter.crawlers.scrapy.Addon": 0}, "TELNETCONSOLE_ENABLED": False}

    async def start(self):
        for path in "heron", "gone":
            yield scrapy.Request(self.url + path)

    def parse(self, response):
        raise ValueError
"""


def test_a_404_is_an_error_and_a_raising_callback_loses_no_page(birds, tmp_path):
    (tmp_path / "spider.py").write_text(FAILING)
    command = [sys.executable, "-m", "scrapy", "runspider", "spider.py", "-a", f"url={birds.url}/"]
    settings = "-s", "IMGFILTER_NO_BROWSER=1", "-s", "REMOTE_CONTROL_ENABLED=0"
    subprocess.run([*command, *settings], cwd=tmp_path, capture_output=True, timeout=200)
    lines = checked(tmp_path / "imgfilter-out")
    assert (len(lines[f"{birds.url}/heron"]["pictures"]), lines[f"{birds.url}/gone"]["cause"]) == (1, "HTTP 404")
