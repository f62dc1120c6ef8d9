"""Colour names, and the descriptor of where in a picture each one occurs."""

from lookalike.colour.descriptor import bands, layout
from lookalike.colour.names import NAMES, SWATCHES, name_map, name_probabilities

__all__ = ["NAMES", "SWATCHES", "bands", "layout", "name_map", "name_probabilities"]
