"""The settings of a job. The command line and the crawler stages derive their options from this one class."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from numbers import Integral
from typing import Any, Literal, TypeVar, get_args, get_origin
from urllib.parse import urlsplit

from imgfilter.credentials import masked_url
from imgfilter.errors import ArgumentError

T = TypeVar("T")

_DESKTOP, _PHONE = "1280x800", "390x844"
_TOKEN = r"[\w!#$%&'*+.^`|~-]+"


def _option(default: T, group: str, meaning: str, **traits: Any) -> T:
    """Declare a setting. Traits: `metavar` names its value in the help, and `secret` keeps it out of records.

    A `neutral` setting does not shape a record, so a change of it makes no finished input run again.
    """
    return field(default=default, repr=not traits.get("secret"), metadata={"group": group, "help": meaning, **traits})


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to read a source and what to keep of it. `min_size` here is `--min-size` on the command line."""

    method: Literal["default", "classic"] = _option(
        "default", "Pictures", "The trained detector, or the published filter and threshold alone."
    )
    min_size: int = _option(48, "Pictures", "The shortest side of a picture, in CSS pixels.")
    size: int = _option(15, "Pictures", "The classic method's window, an odd number.")
    iterations: int = _option(1, "Pictures", "How often the classic method filters.")
    threshold: str = _option("235", "Pictures", "The classic method's threshold.", metavar="LEVEL|otsu")
    debug: bool = _option(False, "Pictures", "Also save each stage as an image.")
    content_only: bool = _option(False, "Pictures", "Leave out logos, icons, advertisements and decoration.")
    originals: bool = _option(False, "Pictures", "Also save the file that the page loaded for each picture.")
    ignore_opt_out: bool = _option(
        False, "Pictures", "Keep the pictures of a fetched page that opts out, as by noai or tdm-reservation."
    )

    where: str | None = _option(
        None, "Pictures", "Keep only pictures that satisfy this, as in 'role:content width>=256'.", metavar="CONDITION"
    )
    likeness: float | None = _option(
        None, "Pictures", "How like its phrase a picture must be for `shows:`, from 0 to 1; 0.5 by default."
    )
    vision_model: str | None = _option(
        None, "Pictures", "The model for `shows:`: a name on the Hugging Face hub, or a folder.", metavar="NAME"
    )

    query: str | None = _option(None, "Text", "Keep only pages whose text satisfies this Boolean query.")
    scope: Literal["body", "page"] = _option(
        "body", "Text", "What the query reads: the title and cleaned body, or all visible text."
    )
    text_only: bool = _option(False, "Text", "Clean the text alone, with no browser and no pictures.")
    ocr: bool = _option(False, "Text", "Read the text of screenshots. A query on a screenshot does so too.")
    model: str | None = _option(None, "Text", "A topic model, to give each page a category.", metavar="FILE")
    category: tuple[str, ...] = _option(
        (), "Text", "Keep only pages that the model puts in this category. Repeatable.", metavar="NAME"
    )

    skip_duplicates: bool = _option(False, "Batches", "Write no files for duplicate pages and pictures.")
    per_host: int = _option(2, "Batches", "The most pages or downloads of one host at a time.", neutral=True)
    retries: int = _option(2, "Batches", "How often a URL is tried again after a network fault.", neutral=True)
    ignore_robots: bool = _option(False, "Batches", "Open a list's URLs even if robots.txt forbids it.", neutral=True)

    column: str | None = _option(
        None,
        "Inputs",
        "The column of a .csv or .jsonl list that holds the URLs or paths.",
        metavar="NAME",
        neutral=True,
    )
    base_url: str | None = _option(
        None, "Inputs", "The address of HTML on standard input, or what a list's paths are relative to.", metavar="URL"
    )

    no_browser: bool = _option(False, "Pages", "Take text and pictures from the HTML as it is stored or served.")
    viewport: str | None = _option(
        None, "Pages", f"The window in CSS pixels: {_DESKTOP} by default, and {_PHONE} on a phone.", metavar="WxH"
    )
    phone: bool = _option(False, "Pages", "Open pages as a phone does.")
    scale: float | None = _option(
        None, "Pages", "Image pixels per CSS pixel: 1 by default for a page, and guessed for a screenshot."
    )
    dark: bool = _option(False, "Pages", "Ask pages for their dark colour scheme.")
    javascript: bool = _option(True, "Pages", "Run the pages' scripts.")
    wait_for: str | None = _option(None, "Pages", "Wait until this CSS selector is visible.", metavar="SELECTOR")
    timeout: float = _option(30.0, "Pages", "The time that one page may take.", metavar="SECONDS", neutral=True)
    max_height: int = _option(200_000, "Pages", "Cut a page at this height, in CSS pixels.")
    max_scroll: int = _option(20_000, "Pages", "Stop a page that keeps growing at this height, in CSS pixels.")
    keep_page: bool = _option(False, "Pages", "Also save the screenshot, and the page as MHTML.")

    offline: bool = _option(False, "Network", "Make no network request.")
    allow_private: bool = _option(False, "Network", "Let pages reach loopback and private addresses.")
    fetch_missing: bool = _option(False, "Network", "Let an archived page load from the network what it lacks.")
    header: tuple[str, ...] = _option(
        (), "Network", "A header for one site; see --login-site. Repeatable.", metavar="'NAME: VALUE'", secret=True
    )
    cookie: tuple[str, ...] = _option(
        (), "Network", "A cookie for one site; see --login-site. Repeatable.", metavar="NAME=VALUE", secret=True
    )
    login_site: str | None = _option(
        None,
        "Network",
        "The site that gets --header and --cookie, if the inputs are on several.",
        metavar="URL|HOST",
        neutral=True,
    )
    storage_state: str | None = _option(
        None, "Network", "A login: Playwright's storage state, or a cookies.txt.", metavar="FILE", secret=True
    )
    proxy: str | None = _option(
        None, "Network", "An http:// or socks5:// proxy, with user:password@ if needed.", metavar="URL", secret=True
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if get_origin(setting.type) is Literal and value not in get_args(setting.type):
                choices = " or ".join(map(repr, get_args(setting.type)))
                raise ArgumentError(f"{setting.name} must be {choices}, not {value!r}")
            if get_origin(setting.type) is tuple:
                object.__setattr__(self, setting.name, (value,) if isinstance(value, str) else tuple(value or ()))
            if isinstance(value, os.PathLike):
                object.__setattr__(self, setting.name, os.fspath(value))
        if self.category and not self.model:
            raise ArgumentError("category needs a model; `imgfilter train` makes one")
        self._check_numbers()
        self._check_network()
        if self.no_browser and self.keep_page:
            raise ArgumentError("no_browser takes no screenshot, so it cannot go with keep_page")
        if self.offline and self.fetch_missing:
            raise ArgumentError("offline makes no request, so it cannot go with fetch_missing")
        if self.likeness is not None and not 0 <= self.likeness <= 1:
            raise ArgumentError(f"likeness must be from 0 to 1, not {self.likeness!r}")
        if self.text_only and (self.keep_page or self.originals):
            raise ArgumentError("text_only opens no browser, so it cannot go with keep_page or originals")

    def _check_numbers(self) -> None:
        for name in ("min_size", "timeout", "max_height", "max_scroll", "per_host"):
            value = getattr(self, name)
            if not isinstance(value, int | float) or not 0 < value < math.inf:
                raise ArgumentError(f"{name} must be a number above 0, not {value!r}")
        if not isinstance(self.retries, int) or not 0 <= self.retries <= 100:
            raise ArgumentError(f"retries must be from 0 to 100, not {self.retries!r}")
        if self.scale is not None and not (isinstance(self.scale, int | float) and 0.25 <= self.scale <= 4):
            raise ArgumentError(f"scale must be from 0.25 to 4, not {self.scale!r}")
        read_window(self.viewport or _DESKTOP, "viewport")

    def _check_network(self) -> None:
        # The messages leave out the values, which may be secrets.
        if not all(re.fullmatch(rf"{_TOKEN}:[\t -~]*", header, re.ASCII) for header in self.header):
            raise ArgumentError("a header must read 'Name: value', in ASCII and on one line")
        if not all(re.fullmatch(rf"{_TOKEN}=[ -~]*", cookie, re.ASCII) for cookie in self.cookie):
            raise ArgumentError("a cookie must read 'name=value', in ASCII and on one line")
        if self.proxy and not _is_url(self.proxy, ("http", "socks5"), needs_port=True):
            raise ArgumentError("proxy must read http://HOST:PORT or socks5://HOST:PORT")
        if self.base_url and not _is_url(self.base_url, ("http", "https", "s3", "gs", "gcs", "az", "abfs", "hf")):
            raise ArgumentError("base_url must be an http:// or https:// URL, or an object store's address")

        if (site := self.login_site) and not _is_url(site if "://" in site else f"http://{site}", ("http", "https")):
            raise ArgumentError("login_site must be a host, or an http:// or https:// URL")

    @property
    def window(self) -> tuple[int, int]:
        """The viewport's (width, height)."""
        return read_window(self.viewport or (_PHONE if self.phone else _DESKTOP), "viewport")

    @property
    def page_scale(self) -> float:
        return self.scale or 1.0

    def changed(self, **settings: Any) -> "Options":
        """The options with these settings in place of their own."""
        if unknown := settings.keys() - {setting.name for setting in fields(self)}:
            raise ArgumentError(f"there is no setting {min(unknown)!r}; see imgfilter.Options")
        return replace(self, **settings) if settings else self

    def to_json(self) -> dict[str, Any]:
        """The settings that a record may hold: all but the secret ones."""
        settings = {name: getattr(self, name) for name in _PUBLIC_SETTINGS}
        return settings | {name: masked_url(url) for name in ("base_url", "login_site") if (url := settings[name])}

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Options":
        known = ((name, stored[name]) for name in _PUBLIC_SETTINGS if name in stored)
        return _stored_options(tuple((name, tuple(value) if type(value) is list else value) for name, value in known))


_PUBLIC_SETTINGS = [each.name for each in fields(Options) if not each.metadata.get("secret")]


@lru_cache(64)
def _stored_options(settings: tuple[tuple[str, Any], ...]) -> Options:
    """Most records of a folder have the same options, which need be checked only once."""
    return Options(**dict(settings))


def read_window(window: object, name: str) -> tuple[int, int]:
    """A (width, height) in CSS pixels, from such a pair or from "WIDTHxHEIGHT". `name` is the setting's."""
    stated = re.fullmatch(r"\s*(\d+)\s*[xX×*,]\s*(\d+)\s*", window) if isinstance(window, str) else None
    match [*map(int, stated.groups())] if stated else window:
        case [Integral() as width, Integral() as height] if all(100 <= int(side) <= 8192 for side in (width, height)):
            return int(width), int(height)
    raise ArgumentError(f"{name} must be a width and a height from 100 to 8192, such as 360x640, not {window!r}")


def _is_url(text: str, schemes: tuple[str, ...], *, needs_port: bool = False) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in schemes and bool(url.hostname) and (url.port is not None or not needs_port)
    except ValueError:
        return False
