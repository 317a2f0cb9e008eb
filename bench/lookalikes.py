"""Pictures that look alike and differ, as hard cases for the benchmark of duplicates."""

import random
from collections.abc import Iterator
from functools import cache

from PIL import Image, ImageDraw, ImageFont

COLOURS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#17becf"]

font = cache(ImageFont.load_default)


def _sheet(style: random.Random) -> tuple[Image.Image, ImageDraw.ImageDraw, str]:
    """An empty figure under a title bar, its pen, and the colour of its text."""
    paper, ink = style.choice([("white", "black"), ("white", "#444"), ("#f4f4f0", "#222"), ("#15181e", "#ddd")])
    image = Image.new("RGB", (style.randint(360, 760), style.randint(260, 460)), paper)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, image.width, 44), style.choice(COLOURS))
    pen.text((14, 11), "Quarterly report", "white", font(20))
    return image, pen, ink


def chart(seed: int, data: int, edit: int = 0) -> Image.Image:
    """Bars or lines. `seed` sets the look and `data` the values. Edit 1 changes a value, and edit 2 a colour."""
    style, dice = random.Random(seed), random.Random(f"{seed} {data}")
    image, pen, ink = _sheet(style)
    count, colours, stroke = style.randint(5, 12), style.sample(COLOURS, 3), style.randint(1, 3)
    step, floor, span = (image.width - 70) / count, image.height - 30, image.height - 90
    for tick in range(5):
        pen.line((45, floor - tick * span // 4, image.width - 15, floor - tick * span // 4), "#999")
        pen.text((12, floor - tick * span // 4 - 7), str(25 * tick), ink, font(12))
    series = [[dice.uniform(0.15, 0.85) for _ in range(count)] for _ in range(2)]
    changed = dice.randrange(count)
    series[0][changed] += 0.08 * (edit == 1)
    if style.random() < 0.5:
        for k, value in enumerate(series[0]):
            colour = colours[edit == 2 and k == changed]
            pen.rectangle((50 + k * step, floor - value * span, 50 + (k + 0.7) * step, floor), colour)
    else:
        for values, colour in zip(series, (colours[2 * (edit == 2)], colours[1]), strict=True):
            pen.line([(60 + k * step, floor - value * span) for k, value in enumerate(values)], colour, stroke)
    return image


def table(seed: int, data: int, edit: int = 0) -> Image.Image:
    """A table of numbers. Each edit changes one digit."""
    style, dice = random.Random(seed), random.Random(f"{seed} {data}")
    image, pen, ink = _sheet(style)
    size, columns = style.randint(10, 18), style.randint(3, 5)
    rows = (image.height - 60) // (2 * size)
    digits = [dice.randrange(10) for _ in range(4 * rows * columns)]
    changed, others = dice.randrange(len(digits)), dice.sample(range(1, 10), 9)
    digits[changed] = (digits[changed] + [0, *others][edit]) % 10
    for row in range(rows):
        top = 52 + 2 * size * row
        pen.line((10, top + 2 * size - 4, image.width - 10, top + 2 * size - 4), "#999")
        for column in range(columns):
            number = "".join(map(str, digits[4 * (row * columns + column) :][:4]))
            pen.text((24 + column * (image.width - 30) // columns, top + 2), number, ink, font(size))
    return image


def card(seed: int, edit: int) -> Image.Image:
    """A banner of text. Each edit changes one digit."""
    style = random.Random(seed)
    image = Image.new("RGB", (style.randint(240, 640), style.randint(120, 320)), style.choice(COLOURS))
    pen, size = ImageDraw.Draw(image), style.randint(16, image.width // 9)
    pen.text((18, 18), f"SALE {style.sample(range(1, 10), 9)[edit]}0% OFF", "white", font(size))
    pen.text((18, image.height - 36), "This week only, in every shop", "white", font(14))
    return image


def variant(photo: Image.Image, seed: int, edit: int) -> Image.Image:
    """A product's photo with a colour swatch and a price. Edit 1 changes the colour, and edit 2 the price."""
    style, image = random.Random(seed), photo.copy()
    pen, side = ImageDraw.Draw(image), max(14, min(image.size) // 12)
    x, y = style.randint(8, image.width - side - 8), style.randint(8, image.height - side - 44)
    pen.ellipse((x, y, x + side, y + side), style.sample(COLOURS, 2)[edit == 1])
    pen.rectangle((8, image.height - 36, 78, image.height - 8), "white")
    pen.text((14, image.height - 32), f"${style.sample(range(1, 10), 2)[edit == 2]}9.90", "black", font(17))
    return image


def near_twins(seeds: range) -> Iterator[tuple[str, list[Image.Image]]]:
    """Each kind of picture in threes that differ in one detail."""
    for seed in seeds:
        yield "charts: one value or colour", [chart(seed, 0, edit) for edit in range(3)]
        yield "tables: one digit", [table(seed, 0, edit) for edit in range(3)]
        yield "text cards: one digit", [card(seed, edit) for edit in range(3)]
