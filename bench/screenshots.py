"""The speed of the path from PNG screenshots to crops, beside Pillow and an OpenCV script, in CPU time.

`python -m bench.avx2 bench.screenshots` measures as on a CPU without AVX-512.
"""

import io
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from bench.measuring import ROOT, corpus_parser, cpu_seconds, print_table, run, seconds, write_corpus_screenshots
from imgfilter import find_pictures

_run_on_one_core = partial(run, on_one_core=True)


def detection(paths):
    times, pixels = np.zeros(2), 0
    for path in paths:
        data, image = path.read_bytes(), np.asarray(Image.open(path))
        times += cpu_seconds(lambda data=data: Image.open(io.BytesIO(data)).load(), partial(find_pictures, image))
        pixels += image.size / 3e6
    yield *(f"{rate:.0f}" for rate in pixels / times), f"{times[1] / times[0]:.2f}x"


def heights(paths):
    strips = np.vstack([image for path in paths if (image := np.asarray(Image.open(path))).shape[1] == 1280])
    for height in (1_000, 10_000, 100_000):
        image = np.resize(strips, (height, 1280, 3))
        (taken,) = cpu_seconds(partial(find_pictures, image))
        tracemalloc.start()
        find_pictures(image)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield f"1280 x {height:,}", f"{image.size / 3e6 / taken:.0f}", f"{1 + peak / image.size:.1f}x"


def whole_job(folder: Path):
    """Each from its start to its exit."""
    script, ours = cpu_seconds(
        partial(_run_on_one_core, "bench.peers", "opencv", folder, "{out}"),
        partial(_run_on_one_core, "imgfilter", "extract", folder, "-o", "{out}", "--jobs=1"),
    )
    yield f"{script:.1f}", f"{ours:.1f}", f"{script / ours:.2f}x"


def first_run():
    command = "imgfilter", "extract", ROOT / "samples" / "screenshots" / "journal.png", "-o", "{out}/out"
    cold = partial(run, *command, NUMBA_CACHE_DIR="{out}/cache")
    yield f"{seconds(cold, 2):.1f}", f"{seconds(partial(cold, on_one_core=True), 2):.1f}"


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--copies", type=int, default=1, help="how often each screenshot is in the folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as inputs:
        pages = write_corpus_screenshots(arguments.corpus, Path(inputs), arguments.copies)
        distinct = list(pages)[:: arguments.copies]
        print_table(["Pillow decodes, Mpx/s", "find_pictures, Mpx/s", "its time to Pillow's"], detection(distinct))
        print_table(["page", "find_pictures, Mpx/s", "memory to the decoded image"], heights(distinct))
        head = f"{len(pages):,} screenshots on one core: OpenCV, s", "imgfilter extract, s", "its speed to OpenCV's"
        print_table(head, whole_job(Path(inputs)))
    print_table(["the first screenshot after installing, s", "on one core"], first_run())


if __name__ == "__main__":
    main()
