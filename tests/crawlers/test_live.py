"""Pages in a browser that is not ours."""

import asyncio
import os
import subprocess
import sys

import numpy as np
import pytest
from playwright import async_api, sync_api

from imgfilter.capture import browser as renderer
from imgfilter.crawlers import Collector, acapture, capture
from imgfilter.render import find_browser
from tests.batch.inputs import checked
from tests.capture.pages import gap, page, photo, png, shown
from tests.command import ROOT

STATE = """[document.documentElement.outerHTML, scrollY, innerWidth, innerHeight, devicePixelRatio, Object.keys(window),
    document.querySelector("input").value, document.activeElement.id, document.getAnimations().length]"""
BANNER = """<style>@keyframes spin {to {rotate: 1turn}} i {animation: spin 1s infinite}</style><i>New</i>
    <div class=cookie-banner style="position:fixed;inset:0;background:#0008">We use cookies. <input id=answer></div>"""


@pytest.fixture
def url(site, monkeypatch):
    monkeypatch.setattr(renderer, "Renderer", None)  # no second browser
    for seed in range(3):
        site.add(f"/{seed}.png", png(seed))
    pictures = f"<img src=0.png alt=First>{gap(9000)}<img src=1.png loading=lazy>{gap(50)}<img data-src=2.png>"
    return site.add("/", page(pictures + "<p>The harbour, as seen from the pier at dawn.</p>" + BANNER))


@pytest.mark.parametrize("scale", [1, 2])
def test_page_is_left_as_it_was(url, site, scale):
    with sync_api.sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_browser()).new_page(device_scale_factor=scale)
        tab.goto(url)
        tab.fill("input", "typed")
        tab.evaluate("scrollTo(0, 700)")
        before = tab.evaluate(STATE)
        record = capture(tab, originals=True, keep_page=True)
        assert tab.evaluate(STATE) == before
        assert tab.evaluate("new Promise((done) => setTimeout(done, 1, 'running'))") == "running"
        assert capture(tab, query="stork").status == "filtered"
        tab.close()
        assert capture(tab).cause == "browser"
    assert [picture.original.body for picture in record.pictures] == [png(0), png(1), png(2)]
    assert [picture.pixels.shape for picture in record.pictures] == [(120 * scale, 200 * scale, 3)] * 3
    assert np.abs(record.pictures[1].pixels[::scale, ::scale].astype(int) - photo(1)).mean() < 8
    assert (record.pictures[0].alt, site.paths.count("/")) == ("First", 1)


def test_asynchronous_page(url, tmp_path):
    async def crawl():
        async with async_api.async_playwright() as playwright:
            tab = await (await playwright.chromium.launch(executable_path=find_browser())).new_page()
            await tab.goto(url)
            with Collector(tmp_path) as collector:
                await collector.aadd_page(tab)
                await tab.evaluate("document.querySelector('img').remove()")
                await collector.aadd_page(tab)
            return await acapture(tab)

    assert shown(asyncio.run(crawl())) == [1, 2]
    assert len(checked(tmp_path)[url]["pictures"]) == 2


def test_example(url, site, tmp_path):
    shy = site.add("/shy", page("<img src=0.png>"), x_robots_tag="noai")
    command = [sys.executable, ROOT / "examples" / "playwright_script.py", url, shy]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == f"{url} ok 3\n{shy} ok 0\n"


def test_crawlee_example(url, site, tmp_path):
    pytest.importorskip("crawlee")
    start = site.add("/start", page("<img src=2.png><a href=/>More</a>"))
    command = [sys.executable, ROOT / "examples" / "crawlee_crawler.py", start]
    as_root = os.environ | {"CRAWLEE_DISABLE_BROWSER_SANDBOX": "1"}
    subprocess.run(command, cwd=tmp_path, check=True, timeout=200, env=as_root)
    lines = checked(tmp_path / "imgfilter-out")
    assert {source: len(line["pictures"]) for source, line in lines.items()} == {start: 1, url: 3}
    assert site.paths.count("/") == 1
