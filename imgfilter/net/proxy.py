"""The one way from a page to the network: a proxy on loopback that checks each address before it connects.

The browser resolves no name itself, so redirects, WebSockets, workers and pop-ups all pass here, and a name
cannot resolve to one address for the check and to another for the connection.
"""

import asyncio
import base64
from contextlib import suppress
from typing import Self, TypeAlias
from urllib.parse import SplitResult, unquote, urlsplit

from imgfilter.causes import Cause
from imgfilter.net.guard import AddressGuard, Unreachable
from imgfilter.options import Options

_Streams: TypeAlias = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_CHUNK_BYTES = 1 << 18
_NEXT_ADDRESS_SECONDS = 3  # how long an address may stay silent while there are others to try


class EgressProxy:
    """The proxy of one page. `named_host` may be private. Unless it is `online`, it refuses every request."""

    url: str
    _server: asyncio.Server

    def __init__(self, options: Options, guard: AddressGuard, named_host: str, online: bool) -> None:
        self._options, self._guard, self._named_host, self._online = options, guard, named_host, online
        self._upstream = urlsplit(options.proxy or "")
        self._connections: dict[asyncio.Task[None], str] = {}
        self.failures: dict[str, Unreachable] = {}
        """For each host that was refused or could not be reached, why."""

    @classmethod
    async def open(cls, options: Options, guard: AddressGuard, named_host: str, *, online: bool = True) -> Self:
        proxy = cls(options, guard, named_host, online)
        proxy._server = await asyncio.start_server(proxy._accept, "127.0.0.1", 0, limit=_CHUNK_BYTES)
        proxy.url = f"http://127.0.0.1:{proxy._server.sockets[0].getsockname()[1]}"
        return proxy

    def disconnect(self, host: str) -> None:
        """Fail the requests to this host that are under way."""
        for connection, connected in self._connections.items():
            if connected == host:
                connection.cancel()

    def go_offline(self) -> None:
        self._online = False
        for connection in self._connections:
            connection.cancel()

    def close(self) -> None:
        self._server.close()
        self.go_offline()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections[connection] = ""
        connection.add_done_callback(self._connections.pop)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
            request, *headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
            method, target, _ = request.split(" ")
            tunnel = method == "CONNECT"
            url = urlsplit(f"//{target}" if tunnel else target)
            host = url.hostname or ""
            if connection := asyncio.current_task():
                self._connections[connection] = host
            try:
                far_reader, far_writer = await self._connect(host, url.port or 80, tunnel)
            except Unreachable as failure:
                self.failures[host] = failure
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
        if not self._online:
            raise Unreachable(Cause.OFFLINE, f"{host} was not asked")
        addresses = await self._guard.addresses_of(host, is_named=host == self._named_host)
        if self._options.proxy:
            return await self._connect_upstream(host, port, tunnel)
        try:
            for address in addresses[:-1]:
                with suppress(OSError):
                    async with asyncio.timeout(_NEXT_ADDRESS_SECONDS):
                        return await asyncio.open_connection(address, port)
            return await asyncio.open_connection(addresses[-1], port)
        except OSError as error:
            raise Unreachable(Cause.NETWORK, f"cannot connect to {host}:{port}") from error

    async def _connect_upstream(self, host: str, port: int, tunnel: bool) -> _Streams:
        from python_socks import ProxyError
        from python_socks.async_.asyncio import Proxy

        try:
            if self._upstream.scheme == "http" and not tunnel:
                return await asyncio.open_connection(self._upstream.hostname, self._upstream.port)
            proxy = Proxy.from_url(self._upstream.geturl(), rdns=True)
            return await asyncio.open_connection(sock=await proxy.connect(host, port, self._options.timeout))
        except (OSError, ProxyError) as error:
            raise Unreachable(Cause.PROXY, f"the proxy did not connect to {host}") from error


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
    writer.close()
