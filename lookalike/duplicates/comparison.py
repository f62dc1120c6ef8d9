"""Whether two pictures are one, resized, recompressed or lightly cropped, and which is the better."""

import zlib
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.duplicates.alignment import View, overlap, refine
from lookalike.duplicates.corners import place_by_corners
from lookalike.duplicates.detail import lead
from lookalike.duplicates.differences import difference
from lookalike.duplicates.screening import miniature, outlines, place
from lookalike.imaging import Picture

# With less to go on, unrelated pictures agree by chance, so only identical pixels count.
_LEAST_SIDE = 16
_GOOD_FIT = 0.9
_WHOLE, _UNCROPPED_PIXELS = np.array([[0.0, 1], [0, 1]]), 0.15
# A light crop keeps this share of each side. Where each picture lacks a part of the other, as when a camera
# pans or a page scrolls, one of them must lie almost wholly inside.
_LEAST_KEPT, _LEAST_INSIDE = 0.65, 0.88
# Programs that resize pictures may shift their brightness. At an unchanged size, that is an edit.
_MOST_GAIN = 1.12
# Thumbnails have been resampled and compressed once more.
_THUMBNAIL_SLACK = 1.5


class Match(NamedTuple):
    difference: float  # from 0 for identical pixels to 1
    lead: int  # 1 if the first holds more of the picture, -1 if the second does, 0 if neither


def could_be_copies(first: Pixels, second: Pixels) -> bool:
    """Whether two thumbnails (h, w, 3) leave it open. Their order makes no difference."""
    if np.array_equal(first, second):
        return True
    views = _aligned(*sorted((first, second), key=_order))
    return views is not None and difference(*views, most_gain=_MOST_GAIN) <= _THUMBNAIL_SLACK


def compare(first: Picture, second: Picture) -> Match | None:
    """None unless two pictures, decoded in full, are copies. Their order changes only the lead's sign."""
    pictures = sorted((first, second), key=lambda picture: _order(picture.pixels))
    masks = [each.opacity for each in pictures if each.opacity is not None]
    if len(masks) == 1:
        return None
    if np.array_equal(first.pixels, second.pixels) and (not masks or np.array_equal(masks[0], masks[1])):
        return Match(0, 0)
    if (views := _aligned(*(picture.pixels for picture in pictures))) is None:
        return None
    worst = difference(*views, most_gain=1 if first.pixels.shape == second.pixels.shape else _MOST_GAIN)
    if worst <= 1 and masks:
        cut_outs = (View(np.dstack([mask] * 3), view.box) for mask, view in zip(masks, views, strict=True))
        worst = max(worst, difference(*cut_outs, most_gain=1))
    if worst > 1:
        return None
    ahead = lead(*(view.converted(cv2.COLOR_RGB2GRAY) for view in views))
    return Match(worst, ahead if pictures[0] is first else -ahead)


def _order(pixels: Pixels) -> tuple[tuple[int, ...], int]:
    return pixels.shape, zlib.crc32(np.ascontiguousarray(pixels).data)


def _aligned(first: Pixels, second: Pixels) -> tuple[View, View] | None:
    """What both show, if that is most of each."""
    if min(*first.shape[:2], *second.shape[:2]) < _LEAST_SIDE:
        return None
    shapes = outlines(np.array([miniature(first), miniature(second)]))
    correlations, boxes = place(shapes, shapes[::-1])
    if is_swapped := bool(correlations.argmax()):
        first, second = second, first
    part, whole = (np.asarray(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), np.uint8) for each in (first, second))
    if (box := _box_of(part, whole, boxes[int(is_swapped)])) is None:
        return None
    views = overlap(first, second, box)
    kept, inside = sorted(view.shares.min() for view in views)
    if kept < _LEAST_KEPT or inside < _LEAST_INSIDE:
        return None
    return (views[1], views[0]) if is_swapped else views


def _box_of(part: Pixels, whole: Pixels, guess: Floats) -> Floats | None:
    fit, box = refine(part, whole, guess)
    if fit < _GOOD_FIT and (start := place_by_corners(part, whole)) is not None:
        fit, box = max((fit, box), refine(part, whole, start, is_near=True), key=lambda each: each[0])
    slips = np.abs(box - _WHOLE).max(axis=1) * np.minimum(part.shape, whole.shape)[::-1]
    return np.where(slips[:, None] < _UNCROPPED_PIXELS, _WHOLE, box) if fit > 0 else None
