"""Colours that a searcher can ask for by name, and pictures that have none."""

import re

import numpy as np

from lookalike.arrays import Pixels
from lookalike.colour.names import NAMES, SWATCHES

_BASIC = dict(zip(NAMES, SWATCHES, strict=True))
_MORE = {
    "teal": (20, 135, 140),
    "navy": (24, 40, 100),
    "sky": (140, 190, 240),
    "olive": (110, 115, 45),
    "beige": (222, 203, 165),
}
_ORDER = "red orange yellow olive green teal sky blue navy purple pink brown beige white grey black"
PAINTS = {name: (_BASIC | _MORE)[name] for name in _ORDER.split()}

# In 8-bit levels. Sepia strays from grey, but hardly from one line through the RGB cube.
_MOST_TINT, _MOST_SCATTER = 45, 3.5


def paint_named(text: str) -> tuple[int, int, int]:
    """The sRGB colour of one of PAINTS, or of "#rrggbb"."""
    name = text.strip().lower().replace("gray", "grey")
    if re.fullmatch("#[0-9a-f]{6}", name):
        red, green, blue = bytes.fromhex(name[1:])
        return red, green, blue
    if name not in PAINTS:
        raise ValueError(f"a colour is “#rrggbb” or one of {', '.join(PAINTS)}")
    return PAINTS[name]


def is_monochrome(pixels: Pixels) -> bool:
    """Whether `pixels` (h, w, 3) are black and white, or toned in one faint hue as a sepia print is."""
    step = max(1, int(np.sqrt(pixels.size / 3 / 4000)))
    sample = pixels[::step, ::step].reshape(-1, 3).astype(np.float64)
    if np.mean(np.ptp(sample.T.copy(), axis=0) < _MOST_TINT) < 0.9:
        return False
    light = sample.mean(axis=1, keepdims=True)
    tints = sample - light
    curve = (light / 255) ** np.arange(3)
    scatter = np.sqrt(np.mean((tints - curve @ np.linalg.lstsq(curve, tints)[0]) ** 2))
    return bool(scatter < _MOST_SCATTER)
