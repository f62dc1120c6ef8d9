"""A part of a picture."""

import math

import numpy as np

from lookalike.arrays import Pixels
from lookalike.imaging.picture import Picture

Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the picture
WHOLE: Box = (0, 0, 1, 1)


def checked_box(box: Box) -> Box:
    left, top, right, bottom = box
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise ValueError("a box is left, top, right and bottom, inside the picture and not empty")
    return box


def window(pixels: Pixels, box: Box) -> tuple[slice, slice]:
    """Every pixel that `box` touches, so at least one."""
    height, width = pixels.shape[:2]
    left, top, right, bottom = box
    return np.s_[int(top * height) : math.ceil(bottom * height), int(left * width) : math.ceil(right * width)]


def cropped(picture: Picture, box: Box) -> Picture:
    part = window(picture.pixels, box)
    pixels = np.ascontiguousarray(picture.pixels[part])
    opacity = None if picture.opacity is None else picture.opacity[part]
    return Picture(pixels, opacity, pixels.shape[1], pixels.shape[0], picture.backdrop)
