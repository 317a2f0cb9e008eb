"""Read the layout of a loaded page."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from imgfilter.images import MAX_PIXELS
from imgfilter.model import NODE_ATTRIBUTE, Box, Element, Layout
from imgfilter.options import Options
from imgfilter.render.context import IsolatedContext

_LEAST_ELEMENT = 8  # CSS pixels; icons are listed too, so that a detection on them can be named
_MAX_FRAMES = 200


async def read_layout(
    context: IsolatedContext, options: Options, limit: int, restore_urls: Callable[[str], str], *, stopped: bool
) -> Layout:
    """Survey the page down to `limit` CSS pixels, in one round trip and one more for each visible frame.

    `stopped` says that the page was still growing.
    """
    elements: list[dict[str, Any]] = []
    lines: list[list[float]] = []
    unexplained: list[list[float]] = []
    missing: set[str] = set()
    frames_left = _MAX_FRAMES

    async def survey(context: IsolatedContext, **where: Any) -> dict[str, Any]:
        nonlocal frames_left
        least = min(_LEAST_ELEMENT, options.min_size)
        settings = {"attribute": NODE_ATTRIBUTE, "firstNode": len(elements), "least": least, "limit": limit}
        seen: dict[str, Any] = json.loads(restore_urls(await context.call("survey", settings | where)))
        elements.extend(seen["elements"])
        lines.extend(seen["lines"])
        unexplained.extend(seen["unexplained"])
        missing.update(seen["missing"])
        for index, frame in enumerate(seen["frames"][: max(frames_left, 0)]):
            frames_left -= 1
            with suppress(Error):  # a frame that is gone or has failed leaves a gap, and no more
                inner = await context.surveyed_frame(index)
                seen["html"][index] += "".join(
                    (await survey(inner, origin=frame["origin"], view=frame["view"]))["html"]
                )
        return seen

    page = await survey(context, origin=(0, 0), maxArea=MAX_PIXELS / options.page_scale**2)
    scale = options.page_scale

    def pixels(box: list[float]) -> Box:
        x0, y0, x1, y1 = (math.floor(edge * scale + 0.5) for edge in box)
        return x0, y0, x1, y1

    def element(part: dict[str, Any]) -> Element:
        natural = part.get("natural")
        known = {name: part.get(name) for name in ("url", "alt", "link")}
        size = (natural[0], natural[1]) if natural else None
        box, is_sprite = pixels(part["box"]), part.get("isSprite", False)
        known["overlaid"] = (tuple(part["path"]), part.get("pseudo", "")) if part.get("path") else None
        return Element(node=part["node"], kind=part["kind"], box=box, natural_size=size, is_sprite=is_sprite, **known)

    return Layout(
        html="".join(page["html"]),
        width=math.floor(page["width"] * scale),
        height=math.floor(page["height"] * scale),
        scale=scale,
        truncated=stopped or page["truncated"],
        elements=tuple(map(element, elements)),
        lines=tuple(map(pixels, lines)),
        unexplained=tuple(map(pixels, unexplained)),
        missing=frozenset(missing),
    )
