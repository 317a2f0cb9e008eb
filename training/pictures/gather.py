"""Label further training pages: templates from npm, manuals from Debian, and generated pages.

    python -m training.pictures.gather CORPUS PACKAGES OUT

PACKAGES keeps the downloads; it needs npm and apt-get. Pages are rendered with the network off.
"""

import argparse
import json
import random
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import Error as BrowserError

from imgfilter.images import encode_png
from training.pictures.artwork import FIGURE_PACKAGES, Artwork
from training.pictures.generated import GeneratedPage, read_prose

TEMPLATES = """startbootstrap-agency startbootstrap-creative startbootstrap-stylish-portfolio startbootstrap-resume
    startbootstrap-business-casual startbootstrap-one-page-wonder startbootstrap-new-age admin-lte@3.2.0
    admin-lte@2.4.18 gentelella@1.4.0 now-ui-kit paper-kit-2 argon-design-system-free soft-ui-design-system
    blk-design-system material-dashboard black-dashboard tabler-ui shards-ui photoswipe@4.1.3""".split()  # noqa: SIM905
MANUALS = [*FIGURE_PACKAGES, "python-skimage-doc", "debian-handbook"]
MATERIAL = """openclipart-png mate-backgrounds ukui-wallpapers lomiri-wallpapers-16.04 fonts-open-sans fonts-lato
    fonts-roboto-unhinted fonts-lobster fonts-ebgaramond fonts-league-spartan fonts-font-awesome fonts-dancingscript
    fonts-arphic-ukai""".split()  # noqa: SIM905
PAGES_PER_PACKAGE = 8
GENERATED_PAGES = 600
SCREENS = [(1280, 1)] * 4 + [
    (1366, 1),
    (1440, 1),
    (1024, 1),
    (1920, 1),
    (390, 1),
    (390, 2),
    (390, 2),
    (390, 3),
    (1100, 2),
]
MAX_PAGE_PIXELS = 4_000_000


def download(packages: Path) -> None:
    packages.mkdir(parents=True, exist_ok=True)
    for name in TEMPLATES + MANUALS + MATERIAL:
        folder = packages / name
        if not folder.exists():
            folder.mkdir()
            fetch = ["npm", "pack", "-s"] if name in TEMPLATES else ["apt-get", "download"]
            subprocess.run([*fetch, name], cwd=folder, check=True)
            archive = next(folder.iterdir())
            unpack = ["tar", "xzf", archive.name] if name in TEMPLATES else ["dpkg-deb", "-x", archive.name, "."]
            subprocess.run(unpack, cwd=folder, check=True)


def real_pages(corpus: Path, packages: Path, tool, dice: random.Random):
    """(site, address, loader) of each page. A corpus site keeps its name, which decides its fold."""
    for page in sorted(corpus.glob("*/*.mhtml")):
        label = corpus / "screenshots" / f"{page.stem}.json"
        site = json.loads(label.read_text())["site"] if label.exists() else page.stem
        yield site, page.resolve().as_uri(), lambda _: None
    for name in TEMPLATES + MANUALS:
        root = packages / name
        files = [path for path in sorted(root.rglob("*.html")) if path.is_file() and path.stat().st_size < 400_000]
        pattern = rb"\.jpe?g" if name in TEMPLATES else rb"<img [^>]*(_images|images/|__graph|\.jpg|width=)"
        pictured = [path for path in files if re.search(pattern, path.read_bytes())]
        for page in dice.sample(pictured, min(len(pictured), PAGES_PER_PACKAGE)):
            yield name, tool.ORIGIN + quote(page.relative_to(root).as_posix()), tool.folder_loader(root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("corpus", "packages", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    sys.path.append(str(arguments.corpus.parent / "tools"))
    import label_page as tool

    packages, dice = arguments.packages, random.Random(0)
    download(packages)
    arguments.out.mkdir(parents=True, exist_ok=True)
    art, prose = Artwork(packages, dice), read_prose(packages)
    awesome = next(packages.glob("fonts-font-awesome/**/*.woff2"))
    with tool.launch() as browser:

        def label(stem, site, address, load, width, scale):
            height = min(3000, MAX_PAGE_PIXELS // (width * scale**2))
            try:
                seen = tool.capture(browser, address, load, width, scale, height, scripts=False)
            except BrowserError as error:
                print(f"{address}: {error}", file=sys.stderr)
            else:
                image = stem.with_suffix(".png")
                image.write_bytes(encode_png(seen.shot))
                labels = {"image": image.name, "site": site, **tool.make_label(seen)}
                stem.with_suffix(".json").write_text(json.dumps(labels))

        for number, page in enumerate(list(real_pages(arguments.corpus, packages, tool, dice))):
            screen = dice.choice(SCREENS)
            if page[1].startswith("file:"):  # most archives have a fixed width
                screen = 1200, 2 if (arguments.corpus / "pages").resolve().as_uri() in page[1] else 1
            if not (stem := arguments.out / f"real-{number}").with_suffix(".json").exists():
                label(stem, *page, *screen)
        for number in range(GENERATED_PAGES):
            if not (stem := arguments.out / f"generated-{number}").with_suffix(".json").exists():
                dice.seed(number)
                screen = dice.choice(SCREENS)
                made = GeneratedPage(art, prose, awesome, *screen).files
                files = {tool.ORIGIN + path: data for path, data in made.items()}
                label(stem, stem.name, tool.ORIGIN + "index.html", files.get, *screen)


if __name__ == "__main__":
    main()
