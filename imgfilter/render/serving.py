"""Answer the browser's requests from the source, and check or add to those that go out."""

import base64
import hashlib
import re
import secrets
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias
from urllib.parse import urlsplit

from playwright.async_api import CDPSession, Error

from imgfilter.charset import with_charset
from imgfilter.credentials import without_login
from imgfilter.errors import InputError
from imgfilter.model import Page, Resource, request_key
from imgfilter.net.network import Network

_Answer: TypeAlias = tuple[str, dict[str, Any]]
"""A command of the DevTools protocol's Fetch domain, and its parameters."""

# A local file lies this deep in its made-up site, so that "../a.png" is not taken for "a.png".
_DEPTH = "/_" * 8 + "/"
_MADE_UP = re.compile(rf"http://[0-9a-f]{{16}}\.invalid(?:{_DEPTH}|/)")
# The browser asks us only for web addresses, so an MHTML file's other addresses get this in front of them.
_ARCHIVE_SITE = "http://archive.invalid/"
_ARCHIVE_REFERENCE = re.compile(rb"""([=(]\s*["']?)(?=(?:cid|file|thismessage):)""", re.IGNORECASE)
# What a local file may be for each kind of request. "" is a file of no known type in a saved page's own folder.
_PROPER_TYPES = {
    "Document": re.compile("text/html|application/xhtml|image/"),
    "Stylesheet": re.compile("text/css|$"),
    "Script": re.compile("text/javascript|$"),
    "Image": re.compile("image/|$"),
    "Font": re.compile("font/|$"),
    "Media": re.compile("video/|audio/|$"),
    "Other": re.compile("image/"),
}
_DEFAULT_TYPES = {"Document": "text/html", "Stylesheet": "text/css", "Script": "text/javascript"}
# These describe the transfer, which is over, or would have the browser save the file in place of showing it.
_DROPPED_HEADERS = frozenset({"content-length", "content-encoding", "transfer-encoding", "content-disposition"})
_ABORT: _Answer = "failRequest", {"errorReason": "Aborted"}
_FAIL: _Answer = "failRequest", {"errorReason": "Failed"}


class Server:
    """Serves one page.

    A local page is never opened as file://, where it could show any file. It gets a made-up site, on which each
    file has an origin of its own, so that the browser shows the files but keeps their bytes from scripts.
    """

    def __init__(self, page: Page, network: Network) -> None:
        self._page, self._network = page, network
        self._salt = secrets.token_bytes(16)
        own = page.url or "about:blank"
        self._is_local = not (page.web_url or page.mhtml)
        self._folder, _, name = own.rpartition("/") if own.startswith("file:") else ("", "", "page.html")
        self.address = (
            without_login(own) if page.web_url else _ARCHIVE_SITE + own if page.mhtml else self._made_up(name)
        )
        """Where the browser finds the page."""
        self.refusal: InputError | None = None
        """Why the page's own document was not requested."""
        self.failures: dict[str, InputError] = {}
        """Why each file that we tried to download for an archived page could not be had."""
        self._start: str | None = None

    async def attach(self, session: CDPSession, main_frame: str) -> None:
        self._session, self._main_frame, page = session, main_frame, self._page
        sees_all = page.document or page.lookup or self._network.login.headers(page.web_url, self.address)
        if sees_all or self._network.obeys_robots(page):
            session.on("Fetch.requestPaused", self._on_request)
            await session.send("Fetch.enable", {} if sees_all else {"patterns": [{"resourceType": "Document"}]})

    def restore_urls(self, text: str) -> str:
        """Put the real addresses back in place of the made-up ones."""
        if self._is_local:
            return _MADE_UP.sub(lambda _: self._folder and f"{self._folder}/", text)
        return text.replace(_ARCHIVE_SITE, "") if self._page.mhtml else text

    def _made_up(self, path: str) -> str:
        return f"http://{hashlib.sha256(self._salt + path.encode()).hexdigest()[:16]}.invalid{_DEPTH}{path}"

    async def _on_request(self, event: dict[str, Any]) -> None:
        command, details = await self._answer(event)
        with suppress(Error):  # the page has given up on the request, or is gone
            await self._session.send(f"Fetch.{command}", {"requestId": event["requestId"], **details})

    async def _answer(self, event: dict[str, Any]) -> _Answer:
        page, request, kind = self._page, event["request"], event["resourceType"]
        url, is_main = request["url"], kind == "Document" and event["frameId"] == self._main_frame
        if page.document and is_main and self._start in (None, url):
            self._start = url
            return self._fulfil(page.document, kind)
        if self._is_local and (site := _MADE_UP.match(url)):
            return self._answer_local(url, urlsplit("/" + url[site.end() :]).path[1:], kind, is_main)
        if not self._is_local and (found := self._stored_answer(request)):
            return self._fulfil(found, kind)
        if page.document and is_main:  # a stored page is not swapped for the live one that its scripts ask for
            return _ABORT
        if not page.online and self._network.options.fetch_missing and request["method"] == "GET":
            return await self._download(url, kind)
        if is_main and self._network.obeys_robots(page):
            try:
                await self._network.check_robots(page, url)
            except InputError as error:
                self.refusal = error
                return _FAIL
        if not (extra := self._network.login.headers(page.web_url, url)):
            return "continueRequest", {}
        headers = {name.lower(): value for name, value in request["headers"].items()} | extra
        return "continueRequest", {"headers": _entries(headers)}  # these do not follow a redirect

    def _answer_local(self, url: str, path: str, kind: str, is_main: bool) -> _Answer:
        home = urlsplit(self._made_up(path))._replace(query=urlsplit(url).query).geturl()
        # As from file://, fonts are exempt from the same-origin rule. Code is too, so that modules run.
        headers = {"access-control-allow-origin": "*"} if kind in ("Font", "Script") else {}
        if urlsplit(url).hostname != urlsplit(home).hostname:
            return "fulfillRequest", {"responseCode": 307, "responseHeaders": _entries(headers | {"location": home})}
        found = self._page.lookup(f"{self._folder}/{path}") if self._page.lookup and kind in _PROPER_TYPES else None
        if not (found and _PROPER_TYPES[kind].match(found.content_type)):
            return _ABORT if is_main else _FAIL
        content_type = found.content_type or _DEFAULT_TYPES.get(kind, "")
        # A browser saves a page in its own encoding, but its style sheets and scripts as they came, with no charset.
        if kind in ("Stylesheet", "Script") and not found.body.startswith(b"@charset"):
            content_type = with_charset(content_type, found.body, is_markup=False)
        # Code of no known type could be anything, so only the browser may read it.
        shared = headers if found.content_type or kind == "Font" else {}
        return self._fulfil(replace(found, content_type=content_type, headers=shared), kind)

    def _stored_answer(self, request: dict[str, Any]) -> Resource | None:
        if not (lookup := self._page.lookup):
            return None
        body = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in request.get("postDataEntries", ()))
        found = lookup(request_key(request["method"], self.restore_urls(request["url"]), body))
        asked = {name.lower(): value for name, value in request["headers"].items()}
        if found or self._page.online or "access-control-request-method" not in asked:
            return found
        # Few archives hold the question that a browser asks before a request to another site. The real answer's own
        # headers still decide whether the page may read it.
        allowed = {
            "origin": asked.get("origin", "*"),
            "methods": asked["access-control-request-method"],
            "headers": asked.get("access-control-request-headers", ""),
            "credentials": "true",
        }
        return Resource(b"", headers={f"access-control-allow-{name}": value for name, value in allowed.items()})

    async def _download(self, url: str, kind: str) -> _Answer:
        try:
            return self._fulfil(await self._network.file_of(self._page, url), kind)
        except InputError as error:
            self.failures[url] = error
            return _FAIL

    def _fulfil(self, resource: Resource, kind: str) -> _Answer:
        """The bytes go as they are. A page that declares no encoding gets our guess, which beats the browser's."""
        body, content_type = (
            resource.body,
            resource.content_type or _DEFAULT_TYPES.get(kind, "application/octet-stream"),
        )
        headers = {name: value for name, value in resource.headers.items() if name not in _DROPPED_HEADERS}
        if kind == "Document" and content_type.lower().startswith("text/html"):
            content_type = with_charset(content_type, body)
        if self._page.mhtml and kind in ("Document", "Stylesheet"):
            body = _ARCHIVE_REFERENCE.sub(rb"\1" + _ARCHIVE_SITE.encode(), body)
            headers["content-security-policy"] = "script-src 'none'"
        return "fulfillRequest", {
            "responseCode": resource.status,
            "responsePhrase": "Stored",  # the browser knows none for an unusual code
            "responseHeaders": _entries(headers | {"content-type": content_type}),
            "body": base64.b64encode(body).decode(),
        }


def _entries(headers: dict[str, str]) -> list[dict[str, str]]:
    """One malformed header would have the browser refuse the whole answer."""
    return [
        {"name": name, "value": re.sub(r"[\0\r]", "", value)}
        for name, values in headers.items()
        if re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)
        for value in values.split("\n")
    ]
