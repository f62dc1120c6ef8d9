"""Lay one picture exactly over another: Lucas and Kanade 1981, with a scale and a shift on each axis.

A box (2, 2) is [[left, right], [top, bottom]], as shares of a picture's sides.
"""

import cv2
import numpy as np

from lookalike.arrays import Floats

_SIDES = (40, 96)
_MOST_STEPS = 10
_SETTLED_PIXELS = 0.05
# Filters see past a picture's border differently in a crop, so these pixels would pull the box aside.
_BORDER_PIXELS = 3
# Keeps an axis still when the picture has no edges across it.
_DAMPING = 1e-3
_LEAST_CORRELATION = 0.75
_LEAST_SHARED = 0.45


def refine(part: Floats, whole: Floats, box: Floats) -> Floats | None:
    """Improve the `box` at which the grey `part` (h, w) lies in `whole` (h', w'). None if it fits nowhere."""
    for side in _SIDES:
        target, source = edges(_resized(part, (side, side))), edges(_resized(whole, side / _lengths(box)))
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
            jacobian = slopes[:, rows, columns].reshape(4, -1)
            energy = wanted @ wanted + 1
            seen *= np.sqrt(energy / (seen @ seen + 1))
            normal = jacobian @ jacobian.T + _DAMPING * len(seen) * np.eye(4)
            step = np.linalg.solve(normal, jacobian @ (wanted - seen)).reshape(2, 2)
            box = box + np.clip(step, -1, 1) * np.diff(box) / side
            if (_lengths(np.clip(box, 0, 1)) < _LEAST_SHARED * np.maximum(_lengths(box), 1)).any():
                return None
            if np.abs(step).max() < _SETTLED_PIXELS:
                break
        if seen @ wanted < _LEAST_CORRELATION * energy:
            return None
    return box


def overlap(part: Floats, whole: Floats, box: Floats, longest: int) -> tuple[Floats, Floats]:
    """What both pictures show when `part` lies at `box` in `whole`, as two arrays of one shape.

    They are as fine as the coarser picture, with no side beyond `longest`.
    """
    shared = np.clip(box, 0, 1)
    views = (part, (shared - box[:, :1]) / np.diff(box)), (whole, shared)
    size = np.min([_lengths(area) * picture.shape[1::-1] for picture, area in views], axis=0)
    size = np.minimum(size, longest).astype(int)
    first, second = (
        _window(_resized(picture, size / _lengths(area)), area, *size) for picture, area in views
    )
    return first, second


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


def _resized(picture: Floats, size: Floats | tuple[int, int]) -> Floats:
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
