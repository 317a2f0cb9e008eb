"""Pictures for generated pages, made from the photos, figures and clip art of public packages."""

import io
import random
import re
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from training.pictures.packages import MANUALS, PHOTO_PACKAGES, TEMPLATES


@lru_cache(maxsize=700)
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
    distinct = {path.stat().st_size: path for path in sorted(paths) if path.is_file()}
    # A wallpaper comes in many sizes, in a folder of its own and named after them.
    sized = {path.parent if re.fullmatch(r"\d+x\d+", path.stem) else path: path for path in distinct.values()}
    return list(filter(fits, sized.values()))


def _is_photo(path: Path) -> bool:
    """No few levels fill it, and no straight seam parts it into panels."""
    grey = np.asarray(Image.open(path).convert("L"), int)
    seams = max((abs(np.diff(grey, axis=axis)) > 12).mean(axis=1 - axis).max() for axis in (0, 1))
    return np.bincount(grey.ravel() // 8).max() < 0.2 * grey.size and seams < 0.6


class Artwork:
    def __init__(self, packages: Path, dice: random.Random) -> None:
        self.dice = dice

        def images(names, pattern, side):
            return _at_least((path for name in names for path in (packages / name).rglob(pattern)), side)

        # The manuals of image libraries have photos of objects and scenes, with some figures among them.
        self.photos = images([*TEMPLATES, *PHOTO_PACKAGES], "*.jpg", 180)
        self.photos += filter(_is_photo, images(["opencv-doc", "libvisp-doc"], "*.jpg", 220))
        self.wallpapers = images(PHOTO_PACKAGES, "*.jpg", 700)
        self.figures = [pool for name in MANUALS if len(pool := images([name], "*.png", 120)) >= 20]
        self.clips = images(["openclipart-png"], "*.png", 150)
        self.objects = images(["tuxpaint-stamps-default"], "*.png", 130)
        self.fonts = sorted(path for path in packages.glob("fonts-*/**/*.[ot]t[fc]") if "awesome" not in str(path))
        self.icon_font = next(packages.glob("fonts-font-awesome/**/*.woff2"))

    def colour(self, low: int = 0, high: int = 255) -> tuple[int, ...]:
        return tuple(self.dice.randint(low, high) for _ in range(3))

    def photo(self, size: tuple[int, int], pool: list[Path] | None = None) -> Image.Image:
        dice = self.dice
        image = _opened(dice.choice(pool or self.photos))
        zoom = min(image.width / size[0], image.height / size[1]) * dice.uniform(0.6, 1)
        left, top = (dice.uniform(0, whole - zoom * part) for whole, part in zip(image.size, size, strict=True))
        image = image.resize(size, box=(left, top, left + zoom * size[0], top + zoom * size[1])).convert("RGB")
        if dice.random() < 0.3:
            image = Image.merge("RGB", dice.sample(image.split(), 3))
        image = ImageEnhance.Color(image).enhance(dice.choice([0, 0.7, 1, 1, 1, 1, 1.2, 1.5]))
        return ImageEnhance.Brightness(image).enhance(dice.choice([0.5, 0.8, 1, 1, 1, 1, 1.2, 1.6]))

    def cutout(self, size: tuple[int, int]) -> Image.Image:
        """An object's photo, clip art, or a photo in the outline of clip art. Each passes for a product."""
        if self.dice.random() < 0.45:
            return ImageOps.contain(_opened(self.dice.choice(self.objects)), size)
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
        """A manual's figure, or several as the panels of one."""
        dice, pool = self.dice, self.dice.choice(self.figures)
        if dice.random() < 0.8:
            return _opened(dice.choice(pool))
        columns, rows = dice.choice([(2, 1), (2, 1), (3, 1), (2, 2), (3, 2), (1, 2)])
        first, gap = dice.randrange(len(pool)), dice.randint(4, 30)
        width = dice.randint(500, 900) // max(columns, 2)
        height = min(width, width * _opened(pool[first]).height // _opened(pool[first]).width)
        sheet = Image.new("RGBA", (columns * (width + gap), rows * (height + gap)), "white")
        for k in range(columns * rows):  # neighbouring files are mostly of one kind
            panel = ImageOps.contain(_opened(pool[(first + k) % len(pool)]), (width, height))
            sheet.alpha_composite(panel, (k % columns * (width + gap), k // columns * (height + gap)))
        return sheet

    def wallpaper(self, size: tuple[int, int]) -> Image.Image:
        """A photo, a blurred one, or a pattern of faint drawings."""
        dice = self.dice
        if dice.random() < 0.8:
            photo = self.photo(size, dice.choice([self.wallpapers, self.photos]))
            return photo.filter(ImageFilter.BoxBlur(dice.choice([0, 0, 0, 0, 20])))
        pattern = Image.new("RGB", size, self.colour(*dice.choice([(10, 50), (190, 245)])))
        step, strength = dice.randint(50, 140), dice.uniform(0.1, 0.5)
        for x, y in product(range(0, size[0], step), range(0, size[1], step)):
            shape = ImageOps.contain(_opened(dice.choice(self.clips[::40])), (step - 10, step - 10))
            outline = shape.getchannel("A").filter(ImageFilter.FIND_EDGES).point(lambda level: int(strength * level))
            pattern.paste((128, 128, 128), (x + dice.randrange(20), y + dice.randrange(20)), outline)
        return pattern

    def encode(self, image: Image.Image) -> bytes:
        file = io.BytesIO()
        if image.mode == "RGB" and self.dice.random() < 0.8:
            image.save(file, "JPEG", quality=self.dice.randint(60, 95))
        else:
            image.save(file, "PNG", compress_level=0)
        return file.getvalue()
