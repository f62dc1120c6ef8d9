"""Whether two aligned pictures differ by no more than compression and a change of brightness explain."""

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.duplicates.alignment import overlap, refine

_WORKING_SIDE = 256
_COMPARED_SIDE = 160


def measures(part: Pixels, whole: Pixels, box: Floats) -> tuple[float, ...]:
    first, second = _working(part), _working(whole)
    box = refine(first[..., 0].copy(), second[..., 0].copy(), box)
    first, second = overlap(first, second, box, _COMPARED_SIDE)
    a, b = (_blur(p[..., 0], 1) - _blur(p[..., 0], 3) for p in (first, second))
    ea, eb = float(np.mean(a * a)), float(np.mean(b * b))
    gain = np.sqrt((ea + 0.1) / (eb + 0.1))
    b = b * gain
    overall = np.mean((a - b) ** 2) / (2 * ea + 0.1)
    local = (cv2.blur((a - b) ** 2, (13, 13)) / (cv2.blur(a * a + b * b, (13, 13)) + 20)).max()
    ca, cb = (_blur(p[..., 1:], 3) - 128 for p in (first, second))
    colour = np.linalg.norm(ca - cb * gain, axis=2).max()
    return overall, local, colour, min(np.abs(ca).max(), np.abs(cb).max()), gain, ea, min(a.shape)


def same_picture(part: Pixels, whole: Pixels, box: Floats) -> bool:
    overall, local, *_ = measures(part, whole, box)
    return bool(overall < 0.1 and local < 0.4)


def _working(pixels: Pixels) -> Floats:
    size = [min(side, _WORKING_SIDE) for side in pixels.shape[1::-1]]
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb), np.float32)


def _blur(values: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma))
