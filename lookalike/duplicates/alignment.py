"""Lay one picture exactly over another: Lucas and Kanade 1981, with a scale and a shift on each axis."""

import cv2
import numpy as np

from lookalike.arrays import Floats

_SIDES = (40, 80)
_STEPS = 4
# Keeps an axis still when the picture has no edges across it.
_DAMPING = 1e-2


def refine(part: Floats, whole: Floats, box: Floats) -> Floats:
    """Improve the `box` (2, 2) at which the grey `part` (h, w) lies in the grey `whole` (h', w')."""
    for side in _SIDES:
        target = _edges(_resized(part, side, side))
        source = _edges(_resized(whole, *np.round(side / np.diff(box)[:, 0]).astype(int)))
        shares = (np.arange(side, dtype=np.float32) + 0.5) / side
        down, across = np.gradient(target)
        slopes = np.stack(
            [across * (1 - shares), across * shares, down * (1 - shares[:, None]), down * shares[:, None]]
        )
        for _ in range(_STEPS):
            places = box[:, :1] + np.diff(box) * shares
            columns, rows = (places > 1.5 / side) & (places < 1 - 1.5 / side)
            inside = np.outer(rows, columns)
            seen, wanted, jacobian = (
                _window(source, box, side, side)[inside],
                target[inside],
                slopes[:, inside],
            )
            gain = np.sqrt((wanted @ wanted + 1) / (seen @ seen + 1))
            normal = jacobian @ jacobian.T + _DAMPING * len(seen) * np.eye(4)
            step = np.linalg.solve(normal, jacobian @ (wanted - gain * seen)).reshape(2, 2)
            box = box + np.clip(step, -1, 1) * np.diff(box) / side
    return box


def overlap(part: Floats, whole: Floats, box: Floats, longest: int) -> tuple[Floats, Floats]:
    """What both pictures show when `part` lies at `box` in `whole`, as two arrays of one shape.

    They are as fine as the coarser picture, with no side beyond `longest`.
    """
    shared = np.clip(box, 0, 1)
    views = (part, (shared - box[:, :1]) / np.diff(box)), (whole, shared)
    size = np.min([np.diff(area)[:, 0] * picture.shape[1::-1] for picture, area in views], axis=0)
    width, height = np.maximum(size * min(longest / size.max(), 1), 1).astype(int)
    first, second = (
        _window(
            _resized(picture, *np.round((width, height) / np.diff(area)[:, 0]).astype(int)),
            area,
            width,
            height,
        )
        for picture, area in views
    )
    return first, second


def _resized(picture: Floats, width: int, height: int) -> Floats:
    return np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA))


def _edges(grey: Floats) -> Floats:
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 3))


def _window(picture: Floats, box: Floats, width: int, height: int) -> Floats:
    """The `box` of `picture`, resampled to (height, width)."""
    (left, right), (top, bottom) = box * np.array(picture.shape[1::-1])[:, None]
    across, down = (right - left) / width, (bottom - top) / height
    matrix = np.array([[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(picture, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE))
