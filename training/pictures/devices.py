"""Random screenshots as devices make them: chats, feeds and galleries on a phone, and windows on a wallpaper.

A wallpaper is no picture, and neither are an app's icons.
"""

from training.pictures.generated import GeneratedPage


class _Device(GeneratedPage):
    def filling(self, content, share_with_wallpaper, style=""):
        """The whole screen."""
        width, height, scale = self.screen.width, self.screen.height, min(self.screen.scale, 2)
        if self.dice.random() < share_with_wallpaper:
            wallpaper = self.art.wallpaper((round(width * scale), round(height * scale)))
            style += f";background:url({self.serve(wallpaper)}) center/cover"
        return (
            f'<div data-no-picture style="position:relative;height:{height}px;overflow:hidden;{style}">{content}</div>'
        )

    def glyphs(self, count, size):
        codes = (self.dice.randint(0xF000, 0xF0FF) for _ in range(count))
        return "".join(f'<span style="font:{size}px icons">&#{code};</span>' for code in codes)

    def bar(self, content, height, look=""):
        layout = "display:flex;flex:none;gap:10px;justify-content:space-between;align-items:center;padding:0 14px"
        return f'<div style="{layout};height:{height}px;white-space:nowrap;overflow:hidden;{look}">{content}</div>'

    def app_icons(self, count, size):
        def one():
            look = f"background:linear-gradient({self.hsl(80, 60)},{self.hsl(80, 45)});border-radius:24%;color:#fff"
            mark = self.pick([self.glyphs(1, size // 2), self.words(1, 1)])
            return (
                f'<b style="{look};flex:none;width:{size}px;font:{size // 2}px/{size}px a;text-align:center">{mark}</b>'
            )

        return "".join(one() for _ in range(count))


class PhoneScreen(_Device):
    def body(self, width):
        look = f"background:{self.ground(self.dark)}"
        notch = self.pick(["", '<i style="width:120px;height:34px;border-radius:20px;background:#000"></i>'])
        status = self.bar(f"<b>{self.dice.randint(1, 23)}:41</b>{notch}<div>{self.glyphs(3, 14)}</div>", 50, look)
        title = f'{self.glyphs(1, 18)}{self.pick(["", self.avatar()])}<b style="flex:1">{self.words(5, 18)}</b>'
        field = '<i style="flex:1;height:38px;border-radius:20px;border:1px solid #8886;background:#8881"></i>'
        bottom = self.bar(self.pick([self.glyphs(5, 22), field + self.glyphs(1, 22)]), self.dice.randint(50, 84), look)
        make = self.pick([self.chat, self.chat, self.chat, self.feed, self.feed, self.album, self.mixed, self.mixed])
        content = f'<div style="flex:1;overflow:hidden"><div style="margin-top:-{self.pick([0, 0, 60, 130])}px">'
        content = (
            f"{status}{self.bar(title, 50, self.pick([look, look, self.loud()]))}{content}{make(width)}</div></div>"
        )
        size = f"font-size:{self.dice.randint(14, 17)}px;line-height:1.3"
        return self.filling(content + bottom, 0.55 * (make == self.chat), f"display:flex;flex-direction:column;{size}")

    def avatar(self):
        side = self.pick([30, 36, 36, 40, 44, 50, 56])
        return self.picture(side, side, "photo", f"border-radius:{self.pick(['50%', '50%', '5px'])}")

    def chat(self, width):
        plain = "#2a2d32" if self.dark else self.pick(["#fff", "#fff", "#e9e9eb"])
        looks = f"background:{plain}", self.pick([self.loud(), f"background:{self.hsl(70, 25 if self.dark else 85)}"])
        radius, rim, has_avatars = self.pick([5, 10, 18]), self.pick([0, 0, 3, 4]), self.dice.random() < 0.4

        def message():
            is_own = self.dice.random() < 0.5
            content, padding = f"{self.words(4, self.pick([20, 40, 140]))} <small>12:30</small>", "8px 12px"
            if self.dice.random() < 0.35:
                side = self.dice.randint(120, int(width * 0.7))
                height, kind = min(320, int(side * self.dice.uniform(0.55, 1.4))), self.pick(["photo"] * 5 + ["banner"])
                content, padding = self.picture(side, height, kind, f"border-radius:{radius}px"), f"{rim}px"
            bubble = (
                f'<div style="max-width:76%;padding:{padding};border-radius:{radius}px;{looks[is_own]}">{content}</div>'
            )
            layout = f"display:flex;gap:8px;align-items:start;margin:8px;flex-direction:row{'-reverse' * is_own}"
            return f'<div style="{layout}">{self.avatar() if has_avatars else ""}{bubble}</div>'

        return "".join(message() for _ in range(13))

    def feed(self, width):
        inset, gap = self.pick([0, 0, 12, 16, 56]), self.pick([1, 2, 4])

        def post():
            inner, count = width - inset - min(inset, 16), self.pick([0, 1, 1, 1, 2, 3])
            side = (inner - gap * (count - 1)) // max(count, 1)
            height = side if count > 1 else int(side * self.dice.uniform(0.5, 1.2))
            kind, style = self.pick(["photo", "photo", self.kind()]), f"border-radius:{self.radius * bool(inset)}px"
            pictures = "".join(self.picture(side, height, kind, style) for _ in range(count * self.pick([1, count])))
            head = self.bar(f'{self.avatar()}<b style="flex:1">{self.words(5, 20)}</b>{self.glyphs(1, 14)}', 62)
            album = f'<div style="display:flex;flex-wrap:wrap;gap:{gap}px;margin-left:{inset}px">{pictures}</div>'
            words = f'<p style="margin:4px 14px">{self.words(0, 160)}</p>'
            return head + words + album + self.bar(self.glyphs(4, 18), 42, "border-bottom:1px solid #8884")

        return "".join(post() for _ in range(4))

    def album(self, width):
        count, gap = self.pick([2, 3, 3, 4]), self.pick([0, 1, 2, 3, 8])
        side = (width - gap * (count - 1)) // count
        pictures = "".join(self.picture(side, side, "photo") for _ in range(count * self.dice.randint(3, 2 * count)))
        return f'<div style="display:flex;flex-wrap:wrap;gap:{gap}px">{pictures}</div>'

    def mixed(self, width):
        return f'<div style="margin:12px">{"".join(self.part(width - 24) for _ in range(4))}</div>'


class DesktopScreen(_Device):
    def body(self, width):
        look = self.pick(["background:#fffb;color:#000", "background:#000b;color:#fff"])
        menu = self.bar(f"{self.words(30, 60)}<div>{self.glyphs(5, 13)}</div>", 26, f"{look};font-size:13px")
        icons, shape = self.app_icons(self.dice.randint(5, 12), self.dice.randint(28, 56)), self.pick([0, 1])
        place = ["left:0;right:0;bottom:0", "left:50%;translate:-50%;bottom:8px;border-radius:18px"][shape]
        dock = f'<div style="position:absolute;{place};display:flex;gap:10px;padding:8px;{look}">{icons}</div>'
        windows = "".join(self.window(width, is_last) for is_last in self.pick([[True], [True], [False, True]]))
        return self.filling(menu * shape + windows + dock, 0.93, self.loud())

    def window(self, screen_width, has_pictures):
        """A window in front may cut the one behind into odd shapes, so that one holds only text."""
        dice, screen_height = self.dice, self.screen.height
        width, height = int(screen_width * dice.uniform(0.4, 0.85)), int(screen_height * dice.uniform(0.5, 0.85))
        left, top = dice.randint(0, screen_width - width), dice.randint(28, max(28, screen_height - height - 60))
        address = self.bar(self.words(9, 40), 28, "margin:6px 80px;border-radius:14px;background:#8882")
        head = self.bar(f"● ● ● {self.words(8, 30)}", 36, "background:#8884") + self.pick(["", address])
        makers = [self.part] * 3 if has_pictures else [self.code, self.table, lambda _: self.paragraph() * 4]
        margin = self.pick([0, 20, 40, 70])
        content = "".join(make(width - 2 * margin) for make in makers)
        look = f"border-radius:{self.pick([0, 8, 12])}px;box-shadow:0 12px {self.pick([0, 20, 50])}px #0007"
        look += f";background:{self.ground(self.dark)};color:{self.ink(self.dark)};overflow:hidden"
        place = f"position:absolute;left:{left}px;top:{top}px;width:{width}px;height:{height}px"
        return f'<div style="{place};{look}">{head}<div style="margin:10px {margin}px">{content}</div></div>'
