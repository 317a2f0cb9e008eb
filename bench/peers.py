"""What a user might write in imgfilter's place. Each imports only what it needs, and also runs as a script."""

import json
import re
import sys
from pathlib import Path

# What trafilatura needs to give about as much as a record holds.
IN_FULL = {"output_format": "markdown", "with_metadata": True, "include_links": True, "include_images": True}


def median(pixels):
    from scipy import ndimage

    return ndimage.median_filter(pixels, 9, axes=1, mode="nearest")


def save(pixels, path) -> None:
    from PIL import Image

    Image.fromarray(pixels).save(path)


def median_file(path, out) -> None:
    import numpy as np
    from PIL import Image

    save(median(np.asarray(Image.open(path))), Path(out, "median.png"))


def opencv_boxes(image, scale: float = 1) -> list[list[int]]:
    """The best short OpenCV recipe on the corpus: solid regions in which neighbouring pixels differ. `image` is BGR."""
    import cv2
    import numpy as np

    if scale != 1:
        image = cv2.resize(image, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
    mask = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    mask = cv2.compare(cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), 0, cv2.CMP_GT)
    for operation, side in (cv2.MORPH_CLOSE, 3), (cv2.MORPH_OPEN, 11):
        mask = cv2.morphologyEx(mask, operation, np.ones((side, side), np.uint8))
    boxes = []
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        x0, y0, x1, y1 = x + 1, y + 1, x + width - 1, y + height - 1  # the gradient reaches a pixel past each side
        if min(width, height) - 2 >= 48:
            greens = image[y0:y1:2, x0:x1:2, 1]
            if np.bincount(greens.ravel()).max() <= 0.45 * greens.size:  # one level fills a panel of text
                boxes.append([round(side * scale) for side in (x0, y0, x1, y1)])
    return boxes


def opencv(folder, out) -> None:
    """On one thread, with OpenCV's default PNG settings, which are its fastest. It takes every page for 1x."""
    import cv2

    cv2.setNumThreads(1)
    for path in Path(folder).glob("*.png"):
        image = cv2.imread(str(path))
        for number, (x0, y0, x1, y1) in enumerate(opencv_boxes(image)):
            cv2.imwrite(f"{out}/{path.stem}-{number}.png", image[y0:y1, x0:x1])


def playwright(*paths) -> None:
    screenshots([Path(path).as_uri() for path in paths], 3)


def screenshots(urls, at_a_time: int) -> None:
    """The usual script: a new context for each page, a wait for `load`, and a screenshot of it all."""
    import asyncio

    from playwright.async_api import async_playwright

    from imgfilter.render import find_browser

    no_network = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]
    left = iter(urls)

    async def work(browser) -> None:
        for url in left:
            async with await browser.new_context(viewport={"width": 1280, "height": 800}) as context:
                page = await context.new_page()
                await page.goto(url)
                await page.screenshot(full_page=True)

    async def run() -> None:
        async with async_playwright() as driver:
            browser = await driver.chromium.launch(executable_path=find_browser(), args=no_network)
            await asyncio.gather(*(work(browser) for _ in range(at_a_time)))

    asyncio.run(run())


def trafilatura(folder, settings=None) -> None:
    from trafilatura import extract

    for path in Path(folder).glob("*.html"):
        extract(path.read_bytes(), **settings or {})


def trafilatura_warc(path, out) -> None:
    """As datatrove does it, but with the fastest reader of archives."""
    from fastwarc import ArchiveIterator, WarcRecordType
    from trafilatura import extract

    with Path(path).open("rb") as archive, Path(out, "texts.jsonl").open("w") as texts:
        for record in ArchiveIterator(archive, WarcRecordType.response):
            texts.write(json.dumps({"url": record.headers["WARC-Target-URI"], "text": extract(record.reader.read())}))


def trafilatura_in_full(folder) -> None:
    trafilatura(folder, IN_FULL)


class TrafilaturaAddon:
    """In place of imgfilter's, for the same Scrapy spider."""

    def update_settings(self, settings) -> None:
        settings["SPIDER_MIDDLEWARES"][TrafilaturaAddon] = 1

    def process_spider_input(self, response) -> None:
        from trafilatura import extract

        extract(response.body, **IN_FULL)


def svm(path) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC
    from trafilatura import extract

    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    LinearSVC().fit(
        TfidfVectorizer().fit_transform(extract(row["html"]) for row in rows), [row["label"] for row in rows]
    )


def parquet(folder, out) -> None:
    """It holds all rows in memory, and checks no file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with Path(folder, "records.jsonl").open() as file:
        rows = [
            {"image": Path(folder, picture["file"]).read_bytes(), "url": picture["url"], "caption": picture["context"]}
            for line in map(json.loads, file)
            for picture in line["pictures"]
        ]
    pq.write_table(pa.Table.from_pylist(rows), Path(out, "pictures.parquet"), use_dictionary=False)


def scan(folder, word: str) -> list[str]:
    with Path(folder, "records.jsonl").open() as file:
        return [line["source"] for line in map(json.loads, file) if re.search(rf"\b{word}\b", line["article"]["text"])]


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
