"""The public packages whose pages and pictures the detector learns from, and those that are kept for judging it."""
# ruff: noqa: SIM905

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

TEMPLATES = """startbootstrap-agency startbootstrap-creative startbootstrap-stylish-portfolio startbootstrap-resume
    startbootstrap-business-casual startbootstrap-one-page-wonder startbootstrap-new-age admin-lte@3.2.0
    admin-lte@2.4.18 gentelella@1.4.0 now-ui-kit paper-kit-2 argon-design-system-free soft-ui-design-system
    blk-design-system material-dashboard black-dashboard tabler-ui shards-ui photoswipe@4.1.3""".split()
"""From npm. All other packages are Debian 12's."""

MANUALS = """apache2-doc apbs-doc coreboot-utils-doc debian-edu-doc-en debian-handbook dpdk-doc dyssol-doc
    firmware-microbit-micropython-doc fltk1.3-doc fontforge-doc freedombox-doc-en gimp-help-zh-cn grass-doc hackrf-doc
    imagemagick-6-doc jmeter-help kicad-doc-zh libeigen3-doc libocct-doc libopenmesh-doc libosd-doc libpcl-doc
    libtango-doc libvisp-doc liggghts-doc maxima-doc octave-doc open3d-doc opencv-doc opendrop-doc phcpack-doc
    png-definitive-guide python-astropy-doc python-biopython-doc python-bioxtasraw-doc python-djangorestframework-doc
    python-dtcwt-doc python-ezdxf-doc python-fluids-doc python-imexam-doc python-ipyparallel-doc python-ipython-doc
    python-lmfit-doc python-navarp-doc python-pandas-doc python-pycoast-doc python-pyfai-doc python-pyresample-doc
    python-pyswarms-doc python-sasmodels-doc python-scipy-doc python-skimage-doc python-sklearn-doc
    python-sortedcontainers-doc python-statsmodels-doc python-sympy-doc python-tables-doc python-tango-doc
    python-taurus-doc python-vispy-doc python-wxmplot-doc python-xarray-doc python3-bmtk-doc python3-pyspectral-doc
    qtbase5-doc-html qtcharts5-doc-html qtdeclarative5-doc-html r-cran-bayesplot racket-doc rdkit-doc renpy-doc
    rheolef-doc sasview-doc snakemake-doc snd-doc sqlite3-doc tombo-doc topcat-doc twisted-doc zoneminder-doc""".split()
THEMES = ["sphinx-rtd-theme-common", "fonts-lato", "fonts-font-awesome"]
"""What the manuals link to for their looks."""
PDF_MANUALS = """elastix-doc graphviz-doc linuxcnc-doc-en python-escript-doc r-cran-partykit r-cran-spatstat
    r-cran-survival r-cran-vegan r-cran-zoo""".split()
PHOTO_PACKAGES = """mate-backgrounds ukui-wallpapers lomiri-wallpapers-16.04 lomiri-wallpapers-20.04
    plasma-workspace-wallpapers""".split()
OTHER_MATERIAL = """openclipart-png tuxpaint-stamps-default fonts-open-sans fonts-lato fonts-roboto-unhinted
    fonts-lobster fonts-ebgaramond fonts-league-spartan fonts-font-awesome fonts-dancingscript
    fonts-arphic-ukai""".split()

# Never trained on. Design choices may look at the first group; the second is for the published figure alone.
TUNING_MANUALS = """asymptote-doc csound-doc llvm-15-doc morse-simulator-doc ns3-doc python-ruffus-doc python-sfepy-doc
    python-silx-doc""".split()
TEST_MANUALS = """bedops-doc erlang-doc gromacs-data libgudhi-doc linux-doc-6.1 munipack-doc neutron-doc povray-doc
    python-ase-doc python-dask-doc python-qutip-doc python-xraylarch-doc shorewall-doc wireshark-doc yade-doc""".split()

_LARGEST_PAGE = 1_500_000  # bytes


def download(names: Iterable[str], packages: Path) -> None:
    """Unpack each package in a folder of its name, unless that is there. It needs npm and apt-get."""
    for name in names:
        if (packages / name).exists():
            continue
        (folder := packages / f"{name}.part").mkdir(parents=True, exist_ok=True)
        fetch = ["npm", "pack", "-s"] if name in TEMPLATES else ["apt-get", "download"]
        subprocess.run([*fetch, name], cwd=folder, check=True)
        archive = next(path.name for path in folder.iterdir() if path.is_file())
        unpack = ["tar", "xzf", archive] if name in TEMPLATES else ["dpkg-deb", "-x", archive, "."]
        subprocess.run(unpack, cwd=folder, check=True)
        folder.rename(packages / name)


def illustrated_pages(package: Path) -> dict[Path, int]:
    """The pages that show figures which no earlier page does, each with the number of those."""
    pages, seen = {}, set()
    for page in sorted(package.rglob("*.htm*")):
        if page.suffix in (".htm", ".html") and page.is_file() and page.stat().st_size < _LARGEST_PAGE:
            sources = set(re.findall(r'<(?:img|object)[^>]*(?:src|data)="([^"]+)"', page.read_text(errors="replace")))
            files = {
                source if source.startswith("data:") else (page.parent / source[:200]).resolve() for source in sources
            }
            if count := sum(map(_is_figure, files - seen)):
                pages[page] = count
            seen |= files
    return pages


def _is_figure(file: Path | str) -> bool:
    if isinstance(file, str):
        return len(file) > 8000
    try:
        if file.suffix == ".svg":
            return file.stat().st_size > 4000 and "math" not in file.parts
        with Image.open(file) as image:
            return min(image.size) >= 120
    except (OSError, Image.DecompressionBombError):
        return False
