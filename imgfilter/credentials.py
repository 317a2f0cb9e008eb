"""Keep the passwords and tokens in users' URLs and logins out of all that we write."""

import hashlib
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

MASK = "REDACTED"

_LOGIN = re.compile(r"^([^/]*//)([^/?#]*)@")
_PARAMETER = re.compile(r"(?<=[?&#;])([\w.%\[\]-]+)=([^&#;\s]+)")
# These only ever prove who is asking, so a URL with a new value is still the same page.
_CREDENTIAL = re.compile(
    r"(?:.*[_.-])?(?:(?:access|auth|api|id|refresh|private|security|session|bearer|oauth)[_-]?token|(?:api|access|secret"
    r"|app|subscription)[_-]?key|secret|passw(?:or)?d|pwd|signature|credentials?|authorization|jwt|session[_-]?id)"
    r"|jsessionid|phpsessid|sig",
    re.IGNORECASE,
)
# These may also say which page is meant, as in a shared link.
_TOKEN = re.compile(r"(?:.*[_.-])?token|auth", re.IGNORECASE)
# These are often a plain word or number, as in "?key=heron".
_PERHAPS_TOKEN = re.compile(r"key|sid|session|ticket", re.IGNORECASE)
_LEAST_RANDOM = 12  # characters
_SOFT_BREAK = r"(?:=\r?\n)?"  # MHTML may break a line anywhere


def without_login(url: str) -> str:
    return _LOGIN.sub(r"\1", url)


def masked_url(url: str) -> str:
    """The URL without its user and password, and with each secret parameter masked.

    >>> masked_url("https://me:pw@site.test/a?access_token=abc&key=heron")
    'https://site.test/a?access_token=REDACTED&key=heron'
    """
    return _PARAMETER.sub(lambda found: f"{found[1]}={_mask(found[1], found[2]) or found[2]}", without_login(url))


def _mask(name: str, value: str) -> str | None:
    """What stands for a parameter's value, if that is a secret."""
    if value.startswith(MASK):
        return None
    if _CREDENTIAL.fullmatch(name):
        return MASK
    if _TOKEN.fullmatch(name) or (_PERHAPS_TOKEN.fullmatch(name) and _looks_random(value)):
        # Enough of a hash to tell two shared links apart, and too little to guess the token from.
        return f"{MASK}-{hashlib.sha256(value.encode(errors='replace')).hexdigest()[:4]}"
    return None


def _looks_random(value: str) -> bool:
    """Whether the value is unlike any word, so that wherever it stands, it is the secret."""
    return (
        len(value) >= _LEAST_RANDOM
        and "%E" not in value
        and re.search(r"[A-Za-z]\d|\d[A-Za-z]|.[A-Z]", value) is not None
    )


class Secrets:
    """The secrets of one page: those in its `urls`, and the `values` of the user's headers and cookies.

    A page passes them on, in its links and in the addresses of its pictures, so they are masked wherever they occur.
    """

    def __init__(self, urls: Iterable[str | None], values: Iterable[str] = ()) -> None:
        self._masks = {value: MASK for value in values if _looks_random(value)}
        for url in filter(None, urls):
            if login := _LOGIN.match(url):
                self._masks[f"//{login[2]}@"] = "//"
                self._add("", login[2].rpartition(":")[2], MASK)
            for name, value in _PARAMETER.findall(url):
                if mask := _mask(name, value):
                    self._add(f"{name}=", value, mask)

    def _add(self, prefix: str, value: str, mask: str) -> None:
        for spelling in {value, unquote(value), quote(unquote(value), safe="")}:
            if _looks_random(value):
                self._masks[spelling] = mask
            elif prefix:
                self._masks[prefix + spelling] = prefix + mask
                self._masks[quote(prefix + spelling, safe="")] = quote(prefix) + mask  # inside another URL

    def __bool__(self) -> bool:
        return bool(self._masks)

    def mask(self, text: str) -> str:
        for secret in sorted(self._masks, key=len, reverse=True):
            text = text.replace(secret, self._masks[secret])
        return text

    def mask_mhtml(self, archive: bytes) -> bytes:
        """Mask in the headers and in the parts that are quoted-printable, where "=" is written "=3D"."""
        text = archive.decode("latin-1")
        for secret in sorted(self._masks, key=len, reverse=True):
            pattern = _SOFT_BREAK.join("=(?:3D)?" if letter == "=" else re.escape(letter) for letter in secret)
            mask = self._masks[secret]
            text = re.sub(pattern, lambda found: mask.replace("=", "=3D") if "=3D" in found[0] else mask, text)  # noqa: B023
        return text.encode("latin-1", errors="replace")
