"""Random diagrams and charts in SVG, whose parts stand apart and still make one picture."""

import random
from collections.abc import Callable

Words = Callable[[int, int], str]
"""Some text, of a length between two numbers."""


def diagram(dice: random.Random, width: int, words: Words, dark: bool) -> str:
    ink = "#ddd" if dark else dice.choice(["#000", "#000", "#333", "#666"])
    lightness = dice.choice([25, 40] if dark else [55, 70, 85, 92])
    colours = [f"hsl({dice.randrange(360)} {dice.randint(40, 80)}% {lightness}%)" for _ in range(4)]
    shapes, height = dice.choice([_graph, _graph, _panels])(dice, width, words, colours)
    look = f'stroke="{ink}" stroke-width={dice.choice([1, 1, 1.5, 2, 3])} font-size={dice.randint(10, 17)}'
    arrow = (
        f'<marker id=tip refX=6 refY=3 markerWidth=6 markerHeight=6 orient=auto><path d="M0 0L6 3L0 6" fill="{ink}"/>'
    )
    return f'<svg width={width} height={height} {look} fill="{ink}" text-anchor=middle>{arrow}</marker>{shapes}</svg>'


def _text(x: float, y: float, text: str) -> str:
    return f"<text x={x:.0f} y={y + 4:.0f} stroke=none>{text}</text>"


def _graph(dice: random.Random, width: int, words: Words, colours: list[str]) -> tuple[str, int]:
    """Labelled nodes on a grid, with lines or arrows that may stop short of them."""
    columns, rows = dice.randint(2, max(2, min(6, width // 110))), dice.randint(1, 4)
    across, down = width / columns, dice.randint(70, 190)
    half, tall = across * dice.uniform(0.2, 0.42), down * dice.uniform(0.13, 0.33)
    fills = dice.choice([["none"], colours[:1], colours, colours])
    places = [(column, row) for column in range(columns) for row in range(rows)]
    places = sorted(dice.sample(places, max(2, len(places) - dice.choice([0, 0, 1, 3]))))
    forms = [dice.choice(["box", "box", "rounded", "circle", "ellipse", "diamond"]) for _ in range(2)]
    border, gap, tip = (
        dice.choice(["", "", "stroke=none"]) * ("none" not in fills),
        dice.choice([0, 0, 5, 12]),
        dice.random(),
    )
    shapes = []
    for column, row in places:
        x, y, radius = across * (column + 0.5), down * (row + 0.5), min(half, tall * 1.3)
        outline = {
            "box": f"rect x={x - half:.0f} y={y - tall:.0f} width={2 * half:.0f} height={2 * tall:.0f}",
            "rounded": f"rect x={x - half:.0f} y={y - tall:.0f} width={2 * half:.0f} height={2 * tall:.0f} rx=10",
            "circle": f"circle cx={x:.0f} cy={y:.0f} r={radius:.0f}",
            "ellipse": f"ellipse cx={x:.0f} cy={y:.0f} rx={half:.0f} ry={tall:.0f}",
            "diamond": f'path d="M{x - half} {y}L{x} {y - tall}L{x + half} {y}L{x} {y + tall}z"',
        }[forms[row % 2]]
        shapes += [f'<{outline} {border} fill="{dice.choice(fills)}"/>', _text(x, y, words(1, max(2, int(half / 5))))]
        if tip > 0.7 and down > 2 * tall + 60:
            shapes.append(_text(x, y + tall + 16, words(5, 14)))
        for right, below in (1, 0), (0, 1), (1, 1), (-1, 1):
            if (column + right, row + below) in places and dice.random() < (0.25 if right and below else 0.75):
                start = x + right * (half + gap) * (not below), y + below * (tall + gap + 28 * (tip > 0.7))
                end = x + right * (across - (half + gap) * (not below)), y + below * (down - tall - gap)
                ending = "marker-end=url(#tip)" * (tip < 0.8)
                shapes.append(f'<path d="M{start[0]} {start[1]}L{end[0]} {end[1]}" {ending} />')
    return "".join(shapes), down * rows


def _panels(dice: random.Random, width: int, words: Words, colours: list[str]) -> tuple[str, int]:
    """Plots of lines, bars or points, side by side."""
    columns, rows = dice.randint(1, max(1, min(4, width // 180))), dice.choice([1, 1, 2, 2, 3])
    across, down = width // columns, dice.randint(120, 420 // rows + 30)
    kind, is_boxed, has_titles = dice.choice(["lines", "bars", "points"]), dice.random() < 0.6, dice.random() < 0.6
    shapes = []
    for panel in range(columns * rows):
        left, top = panel % columns * across + 42, panel // columns * down + 24
        wide, tall = across - 54, down - 50
        shapes.append(f'<path fill=none stroke-width=1 d="M{left} {top}v{tall}h{wide}{f"v-{tall}z" * is_boxed}"/>')
        shapes.append(_text(left + wide / 2, top - 13, words(4, wide // 12)) * has_titles)
        for tick in range(4):
            shapes.append(_text(left - 18, top + tall - tall * tick / 3, str(tick * 20)))
            shapes.append(_text(left + wide * tick / 3.2, top + tall + 14, str(tick * 5)))
        count = dice.randint(3, 12) if kind == "bars" else dice.randint(10, 50)
        for colour in colours[: 1 if kind == "bars" else dice.randint(1, 3)]:
            level, points = dice.random(), []
            for k in range(count):
                level = min(max(level + dice.gauss(0, 0.08 if kind == "lines" else 0.3), 0.04), 0.96)
                points.append((round(left + 4 + (wide - 4) * k / count), round(top + tall * level)))
            marks = {
                "lines": "M" + "L".join(f"{x} {y}" for x, y in points),
                "bars": "".join(f"M{x + wide / count / 3:.0f} {y}V{top + tall}" for x, y in points),
                "points": "".join(f"M{x} {y}h4" for x, y in points),
            }
            stroke = {"lines": 2, "bars": wide / count * 0.65, "points": 4}[kind]
            shapes.append(f'<path fill=none stroke="{colour}" stroke-width={stroke:.0f} d="{marks[kind]}"/>')
    return "".join(shapes), down * rows
