"""The settings of a job. The command line and the crawler stages derive their options from this one class."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

T = TypeVar("T")


def _option(default: T, group: str, meaning: str, **traits: Any) -> T:
    """Declare a setting. Traits: `metavar` names its value in the help, and `secret` keeps it out of records."""
    return field(default=default, metadata={"group": group, "help": meaning, **traits})


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to read a source and what to keep of it. `min_size` here is `--min-size` on the command line."""

    method: Literal["default", "classic"] = _option(
        "default", "Pictures", "The trained detector, or the published filter and threshold alone."
    )
    min_size: int = _option(48, "Pictures", "The shortest side of a picture, in CSS pixels.")
    size: int = _option(15, "Pictures", "The classic method's window, an odd number.")
    iterations: int = _option(1, "Pictures", "How often the classic method filters.")
    threshold: str = _option("235", "Pictures", "The classic method's threshold: a grey level, or 'otsu'.")
    debug: bool = _option(False, "Pictures", "Also save each stage as an image.")
    content_only: bool = _option(False, "Pictures", "Leave out logos, icons, advertisements and decoration.")

    query: str | None = _option(None, "Text", "Keep only pages whose text satisfies this Boolean query.")
    scope: Literal["body", "page"] = _option(
        "body", "Text", "What the query reads: the title and cleaned body, or all visible text."
    )
    text_only: bool = _option(False, "Text", "Clean the text alone, with no browser and no pictures.")
    ocr: bool = _option(False, "Text", "Read the text of screenshots. A query on a screenshot does so too.")

    offline: bool = _option(False, "Pages", "Make no network request.")
    timeout: float = _option(30.0, "Pages", "The seconds that one page may take.")
