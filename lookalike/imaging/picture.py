"""A decoded picture and the sizes that it is kept at."""

from dataclasses import dataclass

from lookalike.arrays import Pixels
from lookalike.imaging.backdrops import WHITE

Size = tuple[int, int]

PREVIEW_SIDE = 1600
# A panorama may outgrow PREVIEW_SIDE to keep this much of its short side, up to a limit.
PANORAMA_SHORT_SIDE = 480
PANORAMA_LONG_SIDE = 6400

FULL_PIXELS = 50_000_000

# Twice the height of a row of the grid, for high-density screens.
THUMBNAIL_HEIGHT = 440
THUMBNAIL_MAX_WIDTH = 1320
# A tall strip at the row's height would be a few pixels wide, with nothing left to recognise.
THUMBNAIL_MIN_WIDTH = 110


@dataclass(frozen=True, eq=False)
class Picture:
    """An image as a viewer shows it, reduced to preview size.

    `pixels` (h, w, 3) are upright sRGB with any transparency composited on the grey level `backdrop`.
    `opacity` (h, w) is None when every pixel is opaque. `width` and `height` are the upright size of the
    original. The arrays are read-only.
    """

    pixels: Pixels
    opacity: Pixels | None
    width: int
    height: int
    backdrop: int = WHITE


def preview_size(size: Size) -> Size:
    """The (width, height) to keep an image at. A size that this returns maps to itself."""
    short, long = sorted(size)
    panorama = min(PANORAMA_SHORT_SIDE / short, PANORAMA_LONG_SIDE / long)
    return reduced(size, max(PREVIEW_SIDE / long, panorama))


def full_size(size: Size) -> Size:
    """The (width, height) to examine an image at: its own, as far as memory allows."""
    return reduced(size, (FULL_PIXELS / (size[0] * size[1])) ** 0.5)


def thumbnail_size(size: Size) -> Size:
    """The (width, height) of an image's tile in a justified grid."""
    width, height = size
    strip = min(THUMBNAIL_MIN_WIDTH / width, THUMBNAIL_MAX_WIDTH / height)
    return reduced(size, min(max(THUMBNAIL_HEIGHT / height, strip), THUMBNAIL_MAX_WIDTH / width))


def reduced(size: Size, scale: float) -> Size:
    """`size` times `scale`, never enlarged and never empty."""
    width, height = (max(1, round(side * min(scale, 1))) for side in size)
    return width, height
