"""Survey a page again, this time with each element's box and style in its HTML."""

from collections.abc import Callable

from playwright.async_api import CDPSession

from imgfilter.model import Layout
from imgfilter.options import Options
from imgfilter.render.capture import read_layout
from imgfilter.render.world import World, script


class _LookingWorld(World):
    @classmethod
    async def enter(cls, session: CDPSession, frame: str) -> World:
        world = await super().enter(session, frame)
        await world._evaluate(script("looks.js"))
        return world

    async def surveyed_frame(self, index: int) -> World:
        return await self.enter(self.session, (await super().surveyed_frame(index)).frame)


async def read_looks(
    session: CDPSession, plain: Layout, options: Options, restore_urls: Callable[[str], str]
) -> Layout:
    """The same stretch of the page as `plain` covers."""
    frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
    world = await _LookingWorld.enter(session, frame)
    return await read_layout(world, options, round(plain.height / plain.scale), restore_urls, stopped=plain.truncated)
