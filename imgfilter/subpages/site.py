"""The frame around a sub-page, and the linked site."""

import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from imgfilter.subpages.parts import SubPage
from imgfilter.subpages.wording import wording_in

CONTENTS = "index.html"
_POLICY = "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'"
_STYLE = files(__package__).joinpath("style.css").read_text(encoding="utf-8").replace("\n", "")


def file_name(number: int) -> str:
    """Of the sub-page with this number, counted from 1."""
    return f"page-{number}.html"


def anchor_of(atom: int) -> str:
    """The id of the place where an atom starts."""
    return f"at-{atom}"


def frame(sections: Sequence[str], number: int, count: int, title: str, language: str | None) -> str:
    """A whole sub-page, with its links to the contents and its neighbours above and below."""
    previous, contents, following, *_ = wording_in(language)
    links = [
        f'<a rel="prev" href="{file_name(number - 1)}">{previous}</a>' if number > 1 else "<span></span>",
        f'<a href="{CONTENTS}">{contents} {number}/{count}</a>',
        f'<a rel="next" href="{file_name(number + 1)}">{following}</a>' if number < count else "<span></span>",
    ]
    navigation = f"<nav>{''.join(links)}</nav>"
    main = "".join(f"<section>{section}</section>\n" for section in sections)
    return _document(f"{title} ({number}/{count})", f"{navigation}\n<main>{main}</main>\n{navigation}", language)


def site_files(subpages: Sequence[SubPage]) -> dict[str, bytes]:
    """Every file of the linked site by its relative name, starting at the contents, `index.html`."""
    title = subpages[0].title if subpages else "The page shows nothing"
    entries = "".join(f"<li>{_entries(page)}</li>\n" for page in subpages)
    contents = _document(title, f'<main><h1>{escape(title)}</h1><ol class="contents">\n{entries}</ol></main>', None)
    pages = {CONTENTS: contents} | {page.file: page.markup for page in subpages}
    pictures = {name: picture.body for page in subpages for name, picture in page.pictures.items()}
    return {name: markup.encode(errors="replace") for name, markup in pages.items()} | pictures


def _entries(page: SubPage) -> str:
    """The first leads to the sub-page's top, and each of the others to its section's heading."""
    links = [(page.file, page.label), *((f"{page.file}#{part.anchor}", part.label) for part in page.sections[1:])]
    return "".join(f'<a href="{address}">{escape(label)}</a>' for address, label in links)


def _document(title: str, body: str, language: str | None) -> str:
    spoken = f' lang="{language}"' if re.fullmatch("[a-z]{2,3}", language or "") else ""
    return (
        f'<!DOCTYPE html>\n<html{spoken}><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta http-equiv="x-dns-prefetch-control" content="off">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n<body>{body}</body></html>\n"
    )
