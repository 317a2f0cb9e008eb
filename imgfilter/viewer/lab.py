"""The filter lab: the classic method's stages on a screenshot that the visitor drops."""

import base64

from flask import Flask, render_template, request

from imgfilter.images import decode_pixels
from imgfilter.options import Options
from imgfilter.pictures import check_options, detect
from imgfilter.viewer.images import preview

_STAGE = 1600, 30_000


def add_lab(app: Flask) -> None:
    @app.route("/lab", methods=["GET", "POST"])
    def lab() -> str:
        if request.method != "POST":
            return render_template("lab.html", defaults=Options())
        return render_template("stages.html", stages=_stages())


def _stages() -> dict[str, str]:
    """The dropped screenshot at each stage, in base 64, by caption."""
    upload, form = request.files["image"], request.form
    size, iterations = form.get("size", 0, int), form.get("iterations", 0, int)
    threshold = "otsu" if "otsu" in form else form["threshold"]
    classic = Options(method="classic", size=size, iterations=iterations, threshold=threshold, debug=True)
    check_options(classic)
    pixels = decode_pixels(upload.read(), upload.filename or "the file")
    stated, trained = detect(pixels, classic), detect(pixels, Options(debug=True))
    images = {
        "Filtered": stated.stages["filtered"],
        "Binarized": stated.stages["binary"],
        f"Classic method: {len(stated.pictures)} found": stated.stages["boxes"],
        f"Default detector: {len(trained.pictures)} found": trained.stages["boxes"],
    }
    return {caption: base64.b64encode(preview(image, _STAGE)).decode() for caption, image in images.items()}
