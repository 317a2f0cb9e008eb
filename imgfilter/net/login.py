"""The user's headers, cookies and storage state, and which site gets them."""

import base64
import multiprocessing
import threading
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from imgfilter.errors import ArgumentError
from imgfilter.net.addresses import host_of, is_same_site, origin_of
from imgfilter.net.cookies import Cookie, StorageState, is_expired, read_state
from imgfilter.options import Options

# These say nothing secret, so every site that is opened may have them.
_PUBLIC_HEADERS = frozenset({"accept", "accept-language", "user-agent", "from", "dnt", "sec-gpc", "cache-control"})
_SHOWN_SITES = 3


def has_secrets(options: Options) -> bool:
    names = {header.partition(":")[0].lower() for header in options.header}
    return bool(options.cookie or names - _PUBLIC_HEADERS)


def only_site(urls: Iterable[str]) -> str | None:
    """The one site that these URLs are on, if there are any. Raises ArgumentError if they are on several."""
    origins = sorted(set(map(origin_of, urls)))  # HTTP comes first, and covers its upgrade to HTTPS
    if others := [origin for origin in origins if not is_same_site(origins[0], origin)]:
        sites = ", ".join([origins[0], *others][:_SHOWN_SITES]) + ", ..." * (len(others) >= _SHOWN_SITES)
        raise ArgumentError(
            f"--header and --cookie go to one site only, but the inputs are on several ({sites}); "
            f"name the one with --login-site, as in --login-site {origins[0]}"
        )
    return origins[0] if origins else None


class Login:
    """Reads the storage state once. Raises ArgumentError if it is unusable."""

    def __init__(self, options: Options) -> None:
        headers = {name.lower(): value.strip() for name, value in (header.split(":", 1) for header in options.header)}
        # The browser sets Cookie itself, whatever a request says.
        cookies = ";".join([*options.cookie, headers.pop("cookie", "")]).split(";")
        self._cookies = [cookie.strip().split("=", 1) for cookie in cookies if "=" in cookie]
        self._public = {name: value for name, value in headers.items() if name in _PUBLIC_HEADERS}
        self._secret = {name: value for name, value in headers.items() if name not in _PUBLIC_HEADERS}
        self._state = StorageState(cookies=[], origins=[])
        if options.storage_state:  # a batch's first process has warned of odd lines before its workers start
            self._state = read_state(options.storage_state, quiet=multiprocessing.parent_process() is not None)
        self._site, self._lock = options.login_site, threading.Lock()
        self._first_url: str | None = None

    @property
    def secret_values(self) -> list[str]:
        return [*(value.rpartition(" ")[2] for value in self._secret.values()), *(value for _, value in self._cookies)]

    def admit(self, page_url: str) -> None:
        """Where no site was named for the secrets, the first page's gets them. Raises ArgumentError for another's."""
        with self._lock:
            if not self._site and (self._secret or self._cookies):
                self._first_url = only_site([self._first_url or page_url, page_url])

    def headers(self, page_url: str | None, url: str) -> dict[str, str]:
        """The headers for a request to `url`, on behalf of the page that the user gave."""
        if not page_url or not is_same_site(page_url, url):
            return {}
        headers = self._public | (self._secret if self._is_login_site(page_url) else {})
        if not (parts := urlsplit(page_url)).username:
            return headers
        login = unquote(f"{parts.username}:{parts.password or ''}")
        return {"authorization": f"Basic {base64.b64encode(login.encode()).decode()}", **headers}

    def state(self, page_url: str) -> StorageState:
        """The storage state that the page starts with."""
        cookies = [cookie for cookie in self._state["cookies"] if not is_expired(cookie)]
        if self._is_login_site(page_url):
            host, secure = host_of(page_url), page_url.lower().startswith("https:")
            cookies += [Cookie(name=n, value=v, domain=host, path="/", secure=secure) for n, v in self._cookies]
        return {"cookies": cookies, "origins": self._state["origins"]}

    def _is_login_site(self, page_url: str) -> bool:
        if not self._site:
            return self._first_url is not None and is_same_site(self._first_url, page_url)
        schemes = [""] if "://" in self._site else ["http://", "https://"]
        return any(is_same_site(scheme + self._site, page_url) for scheme in schemes)
