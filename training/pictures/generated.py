"""Random pages that are rich in what real corpora lack: figures, touching pictures, large and 2x text."""

import re
from html import escape
from pathlib import Path

from PIL import Image

from training.pictures.artwork import Artwork
from training.pictures.diagrams import diagram
from training.pictures.rendering import Screen

SYSTEM_FONTS = ["sans-serif", "serif", "Liberation Sans", "DejaVu Sans", "Noto Serif CJK SC"]


def read_prose(packages: Path) -> dict[str, str]:
    """Running text in both languages, from the Debian Administrator's Handbook."""
    prose = {}
    for language, pattern in {"en-US": r"[A-Za-z][a-z]+[,.]? ", "zh-CN": r"[\u4e00-\u9fff，。]+"}.items():
        pages = sorted(packages.glob(f"debian-handbook/**/{language}/*.html"))
        prose[language] = "".join(re.findall(pattern, re.sub("<[^>]*>", "", "".join(p.read_text() for p in pages))))
    return prose


class GeneratedPage:
    """`files` maps each path to its bytes; the page is index.html."""

    def __init__(self, art: Artwork, prose: dict[str, str], screen: Screen) -> None:
        self.art, self.dice, self.screen, self.pick = art, art.dice, screen, art.dice.choice
        dice, pick, width = self.dice, self.pick, screen.width
        self.files = {"icons": art.icon_font.read_bytes()}
        self.chinese = dice.random() < 0.35
        self.prose = prose["zh-CN" if self.chinese else "en-US"]
        self.accent = self.hsl(dice.randint(40, 100), dice.randint(35, 60))
        self.dark = dice.random() < 0.38
        self.radius = pick([0, 0, 0, 3, 6, 12, 22])
        self.files["font0"], self.files["font1"] = (pick(art.fonts[1:]).read_bytes() for _ in range(2))
        ground, body = self.ground(self.dark), self.body(width)
        if dice.random() < 0.12:
            tile = Image.blend(art.photo((90, 90)), Image.new("RGB", (90, 90), "#222" if self.dark else "#eee"), 0.85)
            ground += f" url({self.serve(tile)})"
        self.files["index.html"] = f"""<!doctype html><meta charset=utf-8><style>
            @font-face {{font-family: a; src: url(font0)}} @font-face {{font-family: b; src: url(font1)}}
            @font-face {{font-family: icons; src: url(icons)}} * {{box-sizing: border-box}} img {{display: block}}
            body {{margin: 0; background: {ground}; color: {self.ink(self.dark)}; overflow-x: hidden;
              font: {dice.randint(12, 18)}px/{dice.uniform(1.2, 1.8):.1f} {pick([*SYSTEM_FONTS, "a"])}}}
            h2, h4 {{font-family: {pick(["b", "inherit"])}; margin: .4em 0; line-height: 1.15}} p {{margin: .5em 0}}
            a {{color: {self.accent}; text-decoration: {pick(["none", "underline"])}}}
            </style><body data-no-picture>{body}""".encode()

    def body(self, width):
        inner = width - self.pick([0, 20, 32]) if width < 700 else min(width, self.pick([760, 960, 1140, 1200, width]))
        bands = (self.hero(width) if self.dice.random() < 0.13 else self.band(inner) for _ in range(6))
        return self.navigation(inner) + "".join(bands)

    def hsl(self, saturation, lightness):
        return f"hsl({self.dice.randrange(360)} {saturation}% {lightness}%)"

    def ground(self, dark):
        if dark:
            return self.hsl(self.pick([0, 10, 30, 60]), self.pick([0, 6, 10, 14, 20, 30]))
        return self.hsl(self.pick([0, 0, 20, 60]), self.pick([100, 100, 100, 100, 98, 96, 94, 88]))

    def ink(self, dark):
        return self.pick(["#fff", "#ddd", "#999"] if dark else ["#000", "#333", "#555", "#888"])

    def words(self, low, high):
        length, start = self.dice.randint(low, high), self.dice.randrange(len(self.prose) - 1000)
        return self.prose[start : start + max(2, length // 2 if self.chinese else length)].capitalize()

    def serve(self, image):
        name = f"file{len(self.files)}"
        self.files[name] = self.art.encode(image)
        return name

    def picture(self, width, height, kind, style=""):
        size = max(8, round(width * self.screen.scale)), max(8, round(height * self.screen.scale))
        if kind == "banner":
            image = self.art.banner(size, [self.words(6, 16) for _ in range(self.dice.randint(1, 3))])
        elif kind == "photo":
            image = self.art.photo(size)
        elif kind in ("cutout", "figure"):
            image = self.art.cutout(size) if kind == "cutout" else self.art.figure()
            style += ";object-fit:contain"
        else:
            image = self.art.product(size, {"white": (255,) * 3, "pale": (self.dice.randint(232, 249),) * 3}[kind])
        return f'<img src={self.serve(image)} style="flex:none;width:{width}px;height:{height}px;{style}">'

    def kind(self):
        return self.pick(["photo"] * 8 + ["banner"] * 3 + ["white", "white", "pale", "cutout", "figure"])

    def frame(self):
        line = f"border:{self.pick([1, 1, 2, 5])}px solid {self.pick(['#ddd', '#8884', '#fff', '#000', self.accent])}"
        frames = ["", "", "", "", line, f"{line};padding:4px", "box-shadow:0 3px 12px #0005"]
        return f"border-radius:{self.radius}px;{self.pick(frames)}"

    def panel(self):
        fills = [self.ground(self.dark), self.ground(self.dark), "#8882", "none"]
        return f"background:{self.pick(fills)};overflow:hidden;{self.frame()}"

    def loud(self):
        other = self.hsl(70, self.dice.randint(20, 60))
        fills = [self.accent, other, f"linear-gradient({self.pick([0, 90, 135])}deg,{self.accent},{other})"]
        return f"background:{self.pick(fills)};color:#fff"

    def button(self):
        look = self.pick([self.loud(), self.loud(), "border:2px solid"])
        shape = f"padding:{self.dice.randint(4, 20)}px 26px;border-radius:{self.pick([0, 4, 40])}px"
        return f'<b style="display:inline-block;margin:6px;{shape};{look}">{self.words(5, 16)}</b>'

    def icon(self, size):
        look = self.pick([f"color:{self.accent}", f"{self.loud()};border-radius:{self.pick([8, 99])}px"])
        shape = f"display:inline-block;text-align:center;width:{size * 1.8}px;font:{size}px/1.8 icons"
        return f'<span style="{shape};{look}">&#{self.dice.randint(0xF000, 0xF0FF)};</span>'

    def paragraph(self):
        return f"<p>{self.words(30, 220)} <a href=#>{self.words(5, 30)}</a> {self.words(5, 200)}</p>"

    def navigation(self, width):
        links = "".join(f"<span>{self.words(4, 10)}</span>" for _ in range(width // 140))
        look = f"padding:{self.dice.randint(6, 24)}px;{self.pick([self.loud(), self.panel()])}"
        return f'<div style="display:flex;gap:30px;justify-content:center;align-items:center;{look}">{links}</div>'

    def hero(self, width):
        dice, height = self.dice, self.dice.randint(180, 700)
        veil = self.pick(["#0000", "#0000", "#0005", "#0009", "#000b", "#fffa", "#27c9"])
        photo = self.serve(self.art.photo((width, height)))
        words = f'<h2 style="font-size:{dice.randint(26, 70)}px">{self.words(10, 40)}</h2><p>{self.words(20, 90)}</p>'
        return f"""<div style="height:{height}px;overflow:hidden;display:grid;align-content:center;padding:0 10%;
            text-align:{self.pick(["left", "center"])};color:{"#222" if veil == "#fffa" else "#fff"};
            background:linear-gradient({veil},{veil}),url({photo}) center/cover">
            <div>{words}{self.button()}</div></div>"""

    def band(self, width):
        if width > 900 and self.dice.random() < 0.45:
            side, gap = self.dice.randint(200, 400), self.pick([0, 10, 20, 40])
            shares = [width - side - gap, side][:: self.pick([1, -1])]
            columns = "".join(f'<div style="width:{w}px">{self.part(w)}{self.part(w)}</div>' for w in shares)
            content = f'<div style="display:flex;gap:{gap}px;max-height:900px;overflow:hidden">{columns}</div>'
        else:
            content = self.part(width)
        dark = self.dice.random() < 0.3
        look = self.pick(["", "", "", "", self.loud(), f"background:{self.ground(dark)};color:{self.ink(dark)}"])
        space = self.pick([0, 5, 15, 40])
        return f'<div style="padding:{space}px 0;{look}"><div style="width:{width}px;margin:auto">{content}</div></div>'

    def part(self, width):
        makers = [self.cards] * 4 + [self.gallery, self.listing, self.listing, self.article, self.article]
        makers += [
            self.figure,
            self.figure,
            self.diagram,
            self.diagram,
            self.table,
            self.code,
            self.headline,
            self.tiles,
        ]
        makers += [self.wide, self.wide, self.gallery]
        heading = self.pick(["", f"<h2>{self.words(8, 30)}</h2>", self.navigation(width) * (self.dice.random() < 0.4)])
        return f'<div style="margin-bottom:{self.pick([0, 10, 30])}px">{heading}{self.pick(makers)(width)}</div>'

    def grid(self, width, gap, least, make):
        count = self.dice.randint(1 + (width > 600), max(1 + (width > 600), min(8, width // least)))
        side = (width - gap * (count - 1)) // count
        cells = "".join(make(side) for _ in range(count * self.pick([1, 2, 2 + (side < 150)])))
        return f'<div style="display:grid;grid-template-columns:repeat({count},{side}px);gap:{gap}px">{cells}</div>'

    def cards(self, width):
        kind, aspect = self.kind(), self.pick([0.56, 0.56, 0.66, 0.75, 1, 1, 1.4])
        inset, panel = self.pick([0, 0, 0, 8, 20]), self.pick(["", self.panel()])
        frame = self.pick([self.frame(), "", "", "", "", "border-radius:50%" * (aspect == 1)])
        align, over = self.pick(["left", "center"]), self.dice.random() < 0.25
        shade = self.pick(["#0008", "#000b", "linear-gradient(#0000,#000d)", "none"])
        extras = self.pick(["", self.button(), f"<a>¥{self.dice.randrange(999)} ★★★★☆</a>"])
        badge = self.pick(["", "", f'<small style="position:absolute;top:6px;left:6px;{self.loud()}">1:25 ▶</small>'])

        bar = self.pick(["background:#000;color:#fff", self.loud(), self.panel()]) * (
            not over and self.dice.random() < 0.2
        )

        def card(side):
            inner = side - 2 * inset
            picture = self.picture(inner, min(450, int(inner * aspect)), self.pick([kind] * 5 + [self.kind()]), frame)
            title = f"<b>{self.words(8, 30)}</b>"
            if over:
                picture += f'<div style="position:absolute;inset:auto 0 0;padding:5px;color:#fff;background:{shade}">'
                picture += f"{title}</div>"
            if bar:
                return f'<div>{picture}<div style="{bar};white-space:nowrap;overflow:hidden">{title}</div></div>'
            below = "" if over else f'<div style="padding:6px">{title}<p>{self.words(0, side // 4)}</p>{extras}</div>'
            top = f'<div style="position:relative">{picture}{badge}</div>'
            return f'<div style="text-align:{align};{panel};padding:{inset}px">{top}{below}</div>'

        return self.grid(width, self.pick([1, 4, 10, 14, 20, 30]), 130, card)

    def gallery(self, width):
        aspect, kind = self.dice.uniform(0.55, 1.3), self.pick(["photo", "photo", "photo", "banner"])
        gap = self.pick([0, 0, 1, 2, 3, 5, 10])
        if self.dice.random() < 0.6:
            return self.grid(width, gap, 80, lambda side: self.picture(side, min(400, int(side * aspect)), kind))
        count = max(2, width // self.dice.randint(150, 400))
        side = (width - gap * (count - 1)) // count
        heights = [[int(side * self.dice.uniform(0.5, 1.2)) for _ in range(2)] for _ in range(count)]
        columns = ["".join(self.picture(side, h, kind, f"margin-bottom:{gap}px") for h in pair) for pair in heights]
        return f'<div style="display:flex;gap:{gap}px"><div>{"</div><div>".join(columns)}</div></div>'

    def listing(self, width):
        height, aspect = self.pick([32, 40, 50, 54, 60, 64, 72, 80, 100, 130]), self.pick([1, 1, 1, 0.75, 1.33, 1.7])
        frame = self.pick([self.frame(), "border-radius:50%" * (aspect == 1)])
        kind, panel = self.kind(), self.pick(["", self.panel(), "border-bottom:1px solid #8885"])

        def row(side):
            picture = self.picture(min(side // 2, int(height * aspect)), height, kind, frame)
            words = f"<div><a href=#>{self.words(10, 40)}</a><br><small>{self.words(10, 60)}</small></div>"
            return f'<div style="display:flex;gap:10px;{panel}">{picture}{words}</div>'

        gap = self.pick([2, 8, 16])
        return self.grid(width, gap, 260, row) + self.grid(width, gap, 260, row)

    def article(self, width):
        side = int(width * self.dice.uniform(0.25, 0.5))
        style = f"float:{self.pick(['left', 'right'])};margin:{self.pick([3, 8, 20])}px;{self.frame()}"
        picture = self.picture(side, int(side * self.dice.uniform(0.5, 1)), self.kind(), style)
        return f'<div style="display:flow-root">{self.paragraph()}{picture}{self.paragraph()}{self.paragraph()}</div>'

    def wide(self, width):
        """A banner, or a slider with a menu or thumbnails on it."""
        height = self.pick([60, 90, 120, 200, min(450, width // 2), min(400, width // 2)])
        picture = self.picture(width, height, self.pick(["banner", "banner", "photo"]), self.frame())
        upon = ""
        if height > 200 and self.dice.random() < 0.5:
            links = "".join(f"<p>{self.words(6, 16)} ›</p>" for _ in range(height // 40))
            shade = self.pick(["#0007", "#000b", "#fffd", self.accent])
            upon = f'<div style="position:absolute;inset:0 80% 0 0;padding:9px;overflow:hidden;background:{shade}">'
            upon += f"{links}</div>"
        elif height > 200:
            small = "".join(self.picture(90, 52, "photo", "border:2px solid #fff") for _ in range(width // 200))
            upon = f'<div style="position:absolute;bottom:12px;left:20%;display:flex;gap:10px">{small}</div>'
        return f'<div style="position:relative;color:#fff">{picture}{upon}</div>'

    def figure(self, width):
        image = self.art.figure()
        shown = min(width, int(image.width * self.dice.uniform(0.6, 1.1)), 500 * image.width // image.height)
        style = f"width:{shown}px;margin:12px {self.pick(['auto', '0'])};background:#fff"
        caption = f'<p style="text-align:center"><i>{self.words(0, 80)}</i></p>'
        return f'{self.paragraph()}<img src={self.serve(image)} style="{style}">{caption}{self.paragraph()}'

    def diagram(self, width):
        caption = self.pick(["", f"<p>{self.words(10, 80)}</p>"])
        drawing = diagram(self.dice, min(width, self.dice.randint(300, 850)), self.words, self.dark)
        return (
            f"{self.paragraph()}<div align={self.pick(['left', 'center'])}>{drawing}{caption}</div>{self.paragraph()}"
        )

    def table(self, width):
        columns, line = self.dice.randint(2, max(2, width // 130)), self.pick(["border", "border-top"])
        cell = f'<td style="padding:{self.dice.randint(1, 10)}px;{line}:1px solid {self.pick(["#8886", "#888"])}">'
        looks = [self.pick(["", self.loud()])] + ["", self.pick(["", "background:#8882"])] * self.dice.randint(1, 4)
        rows = (f'<tr style="{look}">' + "".join(cell + self.words(2, 16) for _ in range(columns)) for look in looks)
        return f'<table style="border-collapse:collapse;width:{self.pick(["100%", "auto"])}">{"".join(rows)}</table>'

    def code(self, _width):
        dark = self.dice.random() < 0.5
        inks = [self.ink(dark)] * 2 + [self.hsl(70, 70 if dark else 35) for _ in range(3)]

        def token():
            return f'<font style="color:{self.pick(inks)}">{self.words(2, 12)}</font>{escape(self.pick("(=).[ <"))}'

        count = self.dice.randint(2, 14)
        lines = ("  " * self.dice.randrange(4) + "".join(token() for _ in range(1 + k * 7 % 5)) for k in range(count))
        look = f"{self.panel()};padding:12px;background:{self.ground(dark)}"
        return f'<pre style="{look}">{"<br>".join(lines)}</pre>'

    def headline(self, width):
        size = self.dice.randint(36, max(60, min(190, width // 5)))
        look = (
            f"font-size:{size}px;font-weight:{self.pick([400, 700, 900])};color:{self.pick([self.accent, 'inherit'])}"
        )
        words = self.words(6, max(8, 3 * width // size))
        return f'<h2 style="{look}">{words}</h2>{self.paragraph()}{self.button()}{self.button()}'

    def tiles(self, width):
        size, loud, prose = self.pick([0, 16, 24, 32, 44]), self.dice.random() < 0.5, self.pick([0, 30, 120])
        panel = self.panel()
        field = self.pick(["", "", f'<input style="width:90%;padding:9px" value="{self.words(4, 12)}">', self.button()])

        def tile(_side):
            content = f"{self.icon(size)}<h4>{self.words(5, 18)}</h4>{self.words(0, prose)}<br>{field}"
            return f'<div style="text-align:center;{panel};padding:14px;{self.loud() * loud}">{content}</div>'

        return self.grid(width, self.pick([0, 2, 12, 30]), 120, tile)
