"""Mark a query's hits in a page's text, which stays text."""

from markupsafe import Markup, escape

from imgfilter.text import Query


def marked(text: str, query: Query | None, is_title: bool = False) -> Markup:
    parts, done = [], 0
    for start, end in query.hits(text, is_title=is_title) if query else ():
        parts += [escape(text[done:start]), Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*parts, text[done:]])


def with_first_hit_named(html: str) -> str:
    """So that an address that ends in #hit opens there. A page's own text is escaped, so the tag can only be ours."""
    return html.replace("<mark>", '<mark id="hit">', 1)
