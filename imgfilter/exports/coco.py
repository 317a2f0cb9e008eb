"""COCO: pages with a box for each picture, to train a detector on."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from imgfilter.errors import InputError
from imgfilter.exports.samples import Document, Sampler
from imgfilter.model import Role
from imgfilter.record import BytesFile, Picture
from imgfilter.results.page_images import page_image

_ROLES = get_args(Role)  # their order gives COCO's category numbers


class _Image(NamedTuple):
    kind: Literal["page", "crop"]
    source: str
    file: BytesFile
    boxes: list[tuple[tuple[float, ...], Picture]]


def write_coco(folder: Path, documents: Iterable[tuple[Document, list[Picture]]], sampler: Sampler) -> None:
    """Each document comes with those of its pictures that are no duplicates of others."""
    (folder / "images").mkdir(exist_ok=True)
    categories = [{"id": number, "name": role, "supercategory": "picture"} for number, role in enumerate(_ROLES, 1)]
    about = {"info": {"description": "Pictures found by imgfilter"}, "licenses": [], "categories": categories}
    found = (image for document, own in documents for image in _images(document, own, sampler))
    with (folder / "annotations.json").open("w", encoding="utf-8") as file, tempfile.TemporaryFile("w+") as annotations:
        file.write(json.dumps(about)[:-1] + ', "images": [')
        count = 0
        for number, image in enumerate(found, 1):
            name, (width, height) = f"{number:08}{image.file.suffix}", image.file.size or (0, 0)
            (folder / "images" / name).write_bytes(image.file.body)
            entry = {"id": number, "file_name": name, "width": width, "height": height}
            file.write(", " * (number > 1) + json.dumps(entry | {"source": image.source, "kind": image.kind}))
            for (x0, y0, x1, y1), picture in image.boxes:
                count += 1
                annotation = {
                    **{"id": count, "image_id": number, "iscrowd": 0, "score": picture.score},
                    **{"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)},
                    "segmentation": [[x0, y0, x1, y0, x1, y1, x0, y1]],
                    "category_id": 1 + _ROLES.index(picture.role or "content"),
                }
                annotations.write(", " * (count > 1) + json.dumps(annotation))
        file.write('], "annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, file)
        file.write("]}")


def _images(document: Document, own: list[Picture], sampler: Sampler) -> Iterator[_Image]:
    """The page with its boxes, and as one box each, the pictures for which the page's image is not to be had.

    A page keeps the boxes of its duplicate pictures, as a detector would learn that they are background.
    """
    page = document.page
    # With no search for pictures, the page would pass for one that has none.
    if (page.pictures and not own) or page.options.text_only:
        return
    try:
        whole = sampler.settings.converted(file) if (file := page_image(page)) else None
    except InputError as error:
        sampler.tally.note_damage(error)
        whole = None
    if whole and whole.size and page.size:
        scale = 1 if whole.size == page.size else whole.size[0] / page.size[0]
        boxes = [(tuple(round(edge * scale, 2) for edge in each.box), each) for each in document.pictures if each.box]
        for _ in boxes:
            sampler.count(page)
        yield _Image("page", page.source, whole, boxes)
        own = [picture for picture in own if not picture.box]
    for sample in sampler.samples(own):
        if sample.image and sample.image.size:
            sampler.tally.counts["crops"] += 1
            yield _Image("crop", page.source, sample.image, [((0, 0, *sample.image.size), sample.picture)])
