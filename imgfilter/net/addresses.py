"""Hosts and IP addresses."""

import ipaddress
from urllib.parse import urlsplit

_USUAL_PORTS = {"http": 80, "https": 443}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(address: str) -> bool:
    """Whether an IP address is on the public internet, also when it wraps an IPv4 address.

    >>> [is_public(address) for address in ("8.8.8.8", "10.0.0.1", "::ffff:127.0.0.1", "64:ff9b::a00:1")]
    [True, False, False, False]
    """
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        ip = ip.ipv4_mapped or ip.sixtofour or (ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip)
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def host_of(url: str) -> str:
    """A URL's host as it goes over the wire, or "" if it has none."""
    try:
        return (urlsplit(url).hostname or "").encode("idna").decode()
    except ValueError:
        return ""


def origin_of(url: str) -> str:
    """
    >>> origin_of("HTTPS://me@Site.test:443/a"), origin_of("http://[::1]:8000")
    ('https://site.test', 'http://[::1]:8000')
    """
    parts, host = urlsplit(url), host_of(url)
    port = "" if parts.port in (None, _USUAL_PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def is_same_site(named: str, url: str) -> bool:
    """The same host, give or take "www.", on the same scheme and port or upgraded to HTTPS."""
    if host_of(named).removeprefix("www.") != host_of(url).removeprefix("www."):
        return False
    try:
        start, end = ((part.scheme, part.port or _USUAL_PORTS.get(part.scheme)) for part in map(urlsplit, (named, url)))
    except ValueError:
        return False
    return start == end or (start, end) == (("http", 80), ("https", 443))
