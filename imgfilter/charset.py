"""Bytes to text."""

from w3lib.encoding import html_to_unicode


def decode_html(data: bytes, content_type: str | None = None) -> str:
    """Decode as a browser does: by the byte-order mark, the header, the page's declaration, or else a guess."""
    return html_to_unicode(content_type, data)[1]


def decode_text(data: bytes) -> str:
    """Decode a list or a table, in whichever encoding it was saved."""
    return decode_html(data)
