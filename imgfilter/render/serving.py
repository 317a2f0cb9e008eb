"""Answer the browser's requests from the source, and add the user's headers to those that go out."""

import base64
import hashlib
import re
import secrets
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import CDPSession, Error

from imgfilter.addresses import without_login
from imgfilter.charset import decode_html, decode_text
from imgfilter.model import Page, Resource
from imgfilter.render.login import Login

# A local file lies this deep in its made-up site, so that "../a.png" is not taken for "a.png".
_DEPTH = "/_" * 8 + "/"
_MADE_UP = re.compile(rf"http://[0-9a-f]{{16}}\.invalid(?:{_DEPTH}|/)")
_TEXT_TYPES = {"Stylesheet": "text/css", "Script": "text/javascript"}
# Browsers save a script as app.js.download, or so in their language.
_SCRIPT_PATH = re.compile(r"\.m?js(\.(?!json|map)[^./]+)?$")


class Server:
    """Serves one page.

    A local page is never opened as file://, where it could show any file. It gets a made-up site, on which each
    file has an origin of its own, so that the browser shows the files but keeps their bytes from scripts.
    """

    def __init__(self, page: Page, login: Login) -> None:
        self._page, self._login = page, login
        self._salt = secrets.token_bytes(16)
        own = page.url or "about:blank"
        self._is_local = not own.lower().startswith(("http:", "https:"))
        self._folder, _, name = own.rpartition("/") if own.startswith("file:") else ("", "", "page.html")
        self.named = None if self._is_local else own
        """The web address that the user gave."""
        self.address = self._made_up(name) if self._is_local else without_login(own)
        """Where the browser finds the page."""
        self._start: str | None = None

    async def attach(self, session: CDPSession, main_frame: str) -> None:
        self._session, self._main_frame = session, main_frame
        if self._page.document or self._page.lookup or self._login.headers(self.named, self.address):
            session.on("Fetch.requestPaused", self._on_request)
            await session.send("Fetch.enable")

    def restore_urls(self, text: str) -> str:
        """Put the real addresses of local files back in place of the made-up ones."""
        return _MADE_UP.sub(lambda _: self._folder and f"{self._folder}/", text) if self._is_local else text

    def _made_up(self, path: str) -> str:
        return f"http://{hashlib.sha256(self._salt + path.encode()).hexdigest()[:16]}.invalid{_DEPTH}{path}"

    async def _on_request(self, event: dict[str, Any]) -> None:
        command, details = self._answer(event)
        with suppress(Error):  # the page has given up on the request, or is gone
            await self._session.send(f"Fetch.{command}", {"requestId": event["requestId"], **details})

    def _answer(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        url, kind = event["request"]["url"], event["resourceType"]
        document = self._page.document
        is_main = kind == "Document" and event["frameId"] == self._main_frame
        if document and is_main and self._start in (None, url):
            self._start = url
            return _fulfil(document, kind)
        if self._is_local and (site := _MADE_UP.match(url)):
            return self._answer_local(url, urlsplit("/" + url[site.end() :]).path[1:], kind, is_main)
        if self._page.lookup and not self._is_local and (found := self._page.lookup(url)):
            return _fulfil(found, kind)
        if document and is_main:  # a stored page is not swapped for the live one that its scripts ask for
            return "failRequest", {"errorReason": "Aborted"}
        if not (extra := self._login.headers(self.named, url)):
            return "continueRequest", {}
        headers = {name.lower(): value for name, value in event["request"]["headers"].items()} | extra
        return "continueRequest", {"headers": _entries(headers)}  # these do not follow a redirect

    def _answer_local(self, url: str, path: str, kind: str, is_main: bool) -> tuple[str, dict[str, Any]]:
        home = urlsplit(self._made_up(path))._replace(query=urlsplit(url).query).geturl()
        # As from file://, fonts are exempt from the same-origin rule. Code is too, so that modules run.
        shared = kind == "Font" or (kind == "Script" and _SCRIPT_PATH.search(path))
        headers = {"access-control-allow-origin": "*"} if shared else {}
        if urlsplit(url).hostname != urlsplit(home).hostname:
            return "fulfillRequest", {"responseCode": 307, "responseHeaders": _entries(headers | {"location": home})}
        if self._page.lookup and (found := self._page.lookup(f"{self._folder}/{path}")):
            return _fulfil(found, kind, headers)
        return "failRequest", {"errorReason": "Aborted" if is_main else "Failed"}


def _fulfil(resource: Resource, kind: str, extra: dict[str, str] | None = None) -> tuple[str, dict[str, Any]]:
    """Text is sent as UTF-8 and says so, since the browser would guess its encoding badly."""
    body, content_type = resource.body, resource.content_type
    if kind == "Document" and ("html" in content_type or not content_type):
        body, content_type = decode_html(body, content_type).encode(errors="replace"), "text/html; charset=utf-8"
    elif kind in _TEXT_TYPES and "charset" not in content_type:
        # The browser refuses code of another type, which is what keeps a script from reading data as code.
        plain = content_type if content_type and "javascript" not in content_type else _TEXT_TYPES[kind]
        body, content_type = decode_text(body).encode(errors="replace"), f"{plain}; charset=utf-8"
    headers = {**resource.headers, **(extra or {}), "content-type": content_type or "application/octet-stream"}
    status = 302 if "location" in headers else 200
    answer = {"responseCode": status, "responseHeaders": _entries(headers), "body": base64.b64encode(body).decode()}
    return "fulfillRequest", answer


def _entries(headers: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers.items()]
