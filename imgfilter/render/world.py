"""Our scripts inside a frame, in a world of their own that the page's scripts cannot reach."""

from __future__ import annotations

import json
from functools import cache
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession, Error


@cache
def script(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


class World:
    def __init__(self, session: CDPSession, frame: str, context: int) -> None:
        self.session, self.frame, self._context = session, frame, context

    @classmethod
    async def enter(cls, session: CDPSession, frame: str) -> World:
        made = await session.send("Page.createIsolatedWorld", {"frameId": frame})
        world = cls(session, frame, made["executionContextId"])
        await world._evaluate(script("settle.js") + script("survey.js"))
        return world

    async def call(self, function: str, *arguments: Any) -> Any:
        result = await self._evaluate(f"{function}(...{json.dumps(arguments)})", returnByValue=True, awaitPromise=True)
        return result.get("value")

    async def surveyed_frame(self, index: int) -> World:
        """The world in one of the frames that the survey met."""
        return await self._inside(await self._evaluate(f"frameOwners[{index}]"))

    async def main_frame(self) -> World | None:
        """The world in the frame that scrolls in the page's stead, if there is one."""
        owner = await self._evaluate("mainFrame()")
        return await self._inside(owner) if "objectId" in owner else None

    async def _inside(self, owner: dict[str, Any]) -> World:
        described = await self.session.send("DOM.describeNode", {"objectId": owner["objectId"]})
        return await World.enter(self.session, described["node"].get("frameId", ""))

    async def _evaluate(self, expression: str, **how: bool) -> dict[str, Any]:
        answer = await self.session.send(
            "Runtime.evaluate", {"expression": expression, "contextId": self._context, **how}
        )
        result: dict[str, Any] = answer["result"]
        if "exceptionDetails" in answer:
            raise Error(result.get("description", "script error"))
        return result
