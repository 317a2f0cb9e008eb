"""The one way from a page to the network: a proxy on loopback that checks each address before it connects.

The browser resolves no name itself, so redirects, WebSockets, workers and pop-ups all pass here, and a name
cannot resolve to one address for the check and to another for the connection.
"""

import asyncio
import base64
import ipaddress
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeAlias
from urllib.parse import SplitResult, unquote, urlsplit

from imgfilter.addresses import host_of, is_public
from imgfilter.options import Options

Resolver: TypeAlias = Callable[[str], Awaitable[Sequence[str]]]
"""Gives the IP addresses of a host name, or raises OSError."""

_Streams: TypeAlias = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_CHUNK_BYTES = 1 << 18
_NEXT_ADDRESS_SECONDS = 3  # how long an address may stay silent while there are others to try


class _Refused(Exception):
    """Its arguments are a cause and a detail."""


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class Gate:
    """The proxy of one page. `named` is the URL that the user gave, whose host may be private."""

    def __init__(self, options: Options, resolver: Resolver, *, named: str | None, online: bool) -> None:
        self._options, self._resolver = options, resolver
        self._named = host_of(named or "")
        self._online = online and not options.offline
        self._upstream = urlsplit(options.proxy or "")
        self._connections: set[asyncio.Task[None]] = set()
        self.failures: dict[str, tuple[str, str]] = {}
        """The cause and detail for each host that was refused or could not be reached."""

    async def open(self) -> str:
        """Start listening, and give the proxy's URL."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=_CHUNK_BYTES)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        self._server.close()
        for connection in self._connections:
            connection.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
            request, *headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
            method, target, _ = request.split(" ")
            tunnel = method == "CONNECT"
            url = urlsplit(f"//{target}" if tunnel else target)
            host = url.hostname or ""
            try:
                far_reader, far_writer = await self._connect(host, url.port or 80, tunnel)
            except _Refused as refusal:
                self.failures[host] = refusal.args
                return
            opening = b"HTTP/1.1 200 OK\r\n\r\n" if tunnel else self._forwarded(method, url, headers)
            (writer if tunnel else far_writer).write(opening)
            sending = asyncio.create_task(_pipe(reader, far_writer))
            try:
                await _pipe(far_reader, writer)
            finally:
                sending.cancel()
                far_writer.close()

    def _forwarded(self, method: str, url: SplitResult, headers: list[str]) -> bytes:
        """A plain HTTP request for the next hop. It closes its connection, so that the next one is checked too."""
        headers = [header for header in headers if not header.lower().startswith(("proxy-", "connection:"))]
        target = url._replace(scheme="", netloc="").geturl() if self._upstream.scheme != "http" else url.geturl()
        if self._upstream.scheme == "http" and self._upstream.username:
            login = unquote(f"{self._upstream.username}:{self._upstream.password or ''}")
            headers.append(f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}")
        return "\r\n".join([f"{method} {target} HTTP/1.1", *headers, "Connection: close", "", ""]).encode("latin-1")

    async def _connect(self, host: str, port: int, tunnel: bool) -> _Streams:
        addresses = await self._permitted(host)
        if self._options.proxy:
            return await self._connect_upstream(host, port, tunnel)
        try:
            for address in addresses[:-1]:
                with suppress(OSError):
                    async with asyncio.timeout(_NEXT_ADDRESS_SECONDS):
                        return await asyncio.open_connection(address, port)
            return await asyncio.open_connection(addresses[-1], port)
        except OSError as error:
            raise _Refused("network", f"cannot connect to {host}:{port}") from error

    async def _permitted(self, host: str) -> Sequence[str]:
        if not self._online or not host or host.endswith(".invalid"):
            raise _Refused("offline", f"{host} was not asked")
        try:
            addresses: Sequence[str] = [str(ipaddress.ip_address(host))]
        except ValueError:
            addresses = await self._addresses_of(host)
        if not (self._options.allow_private or host == self._named or all(map(is_public, addresses))):
            raise _Refused("private address", f"{host} is not public; pass --allow-private to reach it")
        return addresses

    async def _addresses_of(self, host: str) -> Sequence[str]:
        if f".{host}".rstrip(".").endswith(".localhost"):
            return ["127.0.0.1", "::1"]
        try:
            return await self._resolver(host)
        except (OSError, UnicodeError) as error:
            if self._options.proxy:  # behind a proxy, outside names often resolve only there
                return []
            raise _Refused("unknown host", host) from error

    async def _connect_upstream(self, host: str, port: int, tunnel: bool) -> _Streams:
        from python_socks import ProxyError
        from python_socks.async_.asyncio import Proxy

        try:
            if self._upstream.scheme == "http" and not tunnel:
                return await asyncio.open_connection(self._upstream.hostname, self._upstream.port)
            proxy = Proxy.from_url(self._upstream.geturl(), rdns=True)
            return await asyncio.open_connection(sock=await proxy.connect(host, port, self._options.timeout))
        except (OSError, ProxyError) as error:
            raise _Refused("proxy", f"the proxy did not connect to {host}") from error


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
    writer.close()
