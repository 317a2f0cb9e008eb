"""A server's refusal, and how long it asks to be left alone."""

import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from imgfilter.errors import InputError


class HttpError(InputError):
    """`retry_after` is the answer's Retry-After, in seconds."""

    status = 0
    retry_after: float | None = None


def http_error(name: str, status: int, headers: Mapping[str, str]) -> HttpError:
    error = HttpError(name, f"HTTP {status}")
    error.status, error.retry_after = status, _seconds(headers.get("retry-after", "").strip())
    return error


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
