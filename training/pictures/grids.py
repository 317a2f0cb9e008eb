"""Grids of photographs that touch. Without many of these, the network takes one for a figure of several panels."""

from itertools import accumulate, pairwise

import numpy as np
from PIL import Image

from training.pictures.artwork import Artwork
from training.pictures.labelling import make_label

SITE, SIZE = "grids", (1280, 900)


def labelled_grid(art: Artwork) -> tuple[np.ndarray, dict]:
    dice, boxes = art.dice, []
    page = Image.new("RGB", SIZE, dice.choice(["white", "white", art.colour(225, 255), art.colour(0, 50)]))
    gap, is_even = dice.choice([0, 0, 0, 0, 1, 2]), dice.random() < 0.7
    width = dice.randint(90, 420)
    height = int(width * dice.uniform(0.55, 1.2))

    def borders(side: int, room: int, least: int) -> list[int]:
        lengths = [side if is_even else int(side * dice.uniform(0.7, 1.4)) for _ in range(dice.randint(least, 5))]
        ends = [end for end in accumulate(lengths, initial=0) if end <= room]
        return list(np.add(ends, dice.randint(0, room - ends[-1])).tolist())

    columns = borders(width, SIZE[0], 2)
    for top, bottom in pairwise(borders(height, SIZE[1], 1)):
        for left, right in pairwise(columns):
            page.paste(art.photo((right - left - gap, bottom - top - gap)), (left, top))
            boxes.append([left, top, right - gap, bottom - gap])
    pixels = np.asarray(page)
    return pixels, make_label(pixels, 1, boxes, [], [])
