"""Why an input or a picture failed. docs/records.md explains each cause."""

from enum import StrEnum
from typing import Self


class Cause(StrEnum):
    """A short fixed phrase, by which summaries count errors. It equals its text, as in `cause == "time-out"`."""

    NO_SUCH_FILE = "no such file"
    UNREADABLE = "unreadable"
    UNWRITABLE = "cannot be written"
    EMPTY_FILE = "empty file"
    TOO_LARGE = "too large"
    PAGE_TOO_LARGE = "page too large"
    PAGE_TOO_DEEP = "page nested too deeply"
    NOT_AN_IMAGE = "not an image"
    UNSUPPORTED_FORMAT = "unsupported format"
    DAMAGED_IMAGE = "damaged or truncated image"
    DAMAGED_ARCHIVE = "damaged archive"
    DAMAGED_BODY = "damaged body"
    DAMAGED_FILE = "damaged file"
    LOCKED_FILE = "locked file"
    MISSING_ORIGINAL = "missing original"
    MANY_PAGES = "many pages"
    FOLDER = "a folder"
    OUTPUT_FOLDER = "an output folder"
    SITEMAP = "a sitemap"
    NOTHING_TO_EXTRACT = "nothing to extract"
    MISSING_EXTRA = "missing extra"
    NO_OCR = "no OCR"

    BAD_LIST = "bad list"
    EMPTY_LIST = "empty list"
    BAD_ROW = "bad row"
    NO_SUCH_COLUMN = "no such column"
    NO_LABEL = "no label"
    NO_PAGE = "no page"
    BAD_URL = "bad URL"

    OFFLINE = "offline"
    PRIVATE_ADDRESS = "private address"
    ROBOTS = "robots.txt"
    HOST_RESTING = "host is resting"
    NETWORK = "network"
    UNKNOWN_HOST = "unknown host"
    BAD_CERTIFICATE = "bad certificate"
    PROXY = "proxy"
    NOT_A_PAGE = "not a page"
    REDIRECT_LOOP = "redirect loop"
    CHALLENGE = "bot challenge"
    SOFT_404 = "page not found"
    SIGN_IN = "sign-in required"

    TIME_OUT = "time-out"
    CRASH = "crash"
    BROWSER = "browser"
    OUT_OF_MEMORY = "out of memory"
    INTERNAL = "internal error"
    UNUSABLE_INDEX = "unusable index"

    @classmethod
    def http(cls, status: int) -> Self:
        """A server's refusal, such as "HTTP 404"."""
        return cls(f"HTTP {status}")

    @classmethod
    def _missing_(cls, value: object) -> Self:
        """HTTP statuses are too many to list, and a stored record may hold a cause of another release."""
        cause = str.__new__(cls, value)
        cause._name_, cause._value_ = str(value).upper().replace(" ", "_"), str(value)
        return cause

    def __reduce_ex__(self, protocol: object) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.value,)  # by its text, since only listed causes can be found by name

    @property
    def is_transient(self) -> bool:
        """Whether the same request may well succeed a moment later."""
        return self in _TRANSIENT


_TRANSIENT = frozenset({Cause.NETWORK, Cause.PROXY, *map(Cause.http, (408, 429, 500, 502, 503, 504))})
