"""The picture detector's accuracy, beside the best peer and the classic method, and what each stage adds.

Give `--folds` the work folder of `python -m training.pictures`, so that each page meets a detector that has not seen
its site. Without it the shipped detector is scored, on pages that it was trained on.
"""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.measuring import corpus_parser, print_table
from bench.peers import opencv_boxes
from bench.picture_scores import TIGHT, Tally
from imgfilter import find_pictures
from imgfilter.pictures.box_features import describe
from imgfilter.pictures.candidates import SOURCES, Candidates, binarized, place, propose
from imgfilter.pictures.detector import LEAST_PROPOSAL, WEIGHTS, Detector
from imgfilter.pictures.features import measure_pixels
from imgfilter.pictures.scale import guess_scale
from imgfilter_kernels.regions import region_boxes
from training.pictures.pages import FOLDS, as_jpeg, read_pages

TAGS = "cjk", "dark", "phone", "gallery", "docs"
FIGURES = "f1@0.5", "f1@0.9", "precision", "recall", "text taken", "recall:graphic"


def detected(detector, pixels):
    features = measure_pixels(pixels)
    return [box for box, _ in detector.find(features, detector.networks.map_page(features.cells), 48)]


def stages(detector, pixels):
    """The boxes after each stage, and without some."""
    features = measure_pixels(pixels)
    page = detector.networks.map_page(features.cells)
    maps, scale = page.maps, guess_scale(page.text_scales, features.width, features.height)

    def large(boxes):
        return [box for box in boxes.tolist() if min(box[2] - box[0], box[3] - box[1]) >= 48 * scale]

    def chosen(rough):
        placed, sides = place(features, maps, rough, detector.networks)
        found = detector.choose(placed.boxes, describe(features, maps, placed, sides, scale), 48 * scale)
        return [box for box, _ in found]

    def only(*sources) -> Candidates:
        kept = rough.support[:, [SOURCES.index(source) for source in sources]].any(axis=1)
        return replace(rough, boxes=rough.boxes[kept], support=rough.support[kept])

    rough = propose(features, maps, LEAST_PROPOSAL)
    yield "1. the filter's binarized texture, as it is", large(region_boxes(binarized(features)[1])[:, :4] * 4)
    yield "2. the map's cores, as they are", large(only("core").boxes)
    yield "3. and their sides placed", large(place(features, maps, only("core"), detector.networks)[0].boxes)
    yield "4. trees choose among the filter's regions alone", chosen(only("ground", "texture"))
    yield "4. trees choose among the map's boxes alone", chosen(only(*SOURCES[2:-1]))
    yield "imgfilter", chosen(rough)


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--folds", type=Path)
    arguments = parser.parse_args()
    detectors = [Detector.load(arguments.folds / f"fold-{k}" if arguments.folds else WEIGHTS) for k in range(FOLDS)]
    counts = defaultdict(Tally)
    for page in read_pages(arguments.corpus / "screenshots", []):
        label, pixels = json.loads(page.path.with_suffix(".json").read_text()), page.pixels()
        detector, blue_first = detectors[page.fold], np.ascontiguousarray(pixels[..., ::-1])
        results = {
            "opencv-gradient": opencv_boxes(blue_first, page.scale),
            "--method classic": [
                each.box for each in find_pictures(pixels, method="classic", min_size=48 * page.scale)
            ],
            **dict(stages(detector, pixels)),
            "imgfilter, on JPEG of quality 80": detected(detector, as_jpeg(pixels, 80)),
        }
        for name, boxes in results.items():
            for group in ("all", *label["tags"]):
                counts[name, group] += Tally.of(boxes, label)

    def row(name):
        overall = counts[name, "all"]
        figures = [overall.f1(), overall.f1(TIGHT), overall.precision, overall.recall(), overall.text_taken]
        figures += [overall.recall("graphic"), *(counts[name, tag].f1() for tag in TAGS)]
        return [name, *(f"{figure:.3f}" for figure in figures)]

    print_table(["cross-validated" if arguments.folds else "NOT cross-validated", *FIGURES, *TAGS], map(row, results))


if __name__ == "__main__":
    main()
