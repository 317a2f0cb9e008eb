"""robots.txt, as RFC 9309 reads it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from imgfilter.charset import decode_text
from imgfilter.errors import InputError
from imgfilter.model import Page, Resource
from imgfilter.render.refusals import HttpError

_REMEMBERED_SITES = 512
_READ_BYTES = 512 << 10


@dataclass
class _Site:
    lock: threading.Lock = field(default_factory=threading.Lock)
    rules: Any = None


class Robots:
    """Fetches each site's rules once, whichever thread asks first."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._site = lru_cache(_REMEMBERED_SITES)(lambda _: _Site())

    def check(self, name: str, url: str, download: Callable[[Page], tuple[str, Resource]]) -> None:
        """Raise InputError if the site forbids the URL, or if its server is failing so that nobody can know."""
        from protego import Protego

        address = urlsplit(url)._replace(path="/robots.txt", query="", fragment="").geturl()
        with self._lock:
            site = self._site(address)
        with site.lock:
            if site.rules is None:
                try:
                    body = download(Page(name=name, url=address))[1].body
                except InputError as error:
                    if not _means_no_rules(error):
                        raise
                    body = b""
                site.rules = Protego.parse(decode_text(body[:_READ_BYTES]))
        if not site.rules.can_fetch(url, "imgfilter"):
            raise InputError(name, "robots.txt", "the site forbids this URL; --ignore-robots opens it all the same")


def _means_no_rules(error: InputError) -> bool:
    if isinstance(error, HttpError):
        return error.status < 500 and error.status != 429
    return error.cause in ("not a page", "redirect loop", "too large")
