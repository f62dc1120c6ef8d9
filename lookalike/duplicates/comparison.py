"""Whether two pictures, once aligned, differ by no more than compression and brightness explain."""

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.duplicates.alignment import blurred, edges, overlap, refine
from lookalike.duplicates.screening import miniature, outlines, place

_WORKING_SIDE = 256
_COMPARED_SIDE = 160
# With less to go on, unrelated pictures agree by chance, so only identical pixels count.
_LEAST_SIDE = 16
_LEAST_ENERGY = 0.5
# Squared difference of edges over their energy: 0 for identical pictures, and 1 for unrelated ones.
_MOST_OVERALL = 0.15
_MOST_IN_PATCH = 0.75
_PATCH = (13, 13)
# The energy of edges that heavy compression adds to a flat patch, in squared grey levels.
_PATCH_NOISE = 20
_MOST_GAIN = 1.6
# In levels of 0 to 255.
_MOST_TONE_SHIFT = 60
_MOST_COLOUR_SHIFT = 28
_GREY = 2


def same_picture(first: Pixels, second: Pixels) -> bool:
    """Whether `first` (h, w, 3) and `second` (h', w', 3) are copies. Their order makes no difference."""
    if np.array_equal(first, second):
        return True
    if min(*first.shape[:2], *second.shape[:2]) < _LEAST_SIDE:
        return False
    pictures = sorted((first, second), key=lambda pixels: (pixels.shape, pixels.tobytes()))
    shapes = outlines(np.array([miniature(pixels) for pixels in pictures]))
    correlations, boxes = place(shapes, shapes[::-1])
    inner = int(correlations.argmax())
    part, whole = _working_copy(pictures[inner]), _working_copy(pictures[1 - inner])
    box = refine(part[..., 0], whole[..., 0], boxes[inner])
    return box is not None and _agree(*overlap(part, whole, box, _COMPARED_SIDE))


def _working_copy(pixels: Pixels) -> Floats:
    """(h, w, 3): brightness, then two colour differences that are 0 for grey."""
    size = [min(side, _WORKING_SIDE) for side in pixels.shape[1::-1]]
    small = cv2.cvtColor(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YCrCb)
    values = small.astype(np.float32)
    values[..., 1] -= 128
    values[..., 2] -= 128
    return values


def _agree(first: Floats, second: Floats) -> bool:
    one, other = edges(first[..., 0]), edges(second[..., 0])
    energies = float(np.mean(one * one)), float(np.mean(other * other))
    if min(energies) < _LEAST_ENERGY or max(energies) > min(energies) * _MOST_GAIN**2:
        return False
    gain = (energies[0] / energies[1]) ** 0.5
    other *= gain
    errors, energy = (one - other) ** 2, one * one + other * other
    # Two scenes on one backdrop agree overall, and part only where the subject stands.
    in_patches = cv2.blur(errors, _PATCH) / (cv2.blur(energy, _PATCH) + _PATCH_NOISE)
    if errors.sum() > _MOST_OVERALL * energy.sum() or in_patches.max() > _MOST_IN_PATCH:
        return False
    first, second = blurred(first, 3), blurred(second, 3)
    if np.abs(first[..., 0] - second[..., 0]).max() > _MOST_TONE_SHIFT:
        return False
    grey = min(np.abs(first[..., 1:]).max(), np.abs(second[..., 1:]).max()) <= _GREY
    return bool(grey or np.abs(first[..., 1:] - gain * second[..., 1:]).max() <= _MOST_COLOUR_SHIFT)
