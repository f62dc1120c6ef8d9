"""How likely each of the eleven basic colour names is for a pixel."""

import json
from functools import cache

import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.colour.model import COEFFICIENTS_FILE, cell_centres, cell_index, softmax, terms

_SWATCH_BY_NAME = {
    "black": (24, 24, 27),
    "blue": (47, 111, 214),
    "brown": (128, 84, 48),
    "grey": (140, 142, 145),
    "green": (62, 155, 72),
    "orange": (245, 134, 31),
    "pink": (244, 143, 184),
    "purple": (134, 70, 180),
    "red": (212, 38, 42),
    "white": (250, 250, 250),
    "yellow": (248, 216, 48),
}
NAMES = tuple(_SWATCH_BY_NAME)
SWATCHES = tuple(_SWATCH_BY_NAME.values())


def name_probabilities(pixels: Pixels) -> Floats:
    """float32 (..., 11): the probability of each of NAMES for sRGB `pixels` (..., 3)."""
    return _probability_table().take(cell_index(pixels), axis=0)


def name_map(pixels: Pixels) -> Pixels:
    """`pixels` (h, w, 3) with each one painted in the swatch of its likeliest name."""
    return _swatch_table().take(cell_index(pixels), axis=0)


@cache
def _probability_table() -> Floats:
    fitted = json.loads(COEFFICIENTS_FILE.read_text(encoding="utf-8"))["coefficients"]
    coefficients = np.array([fitted[name] for name in NAMES])
    probabilities = softmax(terms(cell_centres()) @ coefficients.T)
    # Values this small would be subnormal in float32 products, which makes the arithmetic very slow.
    probabilities[probabilities < 1e-12] = 0
    return np.ascontiguousarray(probabilities, dtype=np.float32)


@cache
def _swatch_table() -> Pixels:
    return np.array(SWATCHES, dtype=np.uint8)[_probability_table().argmax(axis=1)]
