"""Fetch a URL with no browser, through the address guard and with the user's login."""

import asyncio
import ipaddress
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.model import MAX_RESOURCE_BYTES, Resource
from imgfilter.net import codings, robots
from imgfilter.net.cookies import Cookie
from imgfilter.net.guard import AddressGuard, Unreachable
from imgfilter.net.login import Login
from imgfilter.net.proxy import EgressProxy
from imgfilter.net.responses import http_error, joined_headers
from imgfilter.net.sharing import SharedDownloads
from imgfilter.options import Options
from imgfilter.version import __version__

MAX_REDIRECTS = 20

_REDIRECTS = 301, 302, 303, 307, 308
_HEADERS = {
    "user-agent": f"Mozilla/5.0 (compatible; {robots.AGENT}/{__version__})",
    "accept": "text/html,*/*;q=0.8",
    "accept-encoding": codings.ACCEPTED,
}
_MAX_HEADER_BYTES = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Request:
    """`name` is for errors. `page_url` is the URL that the user gave, whose site gets the login.

    `named_host` may be private. A body past `limit` is an error or, if it `may_be_cut`, ends there.
    """

    name: str
    url: str
    page_url: str | None = None
    named_host: str = ""
    obeys_robots: bool = False
    limit: int = MAX_RESOURCE_BYTES
    may_be_cut: bool = False


class Download(NamedTuple):
    url: str
    """Where the redirects ended."""
    resource: Resource


class Downloader:
    """Belongs to one event loop. Connections stay open for the next request."""

    def __init__(self, options: Options, guard: AddressGuard, login: Login, shared: SharedDownloads) -> None:
        self._options, self._guard, self._login, self._shared = options, guard, login, shared
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._proxies: dict[str, asyncio.Task[EgressProxy]] = {}
        self.robots = robots.Robots(self._robots_file)

    async def get(self, request: Request) -> Download:
        """Raises InputError."""
        cookies = self._login.state(request.page_url)["cookies"] if request.page_url else []
        jar: aiohttp.CookieJar | None = None  # for the cookies that redirects set
        try:
            url = URL(request.url)
            for _ in range(MAX_REDIRECTS + 1):
                if url.scheme not in ("http", "https") or not url.raw_host:
                    raise InputError(request.name, Cause.BAD_URL, "it leads to no http:// or https:// address")
                url = url.with_user(None)
                if request.obeys_robots:
                    await self.robots.check(request.name, str(url), request.named_host)
                sent = {each["name"]: each["value"] for each in cookies if _is_for(each, url)}
                sent |= {name: each.coded_value for name, each in jar.filter_cookies(url).items()} if jar else {}
                response, resource = await self._ask(request, url, sent)
                if resource:
                    return Download(str(url), resource)
                jar = aiohttp.CookieJar(unsafe=True) if jar is None else jar
                jar.update_cookies(response.cookies, url)
                url = url.join(URL(response.headers["location"]))
            raise InputError(request.name, Cause.REDIRECT_LOOP)
        except Unreachable as error:
            raise InputError(request.name, error.cause, error.detail) from error
        except TimeoutError as error:
            raise InputError.timed_out(request.name, self._options.timeout) from error
        except aiohttp.ClientConnectorCertificateError as error:
            raise InputError(request.name, Cause.BAD_CERTIFICATE, str(error.certificate_error)) from error
        except ValueError as error:
            raise InputError(request.name, Cause.BAD_URL, "it, or a URL that it leads to, is malformed") from error
        except (aiohttp.ClientError, OSError) as error:
            raise InputError(request.name, Cause.NETWORK, f"{url.raw_host}: {type(error).__name__}") from error

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()
        for proxy in self._proxies.values():
            (await proxy).close()

    async def _ask(
        self, request: Request, url: URL, cookies: dict[str, str]
    ) -> tuple[aiohttp.ClientResponse, Resource | None]:
        """One request. A redirect has no resource."""
        host = url.raw_host or ""
        is_named = host == request.named_host
        if self._options.proxy or self._options.offline or _is_address(host):  # the session's resolver is not asked
            await self._guard.addresses_of(host, is_named=is_named)
        headers = _HEADERS | self._login.headers(request.page_url, str(url))
        if cookies:
            headers["cookie"] = "; ".join(map("=".join, cookies.items()))
        proxy = await self._proxy(host if is_named else "") if self._options.proxy else None
        session = self._session(is_named or proxy is not None)
        try:
            # The time-out starts with the host's turn, so that a page with many pictures loses none to the queue.
            async with (
                self._shared.turn(host),
                asyncio.timeout(self._options.timeout),
                session.get(
                    url, headers=headers, allow_redirects=False, proxy=proxy.url if proxy else None
                ) as response,
            ):
                is_redirect = response.status in _REDIRECTS and "location" in response.headers
                return response, None if is_redirect else await _read(request, response)
        except aiohttp.ClientError:
            if proxy and (failure := proxy.failures.pop(host, None)):
                raise failure from None
            raise

    def _session(self, is_named: bool) -> aiohttp.ClientSession:
        """Named hosts have their own connections, which no other page can then use to reach a private address."""
        if is_named not in self._sessions:
            self._sessions[is_named] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, resolver=_GuardedResolver(self._guard, is_named)),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,
                max_line_size=_MAX_HEADER_BYTES,
                max_field_size=_MAX_HEADER_BYTES,
            )
        return self._sessions[is_named]

    async def _proxy(self, named_host: str) -> EgressProxy:
        """Ours passes requests on to the user's, which may speak SOCKS."""
        if named_host not in self._proxies:
            self._proxies[named_host] = asyncio.create_task(EgressProxy.open(self._options, self._guard, named_host))
        return await asyncio.shield(self._proxies[named_host])

    async def _robots_file(self, url: str, named_host: str) -> bytes:
        request = Request(name=url, url=url, named_host=named_host, limit=robots.MAX_BYTES, may_be_cut=True)

        async def fetch() -> Resource:
            return (await self.get(request)).resource

        return (await self._shared.once(f"{url} {named_host}", fetch)).body


class _GuardedResolver(AbstractResolver):
    def __init__(self, guard: AddressGuard, is_named: bool) -> None:
        self._guard, self._is_named = guard, is_named

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_INET) -> list[ResolveResult]:
        addresses: Sequence[str] = await self._guard.addresses_of(host, is_named=self._is_named)
        kinds = {address: socket.AF_INET6 if ":" in address else socket.AF_INET for address in addresses}
        return [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=0, flags=socket.AI_NUMERICHOST)
            for address, kind in kinds.items()
        ]

    async def close(self) -> None:
        """It holds nothing."""


def _is_address(host: str) -> bool:
    """aiohttp resolves nothing that is all digits and dots, though the system reads "2130706433" as an address."""
    if ":" not in host and not host.replace(".", "").isdigit():
        return False
    ipaddress.ip_address(host)  # so any such spelling but the usual one is refused
    return True


def _is_for(cookie: Cookie, url: URL) -> bool:
    """Whether a browser would send the cookie there, by RFC 6265."""
    host, domain, folder = url.raw_host or "", cookie["domain"], cookie["path"].rstrip("/")
    is_host = host == domain.lstrip(".") or (domain.startswith(".") and host.endswith(domain))
    return (
        is_host and f"{url.raw_path}/".startswith(f"{folder}/") and (url.scheme == "https" or not cookie.get("secure"))
    )


async def _read(request: Request, response: aiohttp.ClientResponse) -> Resource:
    headers = joined_headers(response.headers.items())
    if response.status >= 300:
        raise http_error(request.name, response.status, headers)
    received = bytearray()
    if (response.content_length or 0) <= request.limit or request.may_be_cut:
        while len(received) <= request.limit and (chunk := await response.content.readany()):
            received += chunk
        body = codings.decode_body(request.name, bytes(received), headers.get("content-encoding", ""), request.limit)
        if request.may_be_cut or not body.is_over:
            content_type = headers.get("content-type", "").rpartition("\n")[2]
            return Resource(body.data, content_type, headers, is_truncated=body.is_cut)
    raise InputError(request.name, Cause.TOO_LARGE, f"the limit is {request.limit >> 20} MB")
