"""Fetch a page's HTML with no browser, through the same gate and with the same login."""

import ssl
from functools import cache

import httpx

from imgfilter.addresses import host_of
from imgfilter.errors import InputError
from imgfilter.model import MAX_RESOURCE_BYTES, Resource
from imgfilter.options import Options
from imgfilter.render.gate import Gate, Resolver
from imgfilter.render.login import Login
from imgfilter.render.refusals import http_error
from imgfilter.version import __version__

MAX_REDIRECTS = 20

_HEADERS = {"user-agent": f"Mozilla/5.0 (compatible; imgfilter/{__version__})", "accept": "text/html,*/*;q=0.8"}


async def download(name: str, named: str, options: Options, login: Login, resolver: Resolver) -> tuple[str, Resource]:
    """Give the final URL and its document. Raises InputError."""
    gate = Gate(options, resolver, named=named, online=True)
    proxy, url = await gate.open(), named
    try:
        async with httpx.AsyncClient(proxy=proxy, verify=_trust(), trust_env=False, timeout=None) as client:
            cookies = login.state(named)["cookies"]
            for _ in range(MAX_REDIRECTS + 1):
                address = httpx.URL(url).copy_with(userinfo=b"")
                url = str(address)
                for cookie in cookies:
                    if address.scheme == "https" or not cookie.get("secure"):
                        client.cookies.set(cookie["name"], cookie["value"], cookie["domain"], cookie["path"])
                async with client.stream("GET", url, headers=_HEADERS | login.headers(named, url)) as response:
                    if not response.next_request:
                        return url, await _read(name, response)
                    url = str(response.next_request.url)
        raise InputError(name, "redirect loop")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise InputError(name, *gate.failures.get(host_of(url), ("network", str(error)))) from error
    finally:
        gate.close()


async def _read(name: str, response: httpx.Response) -> Resource:
    if response.status_code >= 300:
        raise http_error(name, response.status_code, response.headers)
    content_type = response.headers.get("content-type", "text/html")
    if not any(kind in content_type.lower() for kind in ("html", "xml", "text/")):
        raise InputError(name, "not a page", f"it is {content_type}")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_RESOURCE_BYTES:
            raise InputError(name, "too large", f"the limit is {MAX_RESOURCE_BYTES >> 20} MB")
    return Resource(bytes(body), content_type, dict(response.headers))


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()
