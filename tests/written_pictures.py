"""Pictures with text drawn in them, and lines as a reader would give them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lookalike.writing.lines import ACROSS, ALONG, Line


def page(texts, size=(400, 240), letters=24):
    """Each of `texts` at its (x, y), in black on white."""
    picture = Image.new("RGB", size, "white")
    for place, text in texts.items():
        ImageDraw.Draw(picture).text(place, text, "black", ImageFont.load_default(letters))
    return picture


def lines(*texts, confidence=100):
    """One under another from (0.1, 0.1). A character is 0.02 of the picture wide, and 0.05 high."""
    found = []
    for number, text in enumerate(texts, 2):
        left, right = ACROSS // 10, (5 + len(text)) * ACROSS // 50
        top, bottom = number * ACROSS // 20, (number + 1) * ACROSS // 20
        edges = np.linspace(0, ALONG, len(text) + 1).round().astype(np.uint8).tobytes()
        corners = (left, top, right, top, right, bottom, left, bottom)
        found.append(Line(text, corners, edges, bytes([confidence] * len(text))))
    return found
