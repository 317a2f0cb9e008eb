"""The fields that an expression may name, such as `lang:en` or `width>=256`, and the values that each takes."""

import datetime
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeAlias, get_args

from imgfilter.net.addresses import host_of
from imgfilter.record.article import Article, PageType

COMPARISONS: Mapping[str, Callable[[Any, Any], Any]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}

PageFacts: TypeAlias = Mapping[str, str | None]
"""A page's value for each of `PAGE_FIELDS`."""


@dataclass(frozen=True)
class Field:
    """`read` checks a value as it was typed. It raises ValueError, with words for the user."""

    read: Callable[[str], str | float]
    is_ordered: bool = False


def suggestion(word: str, choices: Iterable[str]) -> str:
    """
    >>> suggestion("widht", ["width", "height"]), suggestion("x", ["width", "height"])
    ("did you mean 'width'?", 'it may be width, height')
    """
    choices = list(choices)
    close = get_close_matches(word.lower(), choices, 1) or [
        each for each in choices if each.startswith(word.lower()[:2]) and len(word) > 1
    ]
    return f"did you mean {close[0]!r}?" if close else f"it may be {', '.join(choices)}"


def one_of(*choices: str) -> Field:
    def read(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError(f"{value!r} is not a value of this field; {suggestion(value, choices)}")
        return value.lower()

    return Field(read)


def _language(value: str) -> str:
    if not (code := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", value.lower())):
        raise ValueError("a language is a code such as en or zh")
    return code[1]


def _site(value: str) -> str:
    if not (host := host_of("//" + value.rpartition("://")[2].lstrip("*."))):
        raise ValueError("a site is a host such as example.org")
    return host.removeprefix("www.")


def _date(value: str) -> str:
    if not (parts := re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", value)):
        raise ValueError("a date reads 2024, 2024-05 or 2024-05-31")
    day = datetime.date(*(int(part or 1) for part in parts.groups()))
    return day.isoformat()[: 1 + 3 * (parts.lastindex or 0)]


PAGE_FIELDS = {
    "lang": Field(_language),
    "site": Field(_site),
    "category": Field(str.casefold),
    "type": one_of(*get_args(PageType)),
    "date": Field(_date, is_ordered=True),
}


def page_facts(url: str | None, category: str | None, article: Article | None) -> PageFacts:
    stated = (article.language, article.page_type, article.date) if article else (None, None, None)
    return dict(zip(("lang", "type", "date"), stated, strict=True)) | {"site": host_of(url or ""), "category": category}


def page_has(field: str, comparison: str, wanted: str, value: str | None) -> bool:
    """A page that lacks the value fails every comparison. A date is compared as exactly as it is asked for.

    >>> page_has("date", "<=", "2024-05", "2024-05-31"), page_has("site", "=", "example.org", "news.example.org")
    (True, True)
    """
    if not value:
        return False
    if field == "site":
        return f".{value}".endswith(f".{wanted}")
    return bool(COMPARISONS[comparison](value[: len(wanted)] if field == "date" else value.casefold(), wanted))
