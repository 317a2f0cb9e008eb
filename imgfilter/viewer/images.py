"""What the viewer sends of an image. Whatever a file holds, the browser gets only pixels."""

import io
from collections.abc import Callable

from flask import request
from PIL import Image
from werkzeug import Response

from imgfilter.model import Pixels, Size


def preview(pixels: Pixels, most: Size) -> bytes:
    """A JPEG that fits into (width, height)."""
    small, file = Image.fromarray(pixels), io.BytesIO()
    small.thumbnail(most, Image.Resampling.BILINEAR)
    small.save(file, "JPEG", quality=88)
    return file.getvalue()


def cached_response(tag: str, content_type: str, make: Callable[[], bytes]) -> Response:
    """The body is made only if the browser does not have the one with this tag."""
    response = Response(mimetype=content_type, headers={"Cache-Control": "no-cache"})
    response.set_etag(tag)
    if tag in request.if_none_match:
        response.status_code = 304
    else:
        response.set_data(make())
    return response
