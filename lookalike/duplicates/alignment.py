"""Lay one picture exactly over another: Lucas and Kanade 1981, with a scale and a shift on each axis.

A box (2, 2) is [[left, right], [top, bottom]], as shares of a picture's sides.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Integers, Pixels

_ROUGH_SIDES, _FINE_SIDES = (40, 96), (256, 640)
_FINEST_STEP = 2
_MOST_STEPS = 10
_SETTLED_PIXELS = 0.05
# Filters see past a picture's border differently in a crop, so these pixels would pull the box aside.
_BORDER_PIXELS = 3
# Keeps an axis still when the picture has no edges across it.
_DAMPING = 1e-3
# At fine sizes, compression makes many of a smooth picture's edges.
_LEAST_ROUGH_FIT, _LEAST_FINE_FIT = 0.75, 0.3
_LEAST_SHARED = 0.45


class View(NamedTuple):
    """The `box` of `pixels` (h, w, ...)."""

    pixels: Pixels
    box: Floats

    @property
    def shares(self) -> Floats:
        """Its width and height (2,), as shares of the picture's."""
        return _lengths(self.box)

    @property
    def size(self) -> Floats:
        """Its width and height (2,) in pixels."""
        return self.shares * self.pixels.shape[1::-1]

    @property
    def origin(self) -> Floats:
        """Its left and top (2,) in pixels."""
        return self.box[:, 0] * self.pixels.shape[1::-1]

    def converted(self, conversion: int) -> "View":
        """In another of OpenCV's colour spaces."""
        return View(np.asarray(cv2.cvtColor(self.pixels, conversion)), self.box)


def refine(part: Pixels, whole: Pixels, box: Floats, *, is_near: bool = False) -> tuple[float, Floats]:
    """Improve the `box` at which the grey `part` (h, w) lies in `whole` (h', w').

    First comes the correlation of their edges there, which is 0 if it fits nowhere. A box that `is_near`,
    to a few pixels, skips the rough sizes, at which a bare page can slip.
    """
    fine = [side for side in _FINE_SIDES if side <= 1.5 * min(max(part.shape), max(whole.shape))]
    for side in fine if is_near and fine else [*_ROUGH_SIDES, *fine]:
        target, source = (
            edges(_resized(picture, size).astype(np.float32))
            for picture, size in ((part, (side, side)), (whole, side / _lengths(box)))
        )
        shares = (np.arange(side, dtype=np.float32) + 0.5) / side
        down, across = np.gradient(target)
        slopes = np.stack(
            [across * (1 - shares), across * shares, down * (1 - shares[:, None]), down * shares[:, None]]
        )
        for _ in range(_MOST_STEPS):
            columns, rows = (_inside(low, high, side) for low, high in box)
            seen, wanted = (
                _window(source, box, side, side)[rows, columns].ravel(),
                target[rows, columns].ravel(),
            )
            if not len(seen):  # the box lies all but outside
                return 0, box
            jacobian = slopes[:, rows, columns].reshape(4, -1)
            energy = wanted @ wanted + 1
            seen *= np.sqrt(energy / (seen @ seen + 1))
            normal = jacobian @ jacobian.T + _DAMPING * len(seen) * np.eye(4)
            step = np.linalg.solve(normal, jacobian @ (wanted - seen)).reshape(2, 2)
            box = box + np.clip(step, -1, 1) * np.diff(box) / side
            if (_lengths(np.clip(box, 0, 1)) < _LEAST_SHARED * np.maximum(_lengths(box), 1)).any():
                return 0, box
            if np.abs(step).max() < _SETTLED_PIXELS:
                break
        fit = float(seen @ wanted / energy)
        if fit < (_LEAST_ROUGH_FIT if side in _ROUGH_SIDES else _LEAST_FINE_FIT):
            return 0, box
    return fit, box


def overlap(part: Pixels, whole: Pixels, box: Floats) -> tuple[View, View]:
    """What both pictures show when `part` lies at `box` in `whole`."""
    shared = np.clip(box, 0, 1)
    return View(part, (shared - box[:, :1]) / np.diff(box)), View(whole, shared)


def common_size(first: View, second: View, most_pixels: int) -> Integers:
    """The width and height (2,) that are as fine as the coarser view, and hold at most `most_pixels`."""
    size = np.minimum(first.size, second.size)
    return np.maximum(size * min(1, (most_pixels / size.prod()) ** 0.5), 1).round().astype(int)


def sampled(view: View, size: Integers) -> Floats:
    """`view` at `size` (width, height), blurred by one pixel of that size.

    The blur comes first, so the result hardly depends on where the picture's own pixels fall.
    """
    if (view.size / size).min() > _FINEST_STEP:
        view = View(_resized(view.pixels, _FINEST_STEP * size / view.shares), view.box)
    steps = view.size / size
    kernel = (2 * np.ceil(2.5 * steps).astype(int) + 1).tolist()
    smooth = cv2.GaussianBlur(view.pixels.astype(np.float32), kernel, steps[0], sigmaY=steps[1])
    return _window(np.asarray(smooth), view.box, *size)


def edges(grey: Floats) -> Floats:
    """`grey` (h, w) without its shading, and without the finest grain, which compression changes."""
    return blurred(grey, 1) - blurred(grey, 3)


def blurred(picture: Floats, sigma: int) -> Floats:
    return np.asarray(cv2.GaussianBlur(picture, (4 * sigma + 1, 4 * sigma + 1), sigma))


def _lengths(box: Floats) -> Floats:
    return box[:, 1] - box[:, 0]


def _inside(low: float, high: float, side: int) -> slice:
    """Which of `side` steps from `low` to `high` are clear of the borders of both pictures."""
    start, stop = (round((end - low) / (high - low) * side) for end in (0, 1))
    return slice(max(start, 0) + _BORDER_PIXELS, min(stop, side) - _BORDER_PIXELS)


def _resized(picture: NDArray, size: Floats | tuple[int, int]) -> NDArray:
    """One axis at a time where they differ in direction, as OpenCV then stops averaging and aliases."""
    width, height = (round(side) for side in size)
    if (width > picture.shape[1]) != (height > picture.shape[0]):
        picture = np.asarray(cv2.resize(picture, (width, len(picture)), interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA))


def _window(picture: Floats, box: Floats, width: int, height: int) -> Floats:
    """The `box` of `picture`, resampled to (height, width)."""
    (left, right), (top, bottom) = box * np.array(picture.shape[1::-1])[:, None]
    across, down = (right - left) / width, (bottom - top) / height
    matrix = np.array([[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(picture, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE))
