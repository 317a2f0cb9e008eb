"""The speed of the whole path from PNG screenshots to crops, on one core, beside Pillow and OpenCV."""

import io
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from bench.measuring import corpus_parser, print_table, seconds, write_corpus_screenshots
from bench.peers import opencv
from imgfilter import find_pictures


def with_pillow(pages: dict[Path, dict], out: Path) -> None:
    """No detection at all: the boxes are the labels'."""
    for path, label in pages.items():
        with Image.open(path) as image:
            for number, picture in enumerate(label["pictures"]):
                image.crop(picture["box"]).save(out / f"{path.stem}-{number}.png")


def with_command(folder: Path, jobs: int) -> None:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "imgfilter", "extract", folder, "-o", out, f"--jobs={jobs}"]
        subprocess.run(command, check=True, capture_output=True)


def detection(paths):
    decoding = detecting = pixels = 0
    for path in paths:
        data, image = path.read_bytes(), np.asarray(Image.open(path))
        decoding += seconds(lambda data=data: Image.open(io.BytesIO(data)).load(), 2)
        detecting += seconds(partial(find_pictures, image), 2)
        pixels += image.size / 3e6
    yield f"{pixels / decoding:.0f}", f"{pixels / detecting:.0f}", f"{detecting / decoding:.2f}x"


def heights(paths):
    strips = np.vstack([image for path in paths if (image := np.asarray(Image.open(path))).shape[1] == 1280])
    for height in (1_000, 10_000, 100_000):
        image = np.resize(strips, (height, 1280, 3))
        taken = seconds(partial(find_pictures, image))
        tracemalloc.start()
        find_pictures(image)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield f"1280 x {height:,}", f"{image.size / 3e6 / taken:.0f}", f"{1 + peak / image.size:.1f}x"


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--copies", type=int, default=1, help="how often each screenshot is in the folder")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as inputs, tempfile.TemporaryDirectory() as out:
        folder = Path(inputs)
        pages = write_corpus_screenshots(arguments.corpus, folder, arguments.copies)
        distinct = list(pages)[:: arguments.copies]
        print_table(["Pillow decodes, Mpx/s", "find_pictures, Mpx/s", "its time to Pillow's"], detection(distinct))
        print_table(["page", "find_pictures, Mpx/s", "memory to the decoded image"], heights(distinct))
        jobs = {
            "Pillow: decode, and save the labelled crops": partial(with_pillow, pages, Path(out)),
            "OpenCV with opencv-gradient": partial(opencv, folder, out),
            "imgfilter extract --jobs 1, start-up included": partial(with_command, folder, 1),
            "imgfilter extract --jobs 2": partial(with_command, folder, 2),
        }
        times = {name: seconds(job, 2) for name, job in jobs.items()}
    pillow, script, *_ = times.values()
    rows = ([name, f"{time:.1f}", f"{time / pillow:.2f}x", f"{time / script:.2f}x"] for name, time in times.items())
    print_table([f"{len(pages):,} screenshots", "seconds", "time to Pillow's", "time to OpenCV's"], rows)


if __name__ == "__main__":
    main()
