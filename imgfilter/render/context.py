"""Our scripts inside a frame, in what Chromium calls an isolated world: the page's scripts cannot reach them."""

from __future__ import annotations

import json
from functools import cache
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession, Error


@cache
def script(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


class IsolatedContext:
    def __init__(self, session: CDPSession, frame: str, context_id: int) -> None:
        self.session, self.frame, self._id = session, frame, context_id

    @classmethod
    async def enter(cls, session: CDPSession, frame: str) -> IsolatedContext:
        made = await session.send("Page.createIsolatedWorld", {"frameId": frame})
        context = cls(session, frame, made["executionContextId"])
        await context._evaluate("".join(map(script, ("settle.js", "survey.js", "uncover.js"))))
        return context

    async def call(self, function: str, *arguments: Any) -> Any:
        result = await self._evaluate(f"{function}(...{json.dumps(arguments)})", returnByValue=True, awaitPromise=True)
        return result.get("value")

    async def surveyed_frame(self, index: int) -> IsolatedContext:
        """The context in one of the frames that the survey met."""
        return await self._inside(await self._evaluate(f"frameOwners[{index}]"))

    async def main_frame(self) -> IsolatedContext | None:
        """The context in the frame that scrolls in the page's stead, if there is one."""
        owner = await self._evaluate("mainFrame()")
        return await self._inside(owner) if "objectId" in owner else None

    async def _inside(self, owner: dict[str, Any]) -> IsolatedContext:
        described = await self.session.send("DOM.describeNode", {"objectId": owner["objectId"]})
        return await IsolatedContext.enter(self.session, described["node"].get("frameId", ""))

    async def _evaluate(self, expression: str, **how: bool) -> dict[str, Any]:
        answer = await self.session.send("Runtime.evaluate", {"expression": expression, "contextId": self._id, **how})
        result: dict[str, Any] = answer["result"]
        if "exceptionDetails" in answer:
            raise Error(result.get("description", "script error"))
        return result
