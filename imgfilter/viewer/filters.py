"""The filters in a view's address, and the selection that they stand for."""

from dataclasses import dataclass
from typing import Any, Self, get_args

from flask import abort, request, url_for

from imgfilter.model import Role
from imgfilter.results import Selection

STATUSES = "ok", "duplicate", "filtered", "error", "any"

_NAMES = "q", "where", "category", "role", "size", "status", "cause", "likeness", "sort"
_MOST = 2**40  # of any number in an address


def number(name: str) -> int:
    return max(0, min(request.args.get(name, 0, int), _MOST))


def address(endpoint: str, **changes: Any) -> str:
    """An address that keeps this one's filters. A change to None drops one."""
    kept: dict[str, Any] = {name: request.args[name] for name in _NAMES if request.args.get(name, "").strip()}
    return url_for(endpoint, **(kept | changes))


def address_within(endpoint: str, **changes: Any) -> str:
    """As `address`, and it remembers the list of results that the visitor came from."""
    return address(endpoint, **{name: request.args.get(name) for name in ("back", "at")} | changes)


def results_address() -> str:
    return address("pages" if request.args.get("back") == "pages" else "pictures", at=number("at") or None)


@dataclass(frozen=True)
class Filters:
    selection: Selection
    status: str
    cause: str | None

    @classmethod
    def of_request(cls, vision_model: str | None) -> Self:
        """The menus are only a quick way to write conditions, so the export command can say the same."""
        asked = {name: value.strip() for name, value in request.args.items() if value.strip()}
        status, role, size = asked.get("status", "ok"), asked.get("role"), number("size")
        if status not in STATUSES or role not in (None, *get_args(Role)):
            abort(400, "There is no such status or role.")
        typed = Selection(
            query=asked.get("q"), where=asked.get("where")
        )  # so that a mistake is shown where it was typed
        categories = [f'category:"{asked["category"]}"'] if "category" in asked else []
        conditions = [f"role:{role}"] * bool(role) + [f"width>={size}", f"height>={size}"] * bool(size)
        selection = Selection(
            query=_joined(typed.query, categories),
            where=_joined(typed.where, conditions + ["has:better-copy"] * (status == "duplicate")),
            duplicates=status in ("duplicate", "any"),
            likeness=request.args.get("likeness", None, float) if typed.phrases else None,
            sort="likeness" if typed.phrases and asked.get("sort") == "likeness" else "input",
            vision_model=vision_model if typed.phrases else None,
        )
        return cls(selection, status, asked.get("cause"))


def _joined(typed: str | None, conditions: list[str]) -> str | None:
    if typed and conditions and "or" in typed.lower().replace("(", " ").replace(")", " ").replace('"', " ").split():
        typed = f"({typed})"
    return " ".join(filter(None, [typed, *conditions])) or None
