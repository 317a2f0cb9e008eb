"""The detector's pictures on a PDF page, corrected and named by what the file says is drawn there."""

from collections.abc import Sequence
from dataclasses import replace

from imgfilter.model import Box, Pixels, PrintedPage
from imgfilter.record import Picture, PixelsFile
from imgfilter.text.printed import Paragraph, paragraphs_of, places_of

_LABEL_ROUNDS = 2  # the numbers along an axis, and then its title
_LABEL_GAP = 0.9  # of a line's height
_MOST_GROWTH = 2.5  # times the area: a drawing that is larger still is a frame or a background


def with_print(found: Sequence[Picture], printed: PrintedPage, pixels: Pixels, min_size: float) -> list[Picture]:
    """`min_size` is in image pixels."""
    paragraphs = paragraphs_of(printed.lines)
    labels = [each for each in paragraphs if each.is_label]
    scores: dict[Box, float] = {}
    seeds = [(picture.box, picture.score) for picture in found if picture.box]
    for image in (_clipped(each, pixels) for each in printed.images):
        # An image with sentences on it is a background, or a scan under its text layer.
        is_plain = all(each.is_label or 2 * _shared(image, each.box) < _area(each.box) for each in paragraphs)
        if is_plain and min(image[2] - image[0], image[3] - image[1]) >= min_size:
            seeds.append((image, 1))
    for seed, score in seeds:
        box = _above_caption(_completed(seed, printed.drawings, labels), paragraphs)
        for same in [other for other in scores if 2 * _shared(box, other) > min(_area(box), _area(other))]:
            box, score = _union(box, same), max(score, scores.pop(same))
        scores[_clipped(box, pixels)] = score
    scores = dict(sorted(scores.items(), key=lambda pair: (pair[0][1], pair[0][0])))
    pictures = []
    for (box, score), (position, caption) in zip(scores.items(), places_of(list(scores), paragraphs), strict=True):
        # What holds only text and ruled lines is a table or a formula, unless its caption calls it a figure.
        if caption or any(_shared(box, drawing) for drawing in printed.drawings):
            crop = PixelsFile(pixels[box[1] : box[3], box[0] : box[2]].copy())
            picture = Picture(box=box, score=score, crop=crop, position=position, role="content")
            pictures.append(replace(picture, caption=caption, context=caption, context_source=caption and "caption"))
    return pictures


def _completed(box: Box, drawings: Sequence[Box], labels: Sequence[Paragraph]) -> Box:
    """With the whole of each drawing that it cuts, and with the labels around it."""
    for drawing in [each for each in drawings if 2 * _shared(box, each) > min(_area(box), _area(each))]:
        if _area(grown := _union(box, drawing)) <= _MOST_GROWTH * _area(box):
            box = grown
    for _ in range(_LABEL_ROUNDS):
        box = _union(box, *(label.box for label in labels if _is_beside(box, label.box)))
    return box


def _above_caption(box: Box, paragraphs: Sequence[Paragraph]) -> Box:
    """A drawing's blank margin may reach over its caption."""
    tops = (each.box[1] for each in paragraphs if each.is_caption and _shared(box, each.box))
    return *box[:3], min((top for top in tops if 2 * top > box[1] + box[3]), default=box[3])


def _is_beside(box: Box, label: Box) -> bool:
    gap = round(_LABEL_GAP * min(label[2] - label[0], label[3] - label[1]))
    is_near = _shared((box[0] - gap, box[1] - gap, box[2] + gap, box[3] + gap), label) > 0
    return is_near and (box[0] < (label[0] + label[2]) / 2 < box[2] or box[1] < (label[1] + label[3]) / 2 < box[3])


def _area(box: Box) -> int:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def _shared(first: Box, second: Box) -> int:
    return _area(
        (max(first[0], second[0]), max(first[1], second[1]), min(first[2], second[2]), min(first[3], second[3]))
    )


def _union(*boxes: Box) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _clipped(box: Box, pixels: Pixels) -> Box:
    return max(box[0], 0), max(box[1], 0), min(box[2], pixels.shape[1]), min(box[3], len(pixels))
