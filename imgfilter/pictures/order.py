"""The order filter of Du and Guan, which erases thin strokes and keeps regions."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imgfilter.errors import ArgumentError

MAX_SAMPLES = 65 * 65
MAX_ITERATIONS = 1000

Size: TypeAlias = int | tuple[int, int]

# Code for one window size is faster but takes a second to compile, which only a large image repays.
_COMPILED_BYTES = 81  # of a window
_COMPILED_FROM_PIXELS = 50_000
_HISTOGRAM_SAMPLES = 100  # from here on, a sliding histogram beats sorting
_STRIP_COLUMNS = 1536  # so that their histograms stay in the CPU's cache


def order_filter(
    array: ArrayLike,
    size: Size = 9,
    *,
    weights: Sequence[float] | NDArray[Any] | None = None,
    iterations: int = 1,
    axis: int | None = None,
) -> NDArray[Any]:
    """Replace each sample by the mean of the tightest half of its window (Du and Guan's order filter).

    The window's `2n + 1` samples are sorted. Of the runs of `n + 1` neighbours, the one of least range gives its
    weighted sum; runs that tie give the mean of their sums. The edge sample repeats past the border. Integers round
    half up, once per iteration. A window that holds a NaN gives NaN.

    Args:
        array: uint8, uint16 or floats, with any strides. The result has the same shape and dtype.
        size: an odd length along `axis`, or an odd (height, width) over axes 0 and 1. At most 4,225 samples.
        weights: `n + 1` numbers from 0 to 1 that add up to 1, for a run's samples from the lowest. Equal by default.
        iterations: how often to filter, from 1 to 1,000.
        axis: by default along the rows, which is axis 1 of an image. Channels are filtered apart.

    >>> order_filter(np.array([250, 10, 255, 252, 30], np.uint8), 5).tolist()[2]
    252
    """
    samples = np.asarray(array)
    if samples.ndim == 0 or samples.dtype.str[1:] not in ("u1", "u2", "f2", "f4", "f8"):
        raise ArgumentError(
            f"the array must hold uint8, uint16 or floats along at least one axis, "
            f"not {samples.dtype} of shape {samples.shape}: convert it with astype()"
        )
    sides = check_window(size, iterations)
    shares = None if weights is None else _check_weights(weights, math.prod(sides) // 2 + 1)
    if len(sides) == 2:
        if samples.ndim < 2 or axis is not None:
            raise ArgumentError(f"size {size} covers axes 0 and 1, so it needs an array with both, and no axis")
        along, window = 1, (sides[0], sides[1])
    else:
        along = min(1, samples.ndim - 1) if axis is None else axis
        if not _is_whole(along) or not -samples.ndim <= along < samples.ndim:
            raise ArgumentError(f"axis {axis!r} is not one of the array's {samples.ndim}")
        along, window = int(along) % samples.ndim, (1, sides[0])
        if along == 0 and samples.ndim > 1:
            along, window = 1, (sides[0], 1)
    if samples.size == 0:
        return samples.copy()

    native = np.float32 if samples.dtype.str[1:] == "f2" else samples.dtype.newbyteorder("=")
    image = np.ascontiguousarray(samples, native).reshape(math.prod(samples.shape[:along]), -1)
    step, is_large = math.prod(samples.shape[along + 1 :]), math.prod(window) >= _HISTOGRAM_SAMPLES
    for _ in range(iterations):
        if is_large and image.dtype == np.uint8 and shares is None:
            image = _filter_by_histogram(image.reshape(len(image), -1, step), window)
        else:
            (image,) = _filter_by_sorting(image, window, step, shares)
    return image.reshape(samples.shape).astype(samples.dtype, copy=False)


def value_and_range(
    grey: NDArray[np.uint8], window: tuple[int, int], row_step: int = 1
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The filter's two outputs: the page without its text, and the least range, which is zero except on texture.

    They are for every `row_step`th row.
    """
    value, ranges = _filter_by_sorting(grey, window, 1, None, row_step=row_step, with_ranges=True)
    return value, ranges


def check_window(size: Size, iterations: int) -> tuple[int, ...]:
    """The window's one or two sides."""
    sides = tuple(size) if isinstance(size, tuple | list) else (size,)
    if len(sides) not in (1, 2) or not all(_is_whole(side) and side > 0 and side % 2 for side in sides):
        raise ArgumentError(f"size must be an odd positive whole number or a pair of them, not {size!r}")
    sides = tuple(map(int, sides))
    if math.prod(sides) > MAX_SAMPLES:
        raise ArgumentError(f"size {size} is past the limit of {MAX_SAMPLES:,} samples in a window (65 x 65)")
    if not _is_whole(iterations) or not 1 <= iterations <= MAX_ITERATIONS:
        raise ArgumentError(f"iterations must be a whole number from 1 to {MAX_ITERATIONS:,}, not {iterations!r}")
    return sides


def _is_whole(number: object) -> bool:
    return isinstance(number, int | np.integer) and not isinstance(number, bool)


def _check_weights(weights: ArrayLike, count: int) -> NDArray[np.float64] | None:
    """None stands for equal weights, which have an exact path."""
    try:
        shares = np.array(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"weights must be numbers, not {weights!r}") from error
    if shares.shape != (count,):
        raise ArgumentError(f"this size needs a list of {count} weights, one for each sample of a run, not {weights!r}")
    if not ((shares >= 0) & (shares <= 1)).all() or abs(shares.sum() - 1) > 1e-6:
        raise ArgumentError(f"weights must lie between 0 and 1 and add up to 1, not {shares.tolist()}")
    return None if (shares == shares[0]).all() else shares


def _filter_by_histogram(image: NDArray[np.uint8], window: tuple[int, int]) -> NDArray[np.uint8]:
    """`image` has the shape (height, width, channels)."""
    from imgfilter_kernels.histograms import LEVELS, MAX_ROWS, SCRATCH_COUNTS, filter_strip
    from imgfilter_kernels.lanes import aligned_empty

    rows, columns = window
    if rows > MAX_ROWS:
        return _filter_by_histogram(image.swapaxes(0, 1), (columns, rows)).swapaxes(0, 1)
    out = np.empty(image.shape, np.uint8)
    for channel in range(image.shape[2]):
        padded = np.pad(image[..., channel], [(rows // 2,) * 2, (columns // 2,) * 2], "edge")
        for left in range(0, image.shape[1], _STRIP_COLUMNS):
            strip = np.ascontiguousarray(padded[:, left : left + _STRIP_COLUMNS + columns - 1])
            histograms = aligned_empty((strip.shape[1] + 1, LEVELS), np.uint8)
            counts = aligned_empty((SCRATCH_COUNTS,), np.int16)
            histograms[:] = counts[:] = 0
            filter_strip(
                strip, rows, histograms, counts, done := np.empty((len(image), strip.shape[1] - columns + 1), np.uint8)
            )
            out[:, left : left + _STRIP_COLUMNS, channel] = done
    return out


def _filter_by_sorting(
    image: NDArray[Any],
    window: tuple[int, int],
    step: int,
    weights: NDArray[np.float64] | None,
    *,
    row_step: int = 1,
    with_ranges: bool = False,
) -> list[NDArray[Any]]:
    from imgfilter_kernels.lanes import LANES, aligned_empty
    from imgfilter_kernels.order import filter_image
    from imgfilter_kernels.sorting import Network, table

    size = window[0] * window[1]
    run = size // 2 + 1
    # The detector, which wants the ranges, gets one kind of code for images of all sizes, so that it compiles once.
    compiled = size * image.itemsize <= _COMPILED_BYTES and (with_ranges or image.size >= _COMPILED_FROM_PIXELS)
    network: Network = (0,) * size if compiled else table(size)
    exact: tuple[Any, Any] | None = None
    weighted = None
    if image.dtype.kind == "f" or weights is not None:
        weighted = np.full(run, 1 / run) if weights is None else weights, 0.5 * (image.dtype.kind == "u")
    elif image.dtype == np.uint8 and 255 * run**2 < 2**16:
        exact = np.dtype(np.uint16), np.dtype(np.float32)
    else:
        # float32 tells a half from its nearest quotient while the divisor, at most run², is below 2¹⁵.
        real = np.dtype(np.float32 if image.dtype == np.uint8 and run**2 < 2**15 else np.float64)
        exact = real, real
    length = -(-len(image) // row_step) * image.shape[1]
    outputs = [aligned_empty((length + LANES,), image.dtype) for _ in range(1 + with_ranges)]
    ring = np.zeros((window[0], image.shape[1] + (window[1] - 1) * step + LANES), image.dtype)
    starts = (np.arange(window[0])[:, None] * ring.shape[1] + np.arange(window[1]) * step).ravel()
    source, scratch = image.view(), (ring, starts, aligned_empty((size * LANES,), image.dtype))
    source.flags.writeable = False  # numba would compile once for each kind
    filter_image(
        source,
        window,
        step,
        row_step,
        network,
        exact,
        weighted,
        outputs[0],
        outputs[1] if with_ranges else None,
        *scratch,
    )
    return [flat[:length].reshape(-1, image.shape[1]) for flat in outputs]
