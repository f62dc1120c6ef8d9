"""Grouping the tokens of a picture, and of its tiles, into regions with boxes."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.imaging.cropping import Box

GRID = 28  # cells along each side of the picture, on which boxes are found
BLUR = 1.0  # in cells. It joins the patches of one thing, and fades a stray one
SHARPNESS = 4  # the power of a token's cosine to a region, by which its patches count
RIM = 0.35  # of a region's densest cell, at which its box ends


def directions_of(tokens: Floats) -> Floats:
    """Unit vectors (n, width), from the mean of `tokens`."""
    return _units(tokens - tokens.mean(axis=0))


def grouped(units: Floats, count: int) -> Integers:
    """The group (n,), from 0, of each of `units` (n, width), by Ward's clustering.

    It needs no seed, and unlike k-means it seldom loses a thing that has only two or three tokens.
    """
    # Imported here because most processes never look at a picture.
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    if len(units) <= count:
        return np.arange(len(units))
    gaps = np.sqrt(squareform(1 - units @ units.T, checks=False).clip(0), dtype=np.float64)
    merges = linkage(gaps, "ward")[: len(units) - count, :2].astype(int).tolist()
    roots = list(range(len(units) + len(merges)))
    for node, (left, right) in reversed(list(enumerate(merges, len(units)))):
        roots[left] = roots[right] = roots[node]
    return np.unique(roots[: len(units)], return_inverse=True)[1]


def affinities(units: Floats, members: Floats) -> Floats:
    """How far each token (r, n) shows what each group does. One thing is often cut into several groups."""
    return (_units(members @ units) @ units.T).clip(0) ** SHARPNESS + members * np.float32(1e-6)


def boxes_of(patches: Sequence[Floats], frames: Sequence[Box]) -> Floats:
    """The box (r, 4) of each region's largest connected part.

    Each view's `patches` (r, p) say how far each shows each region, and its frame where the view lies.
    """
    count = len(patches[0])
    heat, seen = np.zeros((count, GRID, GRID), np.float32), np.zeros((GRID, GRID), np.float32)
    for own, (left, top, right, bottom) in zip(patches, frames, strict=True):
        side = math.isqrt(own.shape[1])
        down, across = _spread(side, top, bottom), _spread(side, left, right)
        heat += down @ own.reshape(count, side, side) @ across.T
        seen += np.outer(down.sum(axis=1), across.sum(axis=1))
    heat /= seen
    # One call labels all the regions, laid one below another with a blank row after each.
    inside = np.zeros((count, GRID + 1, GRID), np.uint8)
    inside[:, :GRID] = heat >= RIM * heat.max(axis=(1, 2), keepdims=True)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(inside.reshape(-1, GRID), connectivity=4)
    masses = np.bincount(labels.reshape(inside.shape)[:, :GRID].ravel(), np.square(heat).ravel())[1:]
    x, y, width, height = stats[1:, :4].T
    owners, y = np.divmod(y, GRID + 1)
    order = np.lexsort([-masses, owners])
    heaviest = order[np.searchsorted(owners[order], np.arange(count))]
    return np.column_stack([x, y, x + width, y + height])[heaviest] / GRID


def _spread(side: int, start: float, stop: float) -> Floats:
    """(GRID, side): how much each cell takes of each patch of a view from `start` to `stop`."""
    patches = GRID * (start + (stop - start) * (np.arange(side) + 0.5) / side)
    reach = max(BLUR, GRID * (stop - start) / side / 2)
    weights = np.exp(-0.5 * np.square((np.arange(GRID)[:, None] + 0.5 - patches) / reach))
    return (weights * (stop - start) / side / reach).astype(np.float32)


def _units(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
