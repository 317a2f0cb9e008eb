"""OCR of our own text regions against rapidocr over the tiled page: `python -m bench.ocr CORPUS`.

The corpus's pages are rendered with the network off, and the browser tells where each character stands.
"""

import os
import time
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from rapidfuzz.distance import Levenshtein

from bench.measuring import corpus_parser
from imgfilter.images import decode_pixels
from imgfilter.model import Box, Pixels
from imgfilter.pictures.text_regions import find_text
from imgfilter.render import find_browser
from imgfilter.text.ocr import read_lines

WIDTH, HEIGHT = 1280, 1900
TILE, OVERLAP = 1000, 100
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]

_CHARACTERS = """() => {
  const found = [], range = document.createRange(), walker = document.createTreeWalker(document.body, 4);
  for (let node; node = walker.nextNode(); ) {
    if (!node.parentElement.checkVisibility({opacityProperty: true, visibilityProperty: true})) continue;
    for (let at = 0; at < node.length; at++) {
      range.setStart(node, at); range.setEnd(node, at + 1);
      const box = range.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
      if (box.width && y < innerHeight && document.elementFromPoint(x, y) === node.parentElement)
        found.push([node.data[at], x, y]);
    }
  }
  return found;
}"""

Character = tuple[str, float, float]
Reading = list[tuple[Box, str]]


def render(paths: list[Path]) -> Iterator[tuple[Pixels, list[Character]]]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=OFFLINE)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, offline=True)
        for path in paths:
            page.goto(path.resolve().as_uri())
            yield decode_pixels(page.screenshot(), path.name), page.evaluate(_CHARACTERS)


def ours(pixels: Pixels) -> Reading:
    return read_lines(pixels, find_text(pixels))


def tiled_rapidocr() -> Callable[[Pixels], Reading]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import rapidocr

    # Given their paths, rapidocr never looks for its models online.
    models = Path(rapidocr.__file__).with_name("models")
    paths = {f"{step}.model_path": str(max(models.glob(f"*_{step.lower()}*"))) for step in ("Det", "Cls", "Rec")}
    engine = rapidocr.RapidOCR(params={"Global.log_level": "error", **paths})

    def read(pixels: Pixels) -> Reading:
        reading = []
        for top in range(0, max(1, len(pixels) - OVERLAP), TILE - OVERLAP):
            result = engine(np.ascontiguousarray(pixels[top : top + TILE, :, ::-1]))
            for corners, text in zip(result.boxes if result.txts else (), result.txts or (), strict=True):
                (x0, y0), (x1, y1) = corners.min(axis=0), corners.max(axis=0)
                middle = (y0 + y1) / 2
                if (not top or middle >= OVERLAP / 2) and (top + TILE >= len(pixels) or middle < TILE - OVERLAP / 2):
                    reading.append(((x0, y0 + top, x1, y1 + top), text))
        return reading

    return read


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def count_errors(reading: Reading, characters: list[Character]) -> tuple[int, int]:
    """Wrong letters and digits, and all of them. A box over no known text is not judged: it may read a picture."""
    known = [(letters, x, y) for character, x, y in characters if (letters := _letters(character))]
    unread, errors = known, 0
    for (x0, y0, x1, y1), text in reading:
        inside = {(letters, x, y) for letters, x, y in unread if x0 <= x < x1 and y0 <= y < y1}
        if inside:
            errors += Levenshtein.distance(_letters(text), "".join(one[0] for one in unread if one in inside))
            unread = [one for one in unread if one not in inside]
    return errors + len(unread), len(known)


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--pages", default="1::6", help="a slice of the corpus's pages, in order of name")
    args = parser.parse_args()
    part = slice(*(int(bound) if bound else None for bound in args.pages.split(":")))
    pages = list(render(sorted((args.corpus / "pages").glob("*.mhtml"))[part]))
    results = {}
    for name, read in {"rapidocr, tiled": tiled_rapidocr(), "imgfilter": ours}.items():
        read(pages[0][0][:200])
        start, start_cpu = time.perf_counter(), time.process_time()
        readings = [read(pixels) for pixels, _ in pages]
        times = time.perf_counter() - start, time.process_time() - start_cpu
        counts = np.array([count_errors(reading, page[1]) for reading, page in zip(readings, pages, strict=True)])
        results[name] = (*times, *counts.sum(axis=0))
    peer, peer_cpu, _, total = results["rapidocr, tiled"]
    print(f"{len(pages)} pages, {total:.0f} characters\n")
    print("| reader | character error rate | seconds a page | speed | speed by CPU time |\n|---|--:|--:|--:|--:|")
    for name, (seconds, cpu, errors, _) in results.items():
        speeds = f"{peer / seconds:.1f}x | {peer_cpu / cpu:.1f}x"
        print(f"| {name} | {errors / total:.2%} | {seconds / len(pages):.2f} | {speeds} |")


if __name__ == "__main__":
    main()
