"""Survey a page again, this time with each element's box and style in its HTML."""

from collections.abc import Callable

from playwright.async_api import CDPSession

from imgfilter.model import Layout
from imgfilter.options import Options
from imgfilter.render.context import IsolatedContext, script
from imgfilter.render.layout import read_layout


class _StyledContext(IsolatedContext):
    @classmethod
    async def enter(cls, session: CDPSession, frame: str) -> IsolatedContext:
        context = await super().enter(session, frame)
        await context._evaluate(script("styles.js"))
        return context

    async def surveyed_frame(self, index: int) -> IsolatedContext:
        return await self.enter(self.session, (await super().surveyed_frame(index)).frame)


async def read_styled_layout(
    session: CDPSession, plain: Layout, options: Options, restore_urls: Callable[[str], str]
) -> Layout:
    """The same stretch of the page as `plain` covers."""
    frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
    context = await _StyledContext.enter(session, frame)
    return await read_layout(context, options, round(plain.height / plain.scale), restore_urls, stopped=plain.truncated)
