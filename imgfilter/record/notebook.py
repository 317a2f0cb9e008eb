"""How a record shows itself in a notebook."""

import base64
import html

import numpy as np
from PIL import Image

from imgfilter.images import encode_png
from imgfilter.record.picture import Picture
from imgfilter.record.record import Record

_MOST_PICTURES = 60
_THUMBNAIL = (360, 240)


def to_html(record: Record) -> str:
    title = record.article.title if record.article else None
    outcome = record.error or record.skipped or f"{record.status}, {len(record.pictures)} pictures"
    figures = "".join(map(_figure, record.pictures[:_MOST_PICTURES]))
    return f"<p><b>{html.escape(title or record.source)}</b>: {html.escape(outcome)}</p><div>{figures}</div>"


def _figure(picture: Picture) -> str:
    if not picture.crop:
        return ""
    thumbnail = Image.fromarray(picture.crop.pixels)
    thumbnail.thumbnail(_THUMBNAIL)
    data = base64.b64encode(encode_png(np.array(thumbnail))).decode()
    return (
        f'<figure style="display:inline-block;vertical-align:top;margin:4px;max-width:{_THUMBNAIL[0]}px">'
        f'<img src="data:image/png;base64,{data}"><figcaption>{html.escape(picture.text or "")}</figcaption></figure>'
    )
