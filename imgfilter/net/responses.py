"""A server's answer: its headers, its refusal, and how long it asks to be left alone."""

import random
import time
from collections.abc import Iterable, Mapping
from email.utils import mktime_tz, parsedate_tz

from imgfilter.causes import Cause
from imgfilter.errors import InputError

MAX_PAUSE_SECONDS = 300

_FIRST_PAUSE_SECONDS = 1


def joined_headers(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Headers by their name in lower case. A line break parts the values of one that is repeated."""
    headers: dict[str, str] = {}
    for name, value in pairs:
        name = name.lower()
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    return headers


def http_error(name: str, status: int, headers: Mapping[str, str]) -> InputError:
    return InputError(name, Cause.http(status), "", _seconds(headers.get("retry-after", "").strip()))


def pause_after(failures: int) -> float:
    """The seconds before the next try: about 1, 2, 4 and so on. They vary, so that retries do not come in a burst."""
    return min(_FIRST_PAUSE_SECONDS * 2.0 ** (failures - 1) * random.uniform(1, 1.25), MAX_PAUSE_SECONDS)


def retry_pause(error: InputError, failures: int, longest: float) -> float | None:
    """How long to wait before trying again, or None if that is no use or the server asks for more than `longest`."""
    asked = error.retry_after or 0
    return max(pause_after(failures), asked) if error.cause.is_transient and asked <= longest else None


def _seconds(value: str) -> float | None:
    """
    >>> _seconds("120"), _seconds("Wed, 21 Oct 2015 07:28:00 GMT"), _seconds("soon")
    (120.0, 0.0, None)
    """
    try:
        if value.isdecimal():
            return float(value)
        date = parsedate_tz(value)
        return max(mktime_tz(date) - time.time(), 0.0) if date else None
    except (ValueError, OverflowError):
        return None
