"""Flat shapes, drawn in a coordinate system of the caller's choosing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import ImageColor, ImageDraw

Point = tuple[float, float]


def mix(first: str, second: str, share: float) -> str:
    """The hex colour that lies `share` of the way from `first` to `second`."""
    channels = zip(ImageColor.getrgb(first), ImageColor.getrgb(second), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in channels)


def curve(start: Point, pull: Point, end: Point) -> list[Point]:
    """Points along a quadratic Bezier curve."""
    steps = [step / 16 for step in range(17)]
    xs, ys = (
        [(1 - t) ** 2 * a + 2 * t * (1 - t) * b + t**2 * c for t in steps]
        for a, b, c in zip(start, pull, end, strict=True)
    )
    return list(zip(xs, ys, strict=True))


@dataclass(frozen=True)
class Pen:
    """Draws with (0, 0) at the pixel `origin`, y upwards, and `unit` pixels to one unit."""

    draw: ImageDraw.ImageDraw
    origin: Point
    unit: float
    facing: int = 1

    def at(self, x: float, y: float, scale: float, facing: int = 1) -> "Pen":
        """A pen for something that stands at (x, y), mirrored if `facing` is -1."""
        return Pen(self.draw, self._pixel((x, y)), self.unit * scale, self.facing * facing)

    def shape(self, colour: str, *points: Point) -> None:
        self.draw.polygon([self._pixel(point) for point in points], fill=colour)

    def box(self, colour: str, corner: Point, opposite: Point, radius: float = 0) -> None:
        self.draw.rounded_rectangle(self._bounds(corner, opposite), round(radius * self.unit), fill=colour)

    def disc(self, colour: str, x: float, y: float, radius: float, squash: float = 1) -> None:
        rise = radius * squash
        self.draw.ellipse(self._bounds((x - radius, y - rise), (x + radius, y + rise)), fill=colour)

    def line(self, colour: str, width: float, points: Sequence[Point]) -> None:
        pixels = [self._pixel(point) for point in points]
        self.draw.line(pixels, fill=colour, width=max(1, round(width * self.unit)), joint="curve")

    def leaf(self, colour: str, base: Point, degrees: float, length: float, breadth: float) -> None:
        """A pointed oval that grows from `base` in the given direction."""
        dx, dy = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        outline = curve((0, 0), (0.75 * length, breadth), (length, 0))
        outline += [(along, -across) for along, across in reversed(outline)]
        self.shape(colour, *[(base[0] + u * dx - v * dy, base[1] + u * dy + v * dx) for u, v in outline])

    def _pixel(self, point: Point) -> Point:
        return self.origin[0] + point[0] * self.unit * self.facing, self.origin[1] - point[1] * self.unit

    def _bounds(self, corner: Point, opposite: Point) -> tuple[int, int, int, int]:
        (x0, y0), (x1, y1) = self._pixel(corner), self._pixel(opposite)
        return round(min(x0, x1)), round(min(y0, y1)), round(max(x0, x1)), round(max(y0, y1))
