"""The things that the sample shows. Each stands on (0, 0) and is about one unit across or high."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from lookalike.sample.pen import Pen, Point, curve, mix

COLOURS = {
    "red": "#dc3a34",
    "orange": "#f5872b",
    "yellow": "#fbcf33",
    "green": "#35a35a",
    "blue": "#2f78dd",
    "purple": "#8a4fc7",
    "pink": "#f78fb9",
    "white": "#f6f4f0",
}
INK, CREAM, WOOD, LAMP, GLASS, STEM = "#2a2740", "#fff6e3", "#6e4433", "#ffd873", "#cfe9f3", "#2b7a4b"


@dataclass(frozen=True)
class Subject:
    """`nouns` and `verbs` are for captions. Each noun phrase has a slot for the colour.

    `breadth` is the width that the drawing needs, margin included.
    """

    draw: Callable[[Pen, str], None]
    nouns: tuple[str, ...]
    verbs: tuple[str, ...]
    breadth: float = 1.3
    place: Literal["land", "water", "air"] = "land"


def _shade(colour: str, depth: float = 0.2) -> str:
    return mix(colour, "#2b1f55", depth)


def _trim(colour: str) -> str:
    """A second colour for stripes, which shows against the first."""
    return "#a9b4c6" if colour == COLOURS["white"] else CREAM


def _window(pen: Pen, x: float, y: float, half: float) -> None:
    pen.box(CREAM, (x - half - 0.012, y - half - 0.012), (x + half + 0.012, y + half + 0.012))
    pen.box(LAMP, (x - half, y - half), (x + half, y + half))
    pen.line(WOOD, 0.009, [(x - half, y), (x + half, y)])
    pen.line(WOOD, 0.009, [(x, y - half), (x, y + half)])


def _balloon(pen: Pen, colour: str) -> None:
    def seam(across: float) -> list[Point]:
        crown = [(0.37 * math.sin(step / 12), 0.66 + 0.36 * math.cos(step / 12)) for step in range(26)]
        return [(x * across, y) for x, y in crown + curve(crown[-1], (0.25, 0.35), (0.08, 0.21))]

    for x in (-0.05, 0.05):
        pen.line(INK, 0.007, [(x, 0.08), (x * 1.4, 0.2)])
    for gore, across in enumerate((1, 0.82, 0.54, 0.19)):
        fill = (_shade(colour, 0.12), _trim(colour), colour, _trim(colour))[gore]
        pen.shape(fill, *seam(across), *reversed(seam(-across)))
    pen.box(_shade(colour, 0.35), (-0.085, 0.18), (0.085, 0.22), 0.01)
    pen.box("#b57a48", (-0.06, 0), (0.06, 0.085), 0.015)
    pen.box(WOOD, (-0.07, 0.07), (0.07, 0.092), 0.008)


def _car(pen: Pen, colour: str) -> None:
    pen.shape(colour, (-0.48, 0.28), *curve((-0.46, 0.3), (-0.38, 0.52), (-0.2, 0.52)), (0, 0.28))
    pen.shape(colour, (-0.2, 0.28), (-0.2, 0.52), *curve((0, 0.52), (0.16, 0.52), (0.28, 0.28)))
    pen.box(colour, (-0.56, 0.09), (0.58, 0.32), 0.09)
    pen.shape(GLASS, *curve((-0.39, 0.32), (-0.33, 0.48), (-0.2, 0.48)), (-0.12, 0.48), (-0.12, 0.32))
    pen.shape(GLASS, (-0.085, 0.32), (-0.085, 0.48), *curve((0, 0.48), (0.12, 0.48), (0.21, 0.32)))
    pen.line(_shade(colour), 0.008, [(-0.102, 0.31), (-0.102, 0.14), (0.21, 0.14), (0.23, 0.31)])
    pen.box(_shade(colour, 0.4), (-0.07, 0.265), (0, 0.282), 0.006)
    pen.box(_shade(colour, 0.35), (-0.58, 0.08), (0.6, 0.135), 0.025)
    pen.disc(LAMP, 0.535, 0.24, 0.03, 1.2)
    pen.box("#b3262e", (-0.565, 0.2), (-0.525, 0.26), 0.012)
    for x in (-0.32, 0.34):
        for fill, radius in ((INK, 0.11), ("#dfe3ea", 0.062), ("#7b8496", 0.024)):
            pen.disc(fill, x, 0.1, radius)


def _flower(pen: Pen, colour: str) -> None:
    pen.line(STEM, 0.03, curve((0, 0), (-0.07, 0.3), (0.03, 0.66)))
    pen.leaf(mix(STEM, "#9ad66b", 0.45), (-0.02, 0.12), 32, 0.34, 0.15)
    pen.leaf(STEM, (-0.02, 0.19), 148, 0.3, 0.14)
    for fill, turn, length in ((_shade(colour), 20, 0.31), (colour, 0, 0.35)):
        for degrees in range(turn, 360, 40):
            pen.leaf(fill, (0.03, 0.68), degrees, length, 0.105)
    for degrees in range(0, 360, 40):
        pen.leaf(mix(colour, _trim(colour), 0.4), (0.03, 0.68), degrees, 0.2, 0.035)
    heart = WOOD if colour in (COLOURS["yellow"], COLOURS["orange"]) else "#f7bd2e"
    pen.disc(_shade(heart), 0.03, 0.68, 0.09)
    pen.disc(heart, 0.024, 0.688, 0.076)


def _house(pen: Pen, colour: str) -> None:
    pen.box("#8f4b3e", (0.24, 0.55), (0.33, 0.8))
    pen.box(INK, (0.225, 0.79), (0.345, 0.815))
    pen.box(_shade(colour), (0.09, 0), (0.5, 0.42))
    pen.shape("#453c5c", (-0.2, 0.73), (0.39, 0.73), (0.56, 0.4), (0.1, 0.4))
    pen.shape(colour, (-0.5, 0), (-0.5, 0.42), (-0.2, 0.72), (0.1, 0.42), (0.1, 0))
    pen.line(INK, 0.035, [(-0.555, 0.375), (-0.2, 0.725), (0.135, 0.395)])
    pen.box(CREAM, (-0.195, 0), (-0.015, 0.295))
    pen.box(WOOD, (-0.18, 0), (-0.03, 0.28))
    pen.disc(LAMP, -0.06, 0.14, 0.01)
    for x, y, half in ((-0.35, 0.22, 0.06), (-0.2, 0.48, 0.048), (0.21, 0.22, 0.052), (0.39, 0.22, 0.052)):
        _window(pen, x, y, half)


def _lighthouse(pen: Pen, colour: str) -> None:
    for band in range(5):
        fill = _trim(colour) if band % 2 else colour
        low, high = [(0.16 - 0.014 * step, 0.155 * step) for step in (band, band + 1)]
        pen.shape(fill, low, high, (-high[0], high[1]), (-low[0], low[1]))
        pen.shape(_shade(fill, 0.16), low, high, (0.4 * high[0], high[1]), (0.4 * low[0], low[1]))
    pen.box(LAMP, (-0.068, 0.79), (0.068, 0.93))
    pen.disc(CREAM, 0, 0.875, 0.032)
    for x in (-0.12, -0.068, 0.068, 0.12):
        pen.line(INK, 0.008, [(x, 0.78), (x, 0.93 if abs(x) < 0.1 else 0.84)])
    pen.line(INK, 0.008, [(-0.124, 0.84), (0.124, 0.84)])
    pen.box(INK, (-0.135, 0.765), (0.135, 0.795), 0.008)
    pen.shape(_shade(colour), (-0.1, 0.925), (0, 1.02), (0.1, 0.925))
    pen.disc(INK, 0, 1.025, 0.014)
    for y, half in ((0, 0.042), (0.35, 0.022), (0.66, 0.02)):
        pen.box(INK, (-half, y), (half, y + 3 * half), half * 0.8)
    for x, size in ((-0.18, 0.12), (0.16, 0.15), (0.29, 0.08)):
        pen.at(x, -0.015, size).shape("#666b84", (-1, 0), (-0.6, 0.55), (0.1, 0.75), (0.7, 0.45), (1, 0))


def _sailboat(pen: Pen, colour: str) -> None:
    pen.line(WOOD, 0.016, [(0, 0.1), (0, 1)])
    pen.shape(colour, *curve((-0.02, 0.94), (-0.33, 0.62), (-0.43, 0.2)), (-0.02, 0.2))
    pen.shape(_shade(colour, 0.14), *curve((-0.02, 0.94), (-0.13, 0.55), (-0.12, 0.2)), (-0.02, 0.2))
    pen.shape(CREAM, *curve((0.02, 0.87), (0.33, 0.56), (0.43, 0.18)), (0.04, 0.21))
    pen.line(WOOD, 0.014, [(-0.45, 0.195), (0, 0.195)])
    pen.shape(colour, (0, 1), (0.12, 0.965), (0, 0.93))
    pen.shape(_shade(colour, 0.3), (-0.46, 0.13), (-0.37, 0), *curve((0.3, 0), (0.44, 0.04), (0.52, 0.14)))
    pen.line(CREAM, 0.02, [(-0.465, 0.13), (0.52, 0.14)])


def _tent(pen: Pen, colour: str) -> None:
    pen.line(CREAM, 0.006, [(0.3, 0.56), (0.66, 0)])
    pen.line(CREAM, 0.006, [(-0.2, 0.6), (-0.66, 0)])
    pen.shape(_shade(colour), (-0.2, 0.6), *curve((0.3, 0.56), (0.4, 0.25), (0.57, 0.02)), (-0.2, 0))
    front = curve((-0.56, 0), (-0.34, 0.26), (-0.2, 0.6)) + curve((-0.2, 0.6), (-0.06, 0.26), (0.16, 0))
    pen.shape(colour, *front)
    pen.shape(INK, (-0.34, 0), (-0.2, 0.46), (-0.06, 0))
    for side in (-1, 1):
        flap = [(-0.2, 0.46), (-0.2 + 0.14 * side, 0), (-0.2 + 0.21 * side, 0.13)]
        pen.shape(mix(colour, _trim(colour), 0.6), *flap)
    pen.line(WOOD, 0.014, [(-0.2, 0.58), (-0.2, 0.67)])
    pen.line(WOOD, 0.014, [(0.3, 0.54), (0.3, 0.62)])
    fire = pen.at(0.42, -0.09, 0.2)
    for side in (-1, 1):
        fire.line(WOOD, 0.14, [(-0.5 * side, -0.05), (0.5 * side, 0.15)])
    for fill, length in (("#f2682a", 1), (LAMP, 0.6)):
        fire.leaf(fill, (0, 0.1 + length), 270, length, length * 0.6)


def _tree(pen: Pen, colour: str) -> None:
    boughs = (
        (-0.26, 0.56, 0.17),
        (0.27, 0.57, 0.17),
        (-0.17, 0.75, 0.19),
        (0.18, 0.76, 0.18),
        (0, 0.84, 0.17),
    )
    pen.disc(_shade(colour, 0.3), 0, 0.6, 0.3, 0.7)
    trunk = curve((-0.1, 0), (-0.03, 0.06), (-0.02, 0.7)) + curve((0.02, 0.7), (0.03, 0.06), (0.1, 0))
    pen.shape(WOOD, *trunk)
    pen.line(WOOD, 0.032, curve((0, 0.26), (-0.12, 0.33), (-0.22, 0.52)))
    pen.line(WOOD, 0.028, curve((0, 0.33), (0.12, 0.38), (0.22, 0.54)))
    for x, y, radius in (*boughs, (0, 0.68, 0.15)):
        pen.disc(_shade(colour, 0.16), x, y, radius)
    for x, y, radius in (*boughs, (0, 0.69, 0.15)):
        pen.disc(colour, x - 0.015, y + 0.025, radius * 0.86)
    for index in range(14):
        reach, angle = 0.09 * math.sqrt(index + 0.5), 2.4 * index
        base = (reach * math.cos(angle), 0.7 + 0.62 * reach * math.sin(angle))
        pen.leaf(mix(colour, _trim(colour), 0.45), base, 40 + 47 * (index % 3), 0.06, 0.03)


SUBJECTS = {
    "car": Subject(_car, ("{} car", "little {} car"), ("parked", "driving along", "on a road trip")),
    "flower": Subject(_flower, ("{} flower", "single {} flower"), ("in bloom", "opening its petals"), 0.85),
    "hot air balloon": Subject(
        _balloon,
        ("{} hot air balloon", "striped {} balloon"),
        ("drifting", "rising", "floating high"),
        0.9,
        "air",
    ),
    "house": Subject(
        _house, ("{} house", "small {} house", "{} cottage"), ("with glowing windows", "all alone")
    ),
    "lighthouse": Subject(
        _lighthouse, ("{} lighthouse", "tall {} lighthouse"), ("keeping watch", "on the rocks"), 0.8
    ),
    "sailboat": Subject(
        _sailboat,
        ("{} sailboat", "boat with a big {} sail"),
        ("crossing a lake", "out on the water"),
        1.15,
        "water",
    ),
    "tent": Subject(_tent, ("{} tent", "{} camping tent"), ("pitched by a campfire", "at a quiet campsite")),
    "tree": Subject(
        _tree, ("{} tree", "tree with {} leaves"), ("standing alone", "spreading its branches"), 1
    ),
}
