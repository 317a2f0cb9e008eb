"""Which addresses a page may reach."""

import asyncio
import ipaddress
import socket
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

from imgfilter.causes import Cause
from imgfilter.net.addresses import is_public
from imgfilter.options import Options

Resolver: TypeAlias = Callable[[str], Awaitable[Sequence[str]]]
"""Gives the IP addresses of a host name, or raises OSError."""


class Unreachable(Exception):
    """A host was refused, or did not answer."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class AddressGuard:
    """Callers connect only to the addresses that it gives, so a name cannot resolve to another one after the check."""

    def __init__(self, options: Options, resolver: Resolver | None = None) -> None:
        self._options, self._resolver = options, resolver or resolve

    async def addresses_of(self, host: str, *, is_named: bool) -> Sequence[str]:
        """Raises Unreachable. A host that the user named may be private."""
        if self._options.offline or not host or host.endswith(".invalid"):
            raise Unreachable(Cause.OFFLINE, f"{host} was not asked")
        try:
            addresses: Sequence[str] = [str(ipaddress.ip_address(host))]
        except ValueError:
            addresses = await self._resolve(host)
        if not (self._options.allow_private or is_named or all(map(is_public, addresses))):
            raise Unreachable(Cause.PRIVATE_ADDRESS, f"{host} is not public; pass --allow-private to reach it")
        return addresses

    async def _resolve(self, host: str) -> Sequence[str]:
        if f".{host}".rstrip(".").endswith(".localhost"):
            return ["127.0.0.1", "::1"]
        try:
            return await self._resolver(host)
        except (OSError, UnicodeError) as error:
            if self._options.proxy:  # behind a proxy, outside names often resolve only there
                return []
            raise Unreachable(Cause.UNKNOWN_HOST, host) from error
