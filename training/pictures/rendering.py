"""Screenshots of a local page with one layer after another hidden, which show what each element paints."""

import base64
import mimetypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
from playwright.sync_api import Browser, Route, sync_playwright
from playwright.sync_api import TimeoutError as BrowserTimeout

from imgfilter.images import decode_pixels
from imgfilter.render import find_browser

ORIGIN = "http://pages.test/"
"""Where pages are served, by intercepting the browser's requests. No name is ever looked up."""

NO_NETWORK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]

Files = Callable[[str], bytes | None]
"""The bytes at a path under ORIGIN."""

_LIST_ELEMENTS = Path(__file__).with_name("elements.js").read_text()
# Important rules in a layer outrank the page's own.
_ADD_RULES = (
    "rules => document.adoptedStyleSheets.push((s => (s.replaceSync(`@layer{${rules}}`), s))(new CSSStyleSheet))"
)
_HOLD_STILL = """*, ::before, ::after {transition: none !important; background-attachment: scroll !important}
    noscript {display: none !important}"""
_LOAD_ALL = """async () => {
  for (const image of document.images) image.loading = "eager";
  const loaded = [document.fonts.ready, ...[...document.images].map(image => image.decode())];
  await Promise.allSettled(loaded);
  for (const animation of document.getAnimations()) try { animation.finish() } catch { animation.cancel() }
}"""
_FIGURE_TOPS = """() => [...document.querySelectorAll("img, svg, object")].map(each => each.getBoundingClientRect())
  .filter(box => box.height > 100 && box.width > 100).map(box => box.top)"""


def _hiding_backgrounds(layer: str) -> str:
    parts = f"[data-background={layer}], [data-backgroundbefore={layer}]::before, [data-backgroundafter={layer}]::after"
    return parts + " {background-image: none !important}"


# From the viewer inwards.
_HIDING = {
    "text": "*, ::before, ::after {-webkit-text-fill-color: #0000 !important; text-shadow: none !important}",
    "front": "[data-front] {object-position: 99999px 99999px !important} svg[data-front] {opacity: 0 !important}",
    "back": _hiding_backgrounds("back"),
    "backdrop": _hiding_backgrounds("backdrop"),
}


@dataclass(frozen=True)
class Screen:
    """`width` and the greatest `height` are in CSS pixels. `dark` has the browser darken a light page."""

    width: int
    height: int
    scale: float = 1
    dark: bool = False


@dataclass(frozen=True)
class Element:
    """`names` are its file's name, its id and its classes."""

    layer: str
    box: list[int]
    names: str


@dataclass(frozen=True)
class Rendering:
    """`layers` has, for each layer that the page has, its screenshots before and after that layer was hidden."""

    scale: float
    screenshot: np.ndarray
    layers: dict[str, tuple[np.ndarray, np.ndarray]]
    elements: list[Element]
    frames: list[list[int]]
    lines: list[list[int]]


@contextmanager
def offline_browser() -> Iterator[Browser]:
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=find_browser(), args=NO_NETWORK)


def files_in(folder: Path, *others: Path) -> Files:
    """What `folder` lacks is taken from the same place in one of the others, as if all were installed together."""

    def read(path: str) -> bytes | None:
        if not (target := (folder / path).resolve()).is_relative_to(folder.resolve()):
            return None
        files = (root / target.relative_to(folder.resolve()) for root in (folder, *others))
        return next((file.read_bytes() for file in files if file.is_file()), None)

    return read


def render(
    browser: Browser,
    url: str,
    files: Files,
    screen: Screen,
    choose_top: Callable[[list[float]], float] = lambda _: 0,
) -> Rendering:
    """`url` is under ORIGIN, or names an MHTML file. No script of the page runs.

    Given where the page's figures start, `choose_top` says where the screenshot does.
    """

    def serve(route: Route) -> None:
        asked = route.request.url
        if asked == url and url.startswith("file:"):
            route.continue_()
        elif asked.startswith(ORIGIN) and (body := files(path := unquote(urlsplit(asked).path[1:]))) is not None:
            kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
            route.fulfill(body=body, content_type=kind, headers={"Content-Security-Policy": "script-src 'none'"})
        else:
            route.abort()

    size = {"width": screen.width, "height": min(screen.height, 800)}
    with browser.new_context(viewport=size) as context:
        context.route("**/*", serve)
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Emulation.setDeviceMetricsOverride", size | {"deviceScaleFactor": screen.scale, "mobile": False})
        session.send("Emulation.setAutoDarkModeOverride", {"enabled": screen.dark})
        with suppress(BrowserTimeout):
            page.goto(url, timeout=15_000)
        page.evaluate(_ADD_RULES, _HOLD_STILL)
        page.evaluate(_LOAD_ALL)

        def shoot(top: int, height: int) -> bytes:
            clip = {"x": 0, "y": top, "width": screen.width, "height": height, "scale": 1}
            settings = {"clip": clip, "captureBeyondViewport": True, "optimizeForSpeed": True}
            return base64.b64decode(session.send("Page.captureScreenshot", settings)["data"])

        shoot(0, 8)  # the first screenshot changes the default fonts, and so the layout
        whole = page.evaluate("Math.max(document.documentElement.scrollHeight, document.body.scrollHeight)")
        height = min(whole, screen.height)
        top = round(max(0, min(choose_top(page.evaluate(_FIGURE_TOPS)), whole - height)))
        found = page.evaluate(_LIST_ELEMENTS, [top, height])
        screenshot = before = decode_pixels(shoot(top, height), url)
        layers = {}
        for layer, rules in _HIDING.items():
            if layer == "text" or any(element["layer"] == layer for element in found["elements"]):
                page.evaluate(_ADD_RULES, rules)
                layers[layer] = before, (before := decode_pixels(shoot(top, height), url))

    def in_pixels(box: list[float]) -> list[int]:
        return np.minimum(np.multiply(box, screen.scale) + 0.5, screenshot.shape[1::-1] * 2).astype(int).tolist()

    elements = [Element(each["layer"], in_pixels(each["box"]), each["names"]) for each in found["elements"]]
    frames, lines = (list(map(in_pixels, found[name])) for name in ("frames", "lines"))
    return Rendering(screen.scale, screenshot, layers, elements, frames, lines)
