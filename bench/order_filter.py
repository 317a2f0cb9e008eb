"""The order filter beside the median filters of SciPy, OpenCV and scikit-image, on one thread.

`python -m bench.avx2 bench.order_filter` measures as on a CPU without AVX-512.
"""

from functools import partial

import cv2
import numpy as np
from scipy import ndimage
from skimage import data
from skimage.filters import rank

from bench.measuring import ROOT, corpus_parser, cpu_seconds, print_table
from imgfilter import order_filter
from imgfilter.images import load_pixels
from imgfilter.pictures.classic import to_grey


def rates(functions, images, repeats: int) -> np.ndarray:
    """Each function's megapixels in a second of CPU time."""
    times = [cpu_seconds(*(partial(each, image) for each in functions), repeats=repeats) for image in images]
    return sum(image.size for image in images) / 1e6 / np.sum(times, axis=0)


def lines(photo):
    cases = [(np.uint8, size) for size in (5, 9, 15, 31)] + [(t, s) for t in (np.uint16, np.float32) for s in (5, 15)]
    for dtype, size in cases:
        image, row = photo.astype(dtype), [np.dtype(dtype).name, size]
        # SciPy has a faster method for an array with one axis.
        for array, axis in (image, 1), (image, 0), (image.ravel(), 0):
            scipy = partial(ndimage.median_filter, size=size, axes=axis, mode="nearest")
            ours, theirs = rates([partial(order_filter, size=size, axis=axis), scipy], [array], 5)
            row += [f"{ours:,.0f}, {ours / theirs:.0f}x"]
        yield row


def squares(photo, screenshots):
    for side in (3, 5, 7, 9, 11, 15, 31, 65):
        row = [f"{side} x {side}"]
        for images in (screenshots, [photo]):
            ours, opencv = rates(
                [partial(order_filter, size=(side, side)), partial(cv2.medianBlur, ksize=side)], images, 3
            )
            (skimage,) = rates([partial(rank.median, footprint=np.ones((side, side), bool))], images, 1)
            row += [f"{ours:,.0f}", f"{ours / opencv:.2f}x", f"{ours / skimage:.1f}x"]
        yield row


def main() -> None:
    corpus = corpus_parser(__doc__).parse_args().corpus
    paths = sorted(corpus.glob("screenshots/*.webp"))[::24] or sorted(ROOT.glob("samples/screenshots/*.png"))
    photo = np.tile(to_grey(data.astronaut()), (2, 3))
    cv2.setNumThreads(1)
    print_table(["photo", "size", "rows: Mpx/s, to SciPy", "columns", "flattened"], lines(photo))
    peers = ["to OpenCV", "to scikit-image"]
    screenshots = [to_grey(load_pixels(path)) for path in paths]
    print_table(["window", "screenshots, Mpx/s", *peers, "photo, Mpx/s", *peers], squares(photo, screenshots))


if __name__ == "__main__":
    main()
