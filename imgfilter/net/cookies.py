"""A saved login: Playwright's storage state, or a cookies.txt as curl reads it."""

import json
import logging
import re
import time
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from imgfilter.charset import decode_text
from imgfilter.errors import ArgumentError

_SESSION = -1
_LATEST = 253_402_300_799  # the end of the year 9999, past which Playwright refuses a cookie
# Some exporters write Chromium's own clock, which counts microseconds from 1601.
_LEAST_CHROMIUM_TIME, _SECONDS_TO_1970 = 10**16, 11_644_473_600
_LEAST_MILLISECONDS = 10**12
_MOST_BYTES = 4096  # of a name and its value, in curl as in browsers


class Cookie(TypedDict):
    name: str
    value: str
    domain: str
    path: str
    secure: NotRequired[bool]
    httpOnly: NotRequired[bool]
    expires: NotRequired[float]


class StorageState(TypedDict):
    cookies: list[Cookie]
    origins: list[dict[str, Any]]


def read_state(path: str, *, quiet: bool = False) -> StorageState:
    """Raises ArgumentError if nothing in the file can be used. A line that cannot is skipped with a warning."""
    try:
        text = decode_text(Path(path).expanduser().read_bytes())
        state: dict[str, Any] = (
            json.loads(text) if text.lstrip().startswith("{") else {"cookies": _read_lines(path, text, quiet)}
        )
        if not all({"name", "value", "domain", "path"} <= cookie.keys() for cookie in state["cookies"]):
            raise KeyError("cookies")
    except OSError as error:
        raise ArgumentError(f"cannot read the storage state {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError):
        # The cause is left out, since it may quote a secret.
        raise ArgumentError(f"{path} is neither Playwright's storage state nor a Netscape cookies.txt") from None
    return {"cookies": state["cookies"], "origins": state.get("origins", [])}


def is_expired(cookie: Cookie) -> bool:
    return cookie.get("expires", _SESSION) not in (0, _SESSION) and cookie["expires"] <= time.time()


def _read_lines(path: str, text: str, quiet: bool) -> list[Cookie]:
    cookies, skipped = [], []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.lstrip(" \t")
        entry = line.removeprefix("#HttpOnly_")
        if entry.strip() and not entry.startswith("#"):
            try:
                cookies.append(_read_cookie(entry, is_http_only=entry != line))
            except ValueError:
                skipped.append(number)
    if skipped and not cookies:
        raise ValueError(path)
    for number in () if quiet else skipped:
        logging.getLogger("imgfilter").warning("%s: line %d is not a cookie, and is skipped.", path, number)
    return cookies


def _read_cookie(line: str, *, is_http_only: bool) -> Cookie:
    cells = line.split("\t")
    if cells[2:3] in (["TRUE"], ["FALSE"]):  # the path is left out
        cells.insert(2, "/")
    domain, subdomains, path, secure, expires, name, value = (cells + [""] * (len(cells) == 6))[:7]
    is_secure = secure.upper() == "TRUE"
    # The browser refuses a whole login for one cookie that breaks these rules.
    if (
        not re.fullmatch(r"\.?[\w-]+(\.[\w-]+)*\.?|\[[\da-fA-F:]+\]", domain := re.sub(r":\d+$", "", domain))
        or not name
        or re.search(r"[\x00-\x1f\x7f;]", name + value)
        or "=" in name
        or len(name + value) > _MOST_BYTES
        or (name.lower().startswith(("__secure-", "__host-")) and not is_secure)
    ):
        raise ValueError(line)
    is_shared = subdomains.upper() == "TRUE" and not name.lower().startswith("__host-")
    return {
        "name": name.strip(),
        "value": value.strip(),
        "domain": "." * is_shared + domain.lstrip(".").lower(),
        "path": path if path.startswith("/") else "/",
        "secure": is_secure,
        "httpOnly": is_http_only,
        "expires": _expiry(float(expires or 0)),
    }


def _expiry(stated: float) -> float:
    """Seconds since 1970.

    >>> _expiry(0), _expiry(1900000000.5), _expiry(1900000000000), _expiry(13544473600000000)
    (-1, 1900000000, 1900000000, 1900000000)
    """
    if not stated > 0:
        return _SESSION
    if _LEAST_CHROMIUM_TIME <= stated < 10 * _LEAST_CHROMIUM_TIME:
        stated = stated / 1e6 - _SECONDS_TO_1970
    elif _LEAST_MILLISECONDS <= stated < 10 * _LEAST_MILLISECONDS:
        stated /= 1000
    return max(int(min(stated, _LATEST)), 1)
