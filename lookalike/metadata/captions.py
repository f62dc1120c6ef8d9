"""Captions in a text file that has the picture's name."""

import re

from lookalike.metadata.text import clean, decode

MAX_CAPTION = 10_000


def read_caption(data: bytes) -> str:
    """The text on one line, or "" for binary data and for rows of numbers, such as YOLO's boxes."""
    text, _ = decode(data[: 8 * MAX_CAPTION])
    caption = clean(" ".join(text.split())[:MAX_CAPTION])
    return "" if " " in caption and re.fullmatch(r"[-+.,\deE ]+", caption) else caption
