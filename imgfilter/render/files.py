"""The files that a loaded page holds in memory."""

import base64
from contextlib import suppress

from playwright.async_api import CDPSession, Error

from imgfilter.model import Resource


async def loaded_files(session: CDPSession, urls: set[str]) -> dict[str, Resource]:
    """Those of the files that the page holds in memory. Nothing is downloaded again."""
    await session.send("Page.enable")
    found: dict[str, Resource] = {}

    async def read(frame: str, url: str, content_type: str) -> None:
        with suppress(Error):
            held = await session.send("Page.getResourceContent", {"frameId": frame, "url": url})
            body = base64.b64decode(held["content"]) if held["base64Encoded"] else held["content"].encode()
            found[url] = Resource(body, content_type)

    trees = [(await session.send("Page.getResourceTree"))["frameTree"]]
    for tree in trees:
        trees += tree.get("childFrames", ())
        wanted = [each for each in tree["resources"] if each["url"] in urls and each["url"] not in found]
        for resource in wanted:
            await read(tree["frame"]["id"], resource["url"], resource["mimeType"])
    return found
