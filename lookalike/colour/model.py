"""The colour-naming model: a softmax over polynomial terms of CIELAB lightness, a, b and chroma.

Its coefficients are fitted by scripts/fit_colour_names.py to the table published with J. van de Weijer,
C. Schmid, J. Verbeek and D. Larlus, "Learning Color Names for Real-World Applications", 2009.
"""

import math
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np

from lookalike.arrays import Floats, Integers, Pixels

COEFFICIENTS_FILE = Path(__file__).with_name("coefficients.json")
# A cubic fitted to the probabilities gets the top name right on only 94% of the RGB cube.
DEGREE = 6

_XYZ_FROM_LINEAR_RGB = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)


def cell_index(pixels: Pixels) -> Integers:
    """The cell (...,) of the 32 x 32 x 32 RGB cube that each of `pixels` (..., 3) falls in."""
    levels = (pixels >> 3).astype(np.uint16)
    return levels[..., 0] | levels[..., 1] << 5 | levels[..., 2] << 10


def cell_centres() -> Floats:
    """The sRGB colour (32768, 3) in the middle of each cell, in `cell_index` order."""
    blue, green, red = np.indices((32, 32, 32)).reshape(3, -1)
    return np.stack([red, green, blue], axis=1) * 8 + 3.5


def cielab(colours: Floats) -> Floats:
    """L*, a* and b* (n, 3) under D65 of sRGB `colours` (n, 3) on a scale of 0 to 255."""
    encoded = colours / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    relative = linear @ _XYZ_FROM_LINEAR_RGB.T / _XYZ_FROM_LINEAR_RGB.sum(axis=1)
    x, y, z = np.where(relative > (6 / 29) ** 3, np.cbrt(relative), relative * 841 / 108 + 4 / 29).T
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=1)


def terms(colours: Floats) -> Floats:
    """The products (n, terms) of at most DEGREE of L*, a*, b* and chroma, each scaled to about 1.

    Chroma appears at most once in a product, because its square is a^2 + b^2.
    """
    lightness, a, b = cielab(colours).T / 50
    factors = (np.ones_like(a), lightness - 1, a, b)
    products = [
        math.prod(chosen, start=first)
        for first, degree in ((factors[0], DEGREE), (np.hypot(a, b), DEGREE - 1))
        for chosen in combinations_with_replacement(factors, degree)
    ]
    return np.array(products).T


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
