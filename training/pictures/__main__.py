"""Retrain the picture detector from a folder of labelled screenshots.

    python -m training.pictures SCREENSHOTS WORK [--more DIR] [--install]

WORK gets a detector for each fold, which has seen none of that fold's sites, and one for all. Finished networks
in it are kept, so a stopped run goes on. `--more` names further pages, such as those of training.pictures.gather.
"""

import argparse
import random
import shutil
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch

from imgfilter.pictures.detector import WEIGHTS
from imgfilter.pictures.features import measure_pixels
from imgfilter.pictures.network import Networks
from training.pictures.choosing import Mapped, box_examples, fit_judges, fit_sides, side_examples
from training.pictures.mapping import fit_mapping
from training.pictures.pages import FOLDS, Page, alter, read_pages

ALL = FOLDS
"""The fold that no site is in."""

BASE_STEPS, TUNING_STEPS, SIDE_STEPS = 40_000, 2_600, 6_000
BASE_MIX = {"generated": 0.45, "manual": 0.37, "site": 0.18}
TUNING_MIX = {"corpus": 0.36, "generated": 0.15, "manual": 0.27, "site": 0.1, "grids": 0.12}
CORPUS_VIEWS = 4


def kept(path: Path, fit: Callable[[], dict]) -> dict:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **fit())
    return dict(np.load(path))


def fit_maps(pages: list[Page], work: Path, effort: float) -> list[dict]:
    """One network learns from the sites outside the corpus, and each fold's goes on from there."""

    def fit_base():
        outside = [page for page in pages if page.fold is None]
        return fit_mapping(outside, BASE_MIX, int(BASE_STEPS * effort), 3e-3) if outside else {}

    def tune(fold):
        base, seen = kept(work / "base.npz", fit_base), [page for page in pages if page.fold != fold]
        return fit_mapping(seen, TUNING_MIX, int(TUNING_STEPS * effort), 8e-4 if base else 3e-3, base)

    return [kept(work / f"map-{fold}.npz", lambda fold=fold: tune(fold)) for fold in range(ALL + 1)]


def mapped_pages(pages: list[Page], networks: list[Networks]) -> Iterator[tuple[int, Mapped]]:
    """Each page is altered, so that the networks have not learnt it by heart. The corpus's also come as they are."""
    for number, page in enumerate(pages):
        fold = number % FOLDS if page.fold is None else page.fold
        dice, pixels = random.Random(number), page.pixels()
        for view in range(CORPUS_VIEWS) if page.kind == "corpus" else [1]:
            altered, changed = alter(page, pixels, dice) if view else (page, pixels)
            features = measure_pixels(changed)
            yield fold, Mapped(altered, features, networks[fold].map_page(features.cells).maps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("screenshots", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--more", type=Path, action="append", default=[])
    parser.add_argument("--effort", type=float, default=1, help="scales the number of training steps")
    parser.add_argument("--install", action="store_true", help="make the result the package's detector")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    work, pages = arguments.work, read_pages(arguments.screenshots, arguments.more)

    maps = fit_maps(pages, work, arguments.effort)

    @cache
    def sides():
        mapped = mapped_pages(pages, list(map(Networks, maps)))
        return [(each.page, *side_examples(each)) for _, each in mapped]

    def place_sides(fold):
        return fit_sides([each for each in sides() if each[0].fold != fold], int(SIDE_STEPS * arguments.effort))

    weights = [
        mapping | kept(work / f"sides-{fold}.npz", lambda fold=fold: place_sides(fold))
        for fold, mapping in enumerate(maps)
    ]
    networks = list(map(Networks, weights))
    boxes = [box_examples(each, networks[fold]) for fold, each in mapped_pages(pages, networks)]
    for fold in range(ALL + 1):
        folder = work / ("all" if fold == ALL else f"fold-{fold}")
        folder.mkdir(exist_ok=True)
        np.savez_compressed(folder / "networks.npz", **weights[fold])
        is_picture, is_exact = fit_judges([each for each in boxes if each.page.fold != fold])
        is_picture.save(folder / "picture.npz")
        is_exact.save(folder / "exact.npz")
    if arguments.install:
        shutil.copytree(work / "all", WEIGHTS, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
