"""Colour names, and the descriptor of where in a picture each one occurs."""

from lookalike.colour.descriptor import bands, layout
from lookalike.colour.monochrome import is_monochrome
from lookalike.colour.names import NAMES, SWATCHES, name_map, name_probabilities
from lookalike.colour.paints import PAINTS, paint_named

__all__ = [
    "NAMES",
    "PAINTS",
    "SWATCHES",
    "bands",
    "is_monochrome",
    "layout",
    "name_map",
    "name_probabilities",
    "paint_named",
]
