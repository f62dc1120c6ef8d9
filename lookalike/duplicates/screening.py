"""A quick search, on tiny grey miniatures, for the crop that turns one picture into another.

A crop is an interval across and an interval down, and sampling an interval is a matrix. So the
correlations at all combinations of the two come from one matrix product.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels

SIDE = 28
# Only a picture's middle is looked for in the other, as each may have lost a different edge.
_MARGIN = 0.1
_SAMPLES = 12
_INSETS = np.linspace(0.02, 0.3, 8)
_INTERVALS = np.array([(low, 1 - high) for low in _INSETS for high in _INSETS])
# A variance, in squared grey levels, that keeps a flat region from correlating with anything.
_NOISE = 0.05


def _sampler(low: float, high: float) -> Floats:
    """(_SAMPLES, SIDE): linear interpolation at even steps between two shares of a side."""
    places = (low + (high - low) * (np.arange(_SAMPLES) + 0.5) / _SAMPLES) * SIDE - 0.5
    return np.maximum(1 - np.abs(places[:, None] - np.arange(SIDE)), 0).astype(np.float32)


_MIDDLE = _sampler(_MARGIN, 1 - _MARGIN)
_SAMPLERS = np.stack([_sampler(low, high) for low, high in _INTERVALS])
_EXTENTS = _INTERVALS + np.diff(_INTERVALS) * [-_MARGIN, _MARGIN] / (1 - 2 * _MARGIN)
_AVERAGES = _SAMPLERS.mean(axis=1)


@dataclass(frozen=True)
class Placement:
    """Where one picture lies in another. `box` (2, 2) is [[left, right], [top, bottom]], from 0 to 1."""

    correlation: float
    box: Floats


def miniature(pixels: Pixels) -> Pixels:
    """(SIDE, SIDE): `pixels` (h, w, 3) in grey, squashed to a square."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA))


def outline(small: Pixels) -> Floats:
    """The shapes (SIDE, SIDE) in a miniature, less the gradual shading that unrelated pictures share."""
    grey = small.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(grey, (5, 5), 0.8) - cv2.GaussianBlur(grey, (11, 11), 2.0))


def place(part: Floats, whole: Floats) -> Placement:
    """The box in the outline `whole` that correlates best with the outline `part`."""
    middle = _MIDDLE @ part @ _MIDDLE.T
    middle -= middle.sum() / middle.size
    middle /= math.sqrt(np.vdot(middle, middle) / middle.size + _NOISE) * middle.size
    crops = len(_INTERVALS)
    down = (_SAMPLERS.reshape(-1, SIDE) @ whole).reshape(crops, -1)
    covariances = down @ (middle @ _SAMPLERS).reshape(crops, -1).T
    means, squares = (_AVERAGES @ values @ _AVERAGES.T for values in (whole, whole * whole))
    correlations = covariances / np.sqrt(squares - means * means + _NOISE)
    row, column = divmod(int(correlations.argmax()), crops)
    return Placement(float(correlations[row, column]), _EXTENTS[[column, row]])
