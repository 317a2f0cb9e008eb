"""robots.txt, as RFC 9309 reads it."""

import asyncio
import codecs
import re
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote_from_bytes

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.net.addresses import origin_of

AGENT = "imgfilter"
MAX_BYTES = 512 << 10
"""The rest of a longer file is ignored."""

_REMEMBERED_SITES = 4096
_RULES_SECONDS, _FAILURE_SECONDS = 24 * 3600, 0.5  # the latter lets the requests that wait share one failure
_NO_FILE = Cause.REDIRECT_LOOP, Cause.BAD_URL
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_STRAY_BYTES = re.compile(rb"[^\t -~]")


class Robots:
    """Each site's rules are fetched once, by `fetch`, which takes the file's URL and the named host, if any."""

    def __init__(self, fetch: Callable[[str, str], Awaitable[bytes]]) -> None:
        self._fetch = fetch
        self._sites = OrderedDict[tuple[str, str], asyncio.Task[tuple[Any, float]]]()

    async def check(self, name: str, url: str, named_host: str) -> None:
        """Raise InputError if the site forbids the URL, or if its server is failing so that nobody can know.

        `url` must be as it is sent, with no "/../" left in it.
        """
        key = origin_of(url), named_host
        known = self._sites.pop(key, None)
        if not known or (known.done() and known.result()[1] < time.monotonic()):
            known = asyncio.create_task(self._rules(*key))
        self._sites[key] = known
        if len(self._sites) > _REMEMBERED_SITES:
            self._sites.popitem(last=False)
        rules, _ = await asyncio.shield(known)
        if isinstance(rules, InputError):
            raise InputError(name, rules.cause, rules.detail or "from its robots.txt", rules.retry_after)
        if rules and not rules.can_fetch(url, AGENT):
            raise InputError(name, Cause.ROBOTS, "the site forbids this URL; --ignore-robots opens it all the same")

    async def _rules(self, origin: str, named_host: str) -> tuple[Any, float]:
        """The rules, or None if there are none, or the error; and until when that holds."""
        try:
            rules = _parse(await self._fetch(f"{origin}/robots.txt", named_host))
        except InputError as error:
            is_absent = error.cause.startswith(("HTTP 3", "HTTP 4")) and not error.cause.is_transient
            if not (is_absent or error.cause in _NO_FILE):
                return error, time.monotonic() + _FAILURE_SECONDS
            rules = None
        return rules, time.monotonic() + _RULES_SECONDS


def _parse(data: bytes) -> Any:
    """Rules are matched byte by byte, so no encoding is guessed and a stray byte costs no other line."""
    from protego import Protego

    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as Notepad saves "Unicode"
        data = data.decode("utf-16", "replace").encode()
    lines = []
    for line in data.splitlines()[: -1 if len(data) >= MAX_BYTES else None]:
        key, _, value = line.partition(b":")
        key = _STRAY_BYTES.sub(b"", key)
        if b"allow" in key.lower():
            value = _NOT_ASCII.sub(lambda found: quote_from_bytes(found[0]).encode(), value)
        lines.append(b"%b:%b" % (key, _STRAY_BYTES.sub(b"", value)))
    return Protego.parse(b"\n".join(lines).decode())
