"""Colours that a searcher can ask for by name."""

import re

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


def paint_named(text: str) -> tuple[int, int, int]:
    """The sRGB colour of one of PAINTS, or of "#rrggbb"."""
    name = text.strip().lower().replace("gray", "grey")
    if re.fullmatch("#[0-9a-f]{6}", name):
        red, green, blue = bytes.fromhex(name[1:])
        return red, green, blue
    if name not in PAINTS:
        raise ValueError(f"a colour is “#rrggbb” or one of {', '.join(PAINTS)}")
    return PAINTS[name]
