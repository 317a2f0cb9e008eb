"""The detector on the figures of manuals that it was not trained on.

    python -m bench.figures PACKAGES OUT [--tuning]

The first run downloads the manuals into PACKAGES, and labels screenshots of their pages in OUT, with the network off.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path

from bench.measuring import print_table
from bench.peers import opencv_boxes
from bench.picture_scores import TIGHT, Tally
from imgfilter import find_pictures
from imgfilter.images import load_pixels
from training.pictures.gather import label_pages, manual_jobs
from training.pictures.packages import TEST_MANUALS, THEMES, TUNING_MANUALS, download

PAGES_PER_MANUAL = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the manuals on which design choices may be made")
    arguments = parser.parse_args()
    manuals, out = (
        (TUNING_MANUALS, arguments.out / "tuning") if arguments.tuning else (TEST_MANUALS, arguments.out / "test")
    )
    download(manuals + THEMES, arguments.packages)
    dice = random.Random(0)
    label_pages(
        [job for name in manuals for job in manual_jobs(arguments.packages / name, PAGES_PER_MANUAL, dice)], out
    )
    tallies = defaultdict(Tally)
    for path in sorted(out.glob("*.json")):
        label, pixels = json.loads(path.read_text()), load_pixels(path.with_suffix(".png"))
        tally = Tally.of([picture.box for picture in find_pictures(pixels)], label)
        tallies[label["site"]] += tally
        tallies["all"] += tally
        tallies["all, by the OpenCV script"] += Tally.of(opencv_boxes(pixels[..., ::-1].copy(), label["scale"]), label)
    rows = (
        [
            name,
            tally.pictures,
            *(f"{rate:.3f}" for rate in (tally.f1(), tally.f1(TIGHT), tally.precision, tally.recall())),
        ]
        for name, tally in sorted(tallies.items(), key=lambda pair: pair[0].startswith("all"))
    )
    print_table(["manual", "figures", "F1@0.5", "F1@0.9", "precision", "recall"], rows)


if __name__ == "__main__":
    main()
