"""Label further training pages: templates from npm, manuals from Debian, and generated pages and screens.

    python -m training.pictures.gather CORPUS PACKAGES OUT

PACKAGES keeps the downloads. Pages are rendered with the network off. A stopped run goes on where it was.
"""

import argparse
import io
import json
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

from PIL import Image
from playwright.sync_api import Error as BrowserError

from training.pictures import grids
from training.pictures import packages as listed
from training.pictures.artwork import Artwork
from training.pictures.devices import DesktopScreen, PhoneScreen
from training.pictures.generated import GeneratedPage, read_prose
from training.pictures.labelling import label_of, save_labelled
from training.pictures.rendering import ORIGIN, Files, Screen, files_in, offline_browser, render

WIDE = [Screen(width, 2200) for width in (1280, 1280, 1280, 1366, 1440, 1024)] + [
    Screen(1920, 1500),
    Screen(1100, 900, 2),
]
NARROW = [Screen(390, 3000), Screen(390, 2000, 2), Screen(375, 2000, 2), Screen(390, 1100, 3)]
PHONES = [Screen(390, 844, 3), Screen(430, 932, 3), Screen(360, 800, 3), Screen(412, 915, 2.625)]
PHONES += [Screen(375, 667, 2), Screen(414, 896, 2), Screen(390, 844)]
DESKTOPS = [Screen(1440, 900, 2), Screen(1280, 800, 2), Screen(1920, 1080), Screen(1366, 768), Screen(1536, 864, 1.25)]

GENERATED = [(GeneratedPage, WIDE + NARROW, 900), (PhoneScreen, PHONES, 350), (DesktopScreen, DESKTOPS, 200)]
PAGES_PER_MANUAL, PAGES_PER_TEMPLATE, PAGES_PER_PDF_MANUAL = 36, 16, 20
FIGURES_PER_SCREENSHOT, GRIDS = 4, 300


@dataclass(frozen=True)
class Job:
    """A page to label. With a `place` from 0 to 1, the screenshot starts near that one of the page's figures."""

    site: str
    url: str
    files: Callable[[], Files]
    screen: Screen
    place: float | None = None


def manual_jobs(package: Path, count: int, dice: random.Random) -> Iterator[Job]:
    """Screenshots of different figures, mostly on a desktop."""
    places = [
        (page, (start + dice.random()) / figures)
        for page, figures in listed.illustrated_pages(package).items()
        for start in range(0, figures, FIGURES_PER_SCREENSHOT)
    ]
    for page, place in dice.sample(places, min(count, len(places))):
        url = ORIGIN + quote(page.relative_to(package).as_posix())
        files = partial(files_in, package, *(package.parent / name for name in listed.THEMES))
        yield Job(package.name, url, files, dice.choice(WIDE * 3 + NARROW), place)


def _with_other_photos(package: Path, art: Artwork) -> Files:
    def read(path: str) -> bytes | None:
        data = files_in(package)(path)
        if not data or not path.endswith((".jpg", ".jpeg")) or not data.startswith(b"\xff\xd8"):
            return data
        with Image.open(io.BytesIO(data)) as image:
            image.thumbnail((1400, 1400))
            return art.encode(art.photo(image.size))

    return read


def _jobs(corpus: Path, packages: Path, art: Artwork) -> Iterator[Job]:
    """A corpus site keeps its name, which decides its fold."""
    dice = random.Random(0)
    for page in sorted(corpus.glob("*/*.mhtml")):
        label = corpus / "screenshots" / f"{page.stem}.json"
        site = json.loads(label.read_text())["site"] if label.exists() else page.stem
        for screen in Screen(1200, 3000), Screen(1280, 2500, dark=True), Screen(1100, 1000, 2):
            place = dice.random() if screen.scale > 1 else None
            yield Job(site, page.resolve().as_uri(), lambda: {}.get, screen, place)
    for name in listed.TEMPLATES:
        pages = [page for page in sorted((packages / name).rglob("*.html")) if b".jpg" in page.read_bytes()]
        for page in dice.choices(pages, k=min(PAGES_PER_TEMPLATE, 6 * len(pages))) if pages else []:
            screen = replace(dice.choice(WIDE + NARROW * 2), dark=dice.random() < 0.3)
            files = dice.choice([partial(files_in, packages / name), partial(_with_other_photos, packages / name, art)])
            url = ORIGIN + quote(page.relative_to(packages / name).as_posix())
            yield Job(name, url, files, screen, dice.choice([None, dice.random()]))
    for name in listed.MANUALS:
        for job in manual_jobs(packages / name, PAGES_PER_MANUAL, dice):
            yield replace(job, screen=replace(job.screen, dark=dice.random() < 0.1))
    prose = read_prose(packages)
    for make, screens, count in GENERATED:
        for screen in dice.choices(screens, k=count):
            files = lambda make=make, screen=screen: make(art, prose, screen).files.get  # noqa: E731
            yield Job(f"generated-{make.__name__}", f"{ORIGIN}index.html", files, screen)


def label_pages(jobs: list[Job], out: Path, start: Callable[[int], object] = lambda _: None) -> None:
    """`start` is told the number of each job before it runs."""
    out.mkdir(parents=True, exist_ok=True)
    with offline_browser() as browser:
        for number, job in enumerate(jobs):
            if (out / f"page-{number}.json").exists():
                continue

            def top(figures: list[float], job: Job = job, number: int = number) -> float:
                if job.place is None or not figures:
                    return 0
                return figures[int(job.place * len(figures))] - random.Random(number).randint(20, 400)

            start(number)
            try:
                page = render(browser, job.url, job.files(), job.screen, top)
            except BrowserError as error:
                print(f"{job.url}: {error}", file=sys.stderr)
            else:
                save_labelled(out / f"page-{number}", page.screenshot, label_of(page), job.site)


def label_pdfs(packages: Path, out: Path) -> None:
    from training.pictures.pdfs import illustrated_pdf_pages, label_pdf_page

    dice = random.Random(0)
    for name in listed.PDF_MANUALS:
        pages = list(illustrated_pdf_pages(packages / name))
        for number, page in enumerate(dice.sample(pages, min(PAGES_PER_PDF_MANUAL, len(pages)))):
            save_labelled(out / f"pdf-{name}-{number}", *label_pdf_page(page, dice.choice([0.8, 1, 1, 1.2, 1.6])), name)


def label_grids(art: Artwork, out: Path) -> None:
    art.dice.seed(0)
    for number in range(GRIDS):
        save_labelled(out / f"grid-{number}", *grids.labelled_grid(art), grids.SITE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("corpus", "packages", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    packages = arguments.packages
    listed.download(listed.TEMPLATES + listed.MANUALS + listed.PDF_MANUALS, packages)
    listed.download(listed.THEMES + listed.PHOTO_PACKAGES + listed.OTHER_MATERIAL, packages)
    art = Artwork(packages, random.Random())
    label_pages(list(_jobs(arguments.corpus, packages, art)), arguments.out, art.dice.seed)
    label_pdfs(packages, arguments.out)
    label_grids(art, arguments.out)


if __name__ == "__main__":
    main()
