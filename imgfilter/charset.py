"""Bytes to text."""

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding, read_bom


def with_charset(content_type: str, data: bytes, *, is_markup: bool = True) -> str:
    """The content type, with a guessed charset if neither it nor the bytes declare one."""
    if (
        read_bom(data)[0]
        or http_content_type_encoding(content_type)
        or (is_markup and html_body_declared_encoding(data))
    ):
        return content_type
    # It tolerates a stray byte, and a text that is cut inside a character.
    from resiliparse.parse.encoding import detect_encoding

    return f"{content_type.partition(';')[0]}; charset={detect_encoding(data)}"


def decode_html(data: bytes, content_type: str | None = None) -> str:
    """Decode as a browser does: by the byte-order mark, the header, the page's declaration, or else a guess."""
    return html_to_unicode(with_charset(content_type or "text/html", data), data)[1]


def decode_text(data: bytes) -> str:
    """Decode a list or a table. The charset that a page in one of its cells declares is not the file's."""
    return html_to_unicode(with_charset("text/plain", data, is_markup=False), data)[1]
