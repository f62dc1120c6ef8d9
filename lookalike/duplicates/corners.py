"""Placing one picture in another by their corners, for pages that are too bare or regular for miniatures."""

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels

_SIDE = 640
_MARGIN = 32  # ORB finds nothing this near to an edge
_LEAST_MATCHES = 8


def place_by_corners(part: Pixels, whole: Pixels) -> Floats | None:
    """Roughly the box (2, 2) at which the grey `part` (h, w) lies in `whole` (h', w'), if they match."""
    (ours, our_codes, our_size), (theirs, their_codes, their_size) = _corners(part), _corners(whole)
    if min(len(ours), len(theirs)) < _LEAST_MATCHES:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(our_codes, their_codes)
    if len(matches) < _LEAST_MATCHES:
        return None
    starts, ends = np.array([(each.queryIdx, each.trainIdx) for each in matches]).T
    matrix, agreed = cv2.estimateAffinePartial2D(ours[starts], theirs[ends])
    if matrix is None or agreed.sum() < _LEAST_MATCHES or matrix[0, 0] <= 0:
        return None
    return (matrix[:, 2:] + matrix[0, 0] * np.outer(our_size, [0, 1])) / their_size[:, None]


def _corners(grey: Pixels) -> tuple[Floats, Pixels, Floats]:
    """Their places (k, 2) and codes (k, 32) in a reduced `grey`, and its width and height (2,)."""
    size = np.maximum(np.multiply(grey.shape[::-1], _SIDE / max(grey.shape)), 1).astype(int)
    small = np.pad(cv2.resize(grey, size.tolist(), interpolation=cv2.INTER_AREA), _MARGIN, "edge")
    points, codes = cv2.ORB.create(nlevels=4, fastThreshold=10).detectAndCompute(small, None)
    return np.array([each.pt for each in points], np.float32) - _MARGIN + 0.5, np.asarray(codes), size
