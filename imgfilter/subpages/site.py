"""The frame around a sub-page, and the linked site."""

import re
from collections.abc import Sequence
from html import escape

from imgfilter.subpages.parts import SubPage

CONTENTS = "index.html"
_POLICY = "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'"
_WORDS = {"zh": ("上一页", "目录", "下一页"), "en": ("Previous", "Contents", "Next")}
_STYLE = """
*{box-sizing:border-box}
body{margin:0 auto;max-width:44rem;padding:0 12px;font:17px/1.5 system-ui,sans-serif;color:#1b1b1b;background:#fff;
overflow-wrap:anywhere}
section{padding:10px 0;border-top:1px solid #ddd;overflow-x:auto}
section :is(p,div,li,h1,h2,h3,h4,h5,h6){unicode-bidi:plaintext}
a{color:#0b57a4}section a{text-decoration:none}p a{text-decoration:underline}
h1,h2,h3,h4,h5,h6{margin:.7em 0 .3em;line-height:1.25;font-size:1.05rem}h1{font-size:1.5rem}h2{font-size:1.25rem}
p,figure,dl,ul,ol,pre,blockquote{margin:.6em 0}div{margin:.2em 0}
ul,ol,dd,blockquote{padding-left:min(1.8em,10%)}dd{margin:0}blockquote{border-left:3px solid #ddd}
img{max-width:100%;height:auto;vertical-align:middle;margin:2px 0}figcaption{font-size:.9rem;color:#555}
pre,.scroll{overflow-x:auto;max-width:100%}pre{padding:8px;background:#f4f4f4;font-size:14px}
table{border-collapse:collapse;font-size:15px;overflow-wrap:normal}
td,th{border:1px solid #ddd;padding:4px 6px;vertical-align:top}td img{max-width:50vw}
.side{display:inline-block;max-width:100%;margin:.15em .5em .15em 0;vertical-align:top}.line{display:block}
.bold{font-weight:700}.light{font-weight:400}.italic{font-style:italic}.spaced{white-space:pre-wrap}
.large{font-size:1.2rem;line-height:1.3}.usual{font-size:17px}
nav{display:flex;flex-wrap:wrap}nav>*{flex:1;padding:10px 0;white-space:nowrap}
nav :nth-child(2){text-align:center}nav :last-child{text-align:right}
.contents a{display:block;padding:8px 0}.contents{padding-left:2.4em}
""".replace("\n", "")


def file_name(number: int) -> str:
    """Of the sub-page with this number, counted from 1."""
    return f"page-{number}.html"


def frame(sections: Sequence[str], number: int, count: int, title: str, language: str | None) -> str:
    """A whole sub-page, with its links to the contents and its neighbours above and below."""
    previous, contents, following = _WORDS.get(language or "", _WORDS["en"])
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
    entries = "".join(f'<li><a href="{page.file}">{escape(page.label)}</a></li>\n' for page in subpages)
    contents = _document(title, f'<main><h1>{escape(title)}</h1><ol class="contents">\n{entries}</ol></main>', None)
    pages = {CONTENTS: contents} | {page.file: page.markup for page in subpages}
    pictures = {name: picture.body for page in subpages for name, picture in page.pictures.items()}
    return {name: markup.encode(errors="replace") for name, markup in pages.items()} | pictures


def _document(title: str, body: str, language: str | None) -> str:
    spoken = f' lang="{language}"' if re.fullmatch("[a-z]{2,3}", language or "") else ""
    return (
        f'<!DOCTYPE html>\n<html{spoken}><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta http-equiv="x-dns-prefetch-control" content="off">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n<body>{body}</body></html>\n"
    )
