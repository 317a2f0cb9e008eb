"""Pictures for generated pages, made from the photos, figures and clip art of public packages."""

import io
import random
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

FIGURE_PACKAGES = ["python-sklearn-doc", "python-statsmodels-doc", "python-astropy-doc", "python-pandas-doc"]
FIGURE_PACKAGES += ["opencv-doc", "libeigen3-doc", "octave-doc", "kicad-doc-zh", "python-sympy-doc"]


@lru_cache(maxsize=2000)
def _opened(path: Path) -> Image.Image:
    with Image.open(path) as image:
        image.thumbnail((1400, 1400))
        return image.convert("RGBA")


def _at_least(paths, side):
    def fits(path):
        try:
            with Image.open(path) as image:
                return side <= min(image.size) <= max(image.size) <= min(6000, 3 * min(image.size))
        except (OSError, Image.DecompressionBombError):
            return False

    # Packages repeat their files, and the size tells copies apart well enough.
    return [
        path for path in {path.stat().st_size: path for path in sorted(paths) if path.is_file()}.values() if fits(path)
    ]


class Artwork:
    def __init__(self, packages: Path, dice: random.Random) -> None:
        self.dice = dice
        jpegs = _at_least(packages.rglob("*.jpg"), 180)
        self.photos = [path for path in jpegs if not path.is_relative_to(packages / "opencv-doc")]
        self.figures = [_at_least((packages / name).rglob("*.png"), 120) for name in FIGURE_PACKAGES]
        self.figures = [pool for pool in self.figures if pool] + [sorted(set(jpegs) - set(self.photos))]
        self.clips = _at_least((packages / "openclipart-png").rglob("*.png"), 150)
        self.fonts = sorted(path for path in packages.glob("fonts-*/**/*.[ot]t[fc]") if "awesome" not in str(path))

    def colour(self, low: int = 0, high: int = 255) -> tuple[int, ...]:
        return tuple(self.dice.randint(low, high) for _ in range(3))

    def photo(self, size: tuple[int, int]) -> Image.Image:
        dice = self.dice
        image = _opened(dice.choice(self.photos))
        zoom = min(image.width / size[0], image.height / size[1]) * dice.uniform(0.6, 1)
        left, top = (dice.uniform(0, whole - zoom * part) for whole, part in zip(image.size, size, strict=True))
        image = image.resize(size, box=(left, top, left + zoom * size[0], top + zoom * size[1])).convert("RGB")
        if dice.random() < 0.3:
            image = Image.merge("RGB", dice.sample(image.split(), 3))
        image = ImageEnhance.Color(image).enhance(dice.choice([0, 0.7, 1, 1, 1, 1, 1.2, 1.5]))
        return ImageEnhance.Brightness(image).enhance(dice.choice([0.5, 0.8, 1, 1, 1, 1, 1.2, 1.6]))

    def cutout(self, size: tuple[int, int]) -> Image.Image:
        """Clip art, or a photo in its outline, which passes for a product."""
        shape = ImageOps.contain(_opened(self.dice.choice(self.clips)), size)
        if self.dice.random() < 0.6:
            filled = Image.blend(self.photo(shape.size), shape.convert("RGB"), self.dice.uniform(0, 0.6))
            filled.putalpha(shape.getchannel("A"))
            return filled
        return shape

    def product(self, size: tuple[int, int], ground: tuple[int, ...]) -> Image.Image:
        image = Image.new("RGB", size, ground)
        share = self.dice.uniform(0.6, 1)
        item = self.cutout((int(size[0] * share), int(size[1] * share)))
        image.paste(item, ((size[0] - item.width) // 2, (size[1] - item.height) // 2), item)
        return image

    def banner(self, size: tuple[int, int], lines: list[str]) -> Image.Image:
        """An advertisement or a poster, with its words in the picture."""
        dice, (width, height) = self.dice, size
        ground = self.colour(*dice.choice([(0, 255), (200, 255), (0, 70)]))
        shade = Image.linear_gradient("L").rotate(dice.choice([0, 90])).resize(size)
        other = dice.choice([ground, tuple(max(0, level - dice.randrange(70)) for level in ground)])
        image = Image.blend(ImageOps.colorize(shade, ground, other), self.photo(size), dice.choice([0, 0, 0.2, 1, 1]))
        wide, swapped = width > height, dice.random() < 0.5
        half = (width // 2, height) if wide else (width, height // 2)
        places = [(0, 0), (width - half[0], height - half[1])][:: -1 if swapped else 1]
        item = self.cutout(half) if dice.random() < 0.75 else self.photo(half).convert("RGBA")
        image.paste(item, places[0], item)
        x, y = places[1][0] + half[0] // 10, places[1][1] + half[1] // 6
        for line in lines:
            points = max(9, int(min(half[1], half[0] * 0.7) * dice.uniform(0.1, 0.28)))
            fonts = self.fonts if line.isascii() else [path for path in self.fonts if "ukai" in path.name]
            ink = dice.choice([self.colour(), (255, 255, 255) if sum(ground) < 500 else (20, 20, 20)])
            font = ImageFont.truetype(dice.choice(fonts), points)
            ImageDraw.Draw(image).text((x, y), line, ink, font, stroke_width=dice.choice([0, 0, points // 25]))
            y += int(points * 1.3)
        if dice.random() < 0.4:
            button = (x, y + 4, x + half[0] // 3, y + 4 + min(half[1] // 4, half[0] // 9))
            ImageDraw.Draw(image).rounded_rectangle(button, dice.choice([0, 6, 30]), self.colour())
        return image

    def figure(self) -> Image.Image:
        pool = self.dice.choice(self.figures)
        if self.dice.random() < 0.8:
            return _opened(self.dice.choice(pool))
        panels = [ImageOps.contain(_opened(self.dice.choice(pool)), (260, 220)) for _ in range(self.dice.randint(2, 3))]
        row, x = Image.new("RGBA", (sum(panel.width + 14 for panel in panels), 220), "white"), 7
        for panel in panels:
            row.alpha_composite(panel, (x, (220 - panel.height) // 2))
            x += panel.width + 14
        return row

    def encode(self, image: Image.Image) -> bytes:
        file = io.BytesIO()
        if image.mode == "RGB" and self.dice.random() < 0.8:
            image.save(file, "JPEG", quality=self.dice.randint(60, 95))
        else:
            image.save(file, "PNG", compress_level=0)
        return file.getvalue()
