"""Read given regions of a screenshot with rapidocr's models: one finds the lines, and one recognises each."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from PIL import Image

from imgfilter.errors import NoOcrError
from imgfilter.model import Box, Pixels
from imgfilter.text.article import Transcript
from imgfilter.text.tree import one_line

LEAST_CONFIDENCE = 0.6  # below it, a line is an icon or a bit of a picture

_TILE, _OVERLAP = 1600, 64  # pixels
_NARROWING = 0.7  # telling lines apart takes every row, but not every column
_STRIDE = 32  # the line finder's input is a multiple of this
_CORE_CHANCE, _LEAST_CORE, _UNSHRINK = 0.3, 6, 1.4
_HEIGHT = 48  # of the recogniser's input
_SQUEEZES = 0.68, 1.0  # its time goes by width, so a line is first read narrowed
_CROWDED, _SURE = 0.78, 0.93  # and read again if characters fill this share of the steps, or are less sure than this
_MAX_RATIO = 80  # its memory grows with the square of the width, so longer lines are cut
_LINE_GAP = 0.8  # of a line's height: a wider gap ends a paragraph


@cache
def _model(step: str) -> Any:
    """A model that rapidocr's wheel ships. rapidocr's own loader would fetch a missing one."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime

        path = max(str(path) for path in files("rapidocr").joinpath("models").iterdir() if f"_{step}" in path.name)
    except (ImportError, OSError, ValueError) as error:
        raise NoOcrError("reading a screenshot's text needs the ocr extra: pip install 'imgfilter[ocr]'") from error
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1 if step == "rec" else 0  # a line is too small to share, so lines go side by side
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # other workers want the cores
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def _alphabet() -> list[str]:
    return ["", *_model("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _run(step: str, pixels: Pixels) -> Any:
    return _model(step).run(None, {"x": pixels.transpose(2, 0, 1)[None, ::-1] / np.float32(127.5) - 1})[0][0]


def _resize(pixels: Pixels, width: int, height: int) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC))


def read_text(pixels: Pixels, boxes: Sequence[Box]) -> Transcript:
    """The text in these regions."""
    lines = read_lines(pixels, boxes)
    return Transcript("\n\n".join(one_line("\n".join(texts)) for texts in _paragraphs(lines)), lines)


def read_lines(pixels: Pixels, boxes: Sequence[Box]) -> list[tuple[Box, str]]:
    """Each horizontal line of text in these regions, with its box."""
    _model("rec")  # a missing extra is an error on a blank page too
    lines = (line for box in boxes for line in _find_lines(pixels, box))

    def read(line: Box) -> tuple[Box, str]:
        return line, one_line("\n".join(map(_read, _crops(pixels, line))))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [(line, text) for line, text in pool.map(read, lines) if text]


def _find_lines(pixels: Pixels, region: Box) -> Iterator[Box]:
    from imgfilter_kernels.regions import region_boxes

    left, top, right, bottom = region
    for start in range(top, bottom, _TILE):
        # A line belongs to the tile that holds its middle, and the overlap shows that tile all of it.
        first = max(top, start - _OVERLAP)
        tile = pixels[first : min(bottom, start + _TILE + _OVERLAP), left:right]
        narrow = _resize(tile, max(1, round(_NARROWING * (right - left))), len(tile))
        padding = [(0, -len(narrow) % _STRIDE), (0, -narrow.shape[1] % _STRIDE), (0, 0)]
        chances = _run("det", np.pad(narrow, padding, "edge"))[0]
        for x0, y0, x1, y1, area in region_boxes(chances > _CORE_CHANCE).tolist():
            if area < _LEAST_CORE or not start <= first + (y0 + y1) / 2 < start + _TILE:
                continue
            # The model marks a line's core, shrunk by a distance that goes by its area over its perimeter.
            grow = _UNSHRINK * (x1 - x0 + 1) * (y1 - y0 + 1) / (2 * (x1 - x0 + y1 - y0 + 2))
            xs = np.clip(left + np.array([x0 - grow, x1 + grow]) / _NARROWING, 0, pixels.shape[1])
            ys = np.clip(first + np.array([y0 - grow, y1 + grow]), 0, len(pixels))
            if np.ptp(xs) > 2 and np.ptp(ys) > 2:
                yield round(xs[0]), round(ys[0]), round(xs[1]), round(ys[1])


def _crops(pixels: Pixels, box: Box) -> Iterator[Pixels]:
    x0, y0, x1, y1 = box
    line = pixels[y0:y1, x0:x1]
    longest = _MAX_RATIO * len(line)
    while line.shape[1] > longest:
        ink = np.ptp(line[:, longest // 2 : longest, 1], axis=0)
        window = np.hanning(len(line) // 3 + 3)
        cut = longest // 2 + len(window) // 2 + int(np.convolve(ink, window, "valid").argmin())
        yield line[:, :cut]
        line = line[:, cut:]
    yield line


def _read(line: Pixels) -> str:
    for squeeze in _SQUEEZES:
        width = max(_HEIGHT // 2, round(squeeze * _HEIGHT * line.shape[1] / len(line)))
        scores = _run("rec", _resize(line, width, _HEIGHT))
        best, confidence = scores.argmax(axis=1), scores.max(axis=1)
        # The model repeats a character over the steps that it spans, and puts a blank between characters.
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        if not len(steps) or (len(steps) < _CROWDED * len(best) and confidence[steps].mean() > _SURE):
            break
    if not len(steps) or confidence[steps].mean() < LEAST_CONFIDENCE:
        return ""
    return "".join(_alphabet()[index] for index in best[steps]).strip()


def _paragraphs(lines: list[tuple[Box, str]]) -> list[list[str]]:
    """A line goes on from the one just above it, so that a phrase survives a wrap and columns stay apart."""
    paragraphs: list[list[str]] = []
    open_ends: list[tuple[Box, list[str]]] = []
    for box, text in sorted(lines, key=lambda line: line[0][1]):
        x0, y0, x1, y1 = box
        open_ends = [end for end in open_ends if y0 - end[0][3] < _LINE_GAP * (end[0][3] - end[0][1])]
        for at, ((left, top, right, bottom), texts) in enumerate(open_ends):
            if left < x1 and x0 < right and 0.6 < (y1 - y0) / (bottom - top) < 1.6:
                texts.append(text)
                open_ends[at] = box, texts
                break
        else:
            paragraphs.append([text])
            open_ends.append((box, paragraphs[-1]))
    return paragraphs
