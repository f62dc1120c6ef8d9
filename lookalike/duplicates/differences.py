"""How much two aligned pictures differ, beside what resampling and compression explain.

Those spread their errors over the whole picture, so the pair's typical error, its *noise*, says how large
any one may be. An edit stands out: at one place, or at a scale or in a colour where they err little.
"""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.duplicates.alignment import View, blurred, common_size, sampled

_MOST_PIXELS = 4_000_000
_CELL = 8  # as JPEG's blocks
_COARSE = 4  # pixels to one, for tones and colours
_BORDER = 4  # pixels, in which filters see past the edge of a crop
_MOST_NOISE = 8
_REGIONS, _MOST_DRIFT = (4, 4), 0.4  # pixels
_MOST_SHARPENING = 0.6
_CLIPPED = 235
_LUMA = np.array([0.299, 0.587, 0.114])


class _Limit(NamedTuple):
    """The most that a copy errs by, in levels of 0 to 255."""

    floor: float
    per_noise: float
    per_contrast: float = 0

    def share(self, errors: Floats | float, noise: float, contrast: Floats | float = 0) -> float:
        return float(np.max(errors / (self.floor + self.per_noise * noise + self.per_contrast * contrast)))


_STROKE = _Limit(5, 4.5, 0.07)  # brightness at one place, as for a changed digit
_PATCH = _Limit(2.5, 2, 0.035)  # brightness over a few pixels, as for a faint watermark
_TONE = _Limit(2, 0.15)  # brightness overall
_TINT = _Limit(2.4, 0.6, 0.2)  # colour at one place
_CAST = _Limit(1.7, 0.3)  # colour overall


def difference(first: View, second: View, *, most_gain: float) -> float:
    """The worst error between two views in colour, as a share of its limit: above 1, one is an edit.

    One may be brighter than the other by a factor of up to `most_gain`.
    """
    size = common_size(first, second, _MOST_PIXELS)
    coarse = np.maximum(size // _COARSE, 3)
    views = _evenly_bright(first, second, coarse, most_gain)
    one, other = (_inner(sampled(view.converted(cv2.COLOR_RGB2GRAY), size)) for view in views)
    mean = (one + other) / 2
    errors, contrast = _beyond_sharpness(one - other, mean), _contrast(mean)
    is_busy = contrast >= np.quantile(contrast, 0.995) / 4
    noise = float(np.quantile(_peaks(np.abs(errors - blurred(errors, 2)))[is_busy], 0.6))
    patches = np.asarray(cv2.GaussianBlur(errors, (0, 0), 2.5), np.float32)

    hues = [sampled(view.converted(cv2.COLOR_RGB2YCrCb), coarse)[..., 1:] for view in views]
    tints = _inner(hues[0] - hues[1], 1)
    vividness = cv2.morphologyEx(
        _inner((hues[0] + hues[1]) / 2, 1), cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)
    )
    return max(
        noise / _MOST_NOISE,
        _drift(errors, mean) / _MOST_DRIFT,
        _STROKE.share(_peaks(np.abs(errors)), noise, contrast),
        _PATCH.share(_peaks(np.abs(patches)), noise, contrast),
        _TONE.share(_rms(blurred(patches[::_COARSE, ::_COARSE], 2)), noise),
        _TINT.share(np.abs(tints), noise, vividness.max(axis=2, keepdims=True)),
        _CAST.share(_rms(np.linalg.norm(blurred(tints, 4), axis=2)), noise),
    )


def _evenly_bright(first: View, second: View, size: Integers, most_gain: float) -> tuple[View, View]:
    """The darker is brightened, so that its highlights clip as the other's have."""
    (low, darker), (high, brighter) = sorted(
        ((sampled(view, size), view) for view in (first, second)), key=lambda both: both[0].mean()
    )
    usable = high.max(axis=2) < _CLIPPED
    bright, dark = (np.sum(each[usable] @ _LUMA) + 1 for each in (high, low))
    gain = float(np.clip(bright / dark, 1, most_gain))
    return View(np.asarray(cv2.convertScaleAbs(darker.pixels, alpha=gain), np.uint8), darker.box), brighter


def _beyond_sharpness(errors: Floats, picture: Floats) -> Floats:
    """`errors` less what an even blur of `picture` gives, as each resampling filter blurs differently."""
    curves = np.stack([cv2.Sobel(picture, -1, *order, ksize=1).ravel() for order in ((2, 0), (0, 2))])
    weights = np.linalg.solve(curves @ curves.T + np.eye(2, dtype=np.float32), curves @ errors.ravel())
    return errors - (weights.clip(-_MOST_SHARPENING, _MOST_SHARPENING) @ curves).reshape(errors.shape)


def _drift(errors: Floats, picture: Floats) -> float:
    """The most pixels by which a region has moved. A camera that tilts between frames moves all a little."""

    def means(values: Floats) -> Floats:
        return np.asarray(cv2.resize(values, _REGIONS, interpolation=cv2.INTER_AREA))

    slopes = (np.gradient(picture, axis=axis) for axis in (0, 1))
    shifts = [means(errors * slope) / (means(slope * slope) + 1) for slope in slopes]
    return float(np.abs(shifts).max())


def _contrast(picture: Floats) -> Floats:
    """The range of `picture` in each cell and the eight around it."""
    highs, lows = (cv2.dilate(_peaks(each), np.ones((3, 3), np.uint8)) for each in (picture, -picture))
    return np.asarray(highs + lows, np.float32)


def _peaks(values: Floats) -> Floats:
    """The greatest of `values` in each cell."""
    return np.asarray(cv2.dilate(values, np.ones((_CELL, _CELL), np.uint8), anchor=(0, 0)), np.float32)[
        ::_CELL, ::_CELL
    ]


def _inner(picture: Floats, border: int = _BORDER) -> Floats:
    return picture[border:-border, border:-border]


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values * values)))
