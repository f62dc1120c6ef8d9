"""A quick search, on tiny grey miniatures, for the crop that turns one picture into another.

A crop is an interval across and an interval down, and sampling an interval is a matrix. So the
correlations at all combinations of the two come from one matrix product.
"""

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
_SAMPLERS_ABREAST = _SAMPLERS.transpose(1, 2, 0).reshape(_SAMPLES, -1)
_EXTENTS = _INTERVALS + np.diff(_INTERVALS) * [-_MARGIN, _MARGIN] / (1 - 2 * _MARGIN)
_AVERAGES = _SAMPLERS.mean(axis=1)


def _blur(size: int, sigma: float) -> Floats:
    """(SIDE, SIDE): a Gaussian blur down the columns of what it multiplies."""
    return np.asarray(cv2.GaussianBlur(np.eye(SIDE, dtype=np.float32), (1, size), sigma))


_FINE, _COARSE = _blur(5, 0.8), _blur(11, 2.0)


def miniature(pixels: Pixels) -> Pixels:
    """(SIDE, SIDE): `pixels` (h, w, 3) in grey, squashed to a square."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA))


def outlines(miniatures: Pixels) -> Floats:
    """The shapes in `miniatures` (..., SIDE, SIDE), less the slow shading that unrelated pictures share."""
    grey = miniatures.astype(np.float32)
    return _FINE @ grey @ _FINE.T - _COARSE @ grey @ _COARSE.T


def place(parts: Floats, wholes: Floats) -> tuple[Floats, Floats]:
    """For pairs of outlines (p, SIDE, SIDE), the best correlation (p,) of the part with a box in the whole.

    Also those boxes (p, 2, 2), as [[left, right], [top, bottom]] from 0 to 1.
    """
    pairs, crops = len(parts), len(_INTERVALS)
    middles = _MIDDLE @ parts @ _MIDDLE.T
    middles -= middles.mean(axis=(1, 2), keepdims=True)
    middles /= np.sqrt(np.square(middles).mean(axis=(1, 2), keepdims=True) + _NOISE) * _SAMPLES**2
    down = (_SAMPLERS.reshape(-1, SIDE) @ wholes).reshape(pairs, crops, -1)
    across = (middles @ _SAMPLERS_ABREAST).reshape(pairs, -1, crops)
    means, squares = (_AVERAGES @ values @ _AVERAGES.T for values in (wholes, wholes * wholes))
    correlations = (down @ across / np.sqrt(squares - means * means + _NOISE)).reshape(pairs, -1)
    rows, columns = np.divmod(correlations.argmax(axis=1), crops)
    return correlations.max(axis=1), _EXTENTS[np.column_stack([columns, rows])]
