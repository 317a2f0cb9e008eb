"""The user's headers, cookies and storage state, and which site gets them."""

import base64
import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from imgfilter.addresses import host_of
from imgfilter.charset import decode_text
from imgfilter.errors import ArgumentError
from imgfilter.options import Options


class Login:
    """Reads the storage state once. Raises ArgumentError if it is unusable."""

    def __init__(self, options: Options) -> None:
        pairs = [header.split(":", 1) for header in options.header]
        self._headers = {name.lower(): value.strip() for name, value in pairs}
        # The browser sets Cookie itself, whatever a request says.
        cookies = ";".join([*options.cookie, self._headers.pop("cookie", "")]).split(";")
        self._cookies = [cookie.strip().split("=", 1) for cookie in cookies if "=" in cookie]
        self._state = _read_state(options.storage_state) if options.storage_state else {}

    def headers(self, named: str | None, url: str) -> dict[str, str]:
        """The headers for a request to `url`, on behalf of the page that the user `named`."""
        if not named or not _is_same_site(named, url):
            return {}
        if not (parts := urlsplit(named)).username:
            return self._headers
        login = unquote(f"{parts.username}:{parts.password or ''}")
        return {"authorization": f"Basic {base64.b64encode(login.encode()).decode()}", **self._headers}

    def state(self, named: str | None) -> dict[str, Any]:
        """The storage state that the page starts with."""
        host = host_of(named or "")
        scope = {"domain": host, "path": "/", "secure": (named or "").lower().startswith("https:")}
        cookies = [{"name": name, "value": value, **scope} for name, value in self._cookies if host]
        return {"cookies": [*self._state.get("cookies", ()), *cookies], "origins": self._state.get("origins", [])}


def _is_same_site(named: str, url: str) -> bool:
    """The same host, give or take "www.", on the same scheme and port or upgraded to HTTPS."""
    ours, theirs = urlsplit(named), urlsplit(url)
    if host_of(named).removeprefix("www.") != host_of(url).removeprefix("www."):
        return False
    start, end = ((part.scheme, part.port or (443 if part.scheme == "https" else 80)) for part in (ours, theirs))
    return start == end or (start, end) == (("http", 80), ("https", 443))


def _read_state(path: str) -> dict[str, Any]:
    try:
        text = decode_text(Path(path).expanduser().read_bytes())
        state: dict[str, Any] = json.loads(text) if text.lstrip().startswith("{") else _from_cookies_txt(text)
        if not all({"name", "value", "domain", "path"} <= cookie.keys() for cookie in state["cookies"]):
            raise KeyError("cookies")
    except OSError as error:
        raise ArgumentError(f"cannot read the storage state {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError):
        # The cause is left out, since it may quote a secret.
        raise ArgumentError(f"{path} is neither Playwright's storage state nor a Netscape cookies.txt") from None
    return state


def _from_cookies_txt(text: str) -> dict[str, Any]:
    cookies = []
    for line in text.splitlines():
        entry = line.removeprefix("#HttpOnly_")
        if entry.strip() and not entry.startswith("#"):
            domain, subdomains, path, secure, expires, name, value = entry.split("\t")
            domain = ("." if subdomains == "TRUE" else "") + domain.lstrip(".")
            traits = {"secure": secure == "TRUE", "httpOnly": entry != line, "expires": int(expires or 0) or -1}
            cookies.append({"name": name, "value": value, "domain": domain, "path": path, **traits})
    return {"cookies": cookies}
