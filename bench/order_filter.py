"""The order filter beside the median filters of SciPy, OpenCV and scikit-image, on one thread."""

from functools import partial

import cv2
import numpy as np
from scipy import ndimage
from skimage import data
from skimage.filters import rank

from bench.measuring import ROOT, corpus_parser, print_table, seconds
from imgfilter import order_filter
from imgfilter.images import load_pixels
from imgfilter.pictures.classic import to_grey


def rate(function, images, repeats=3) -> float:
    return sum(image.size / 1e6 for image in images) / sum(seconds(partial(function, i), repeats) for i in images)


def lines(photo):
    cases = [(np.uint8, size) for size in (5, 9, 15, 31)] + [(t, s) for t in (np.uint16, np.float32) for s in (5, 15)]
    for dtype, size in cases:
        image, row = [photo.astype(dtype)], [np.dtype(dtype).name, size]
        for axis in (1, 0):
            ours = rate(partial(order_filter, size=size, axis=axis), image, 9)
            theirs = rate(partial(ndimage.median_filter, size=size, axes=axis, mode="nearest"), image)
            row += [f"{ours:,.0f}", f"{ours / theirs:.0f}x"]
        yield row


def squares(photo, screenshots):
    for side in (3, 5, 7, 9, 11, 15, 31):
        row = [f"{side} x {side}"]
        for images in (screenshots, [photo]):
            ours = rate(partial(order_filter, size=(side, side)), images, 2)
            opencv = rate(partial(cv2.medianBlur, ksize=side), images, 2)
            skimage = rate(partial(rank.median, footprint=np.ones((side, side), bool)), images, 1)
            row += [f"{ours:,.0f}", f"{ours / opencv:.2f}x", f"{ours / skimage:.1f}x"]
        yield row


def main() -> None:
    corpus = corpus_parser(__doc__).parse_args().corpus
    paths = sorted(corpus.glob("screenshots/*.webp"))[::24] or sorted(ROOT.glob("samples/screenshots/*.png"))
    photo = np.tile(to_grey(data.astronaut()), (2, 3))
    cv2.setNumThreads(1)
    print_table(["photo", "size", "rows, Mpx/s", "to SciPy", "columns, Mpx/s", "to SciPy"], lines(photo))
    peers = ["to OpenCV", "to scikit-image"]
    screenshots = [to_grey(load_pixels(path)) for path in paths]
    print_table(["window", "screenshots, Mpx/s", *peers, "photo, Mpx/s", *peers], squares(photo, screenshots))


if __name__ == "__main__":
    main()
