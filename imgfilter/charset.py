"""Bytes to text."""

from w3lib.encoding import html_to_unicode


def decode_html(data: bytes, content_type: str | None = None) -> str:
    """Decode as a browser does: by the byte-order mark, the header, the page's declaration, or else a guess."""
    return html_to_unicode(content_type, data)[1]


def decode_text(data: bytes) -> str:
    """Decode a list or a table, in whichever encoding it was saved."""
    # Without tags, the charset that a page in a cell declares cannot pass for the file's.
    encoding, _ = html_to_unicode(None, data.replace(b"<", b" "))
    return decode_html(data, f"text/plain; charset={encoding}")
