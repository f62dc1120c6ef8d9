"""Vector quantisation: k-means (Lloyd 1982) and the search for the nearest centre."""

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.parallel import in_parallel
from lookalike.rows import blocks

_ROUNDS = 10
_PIECE_POINTS = 4096  # that a thread takes at a time
# A block of this many scores stays in the processor's cache between the product and the search.
_BLOCK_SCORES = 1 << 17


def nearest_centres(points: Floats, centres: Floats) -> Integers:
    """The row of `centres` (k, d) nearest to each of `points` (p, d): shape (p,).

    The nearest centre has the largest x.c - |c|^2 / 2, which is one matrix product once x ends in a 1.
    """
    extended = np.ones((len(points), points.shape[1] + 1), dtype=np.float32)
    extended[:, :-1] = points
    planes = np.vstack([centres.T, -0.5 * np.einsum("kd,kd->k", centres, centres)], dtype=np.float32)
    planes = np.ascontiguousarray(planes)
    nearest = np.empty(len(points), dtype=np.intp)
    step = max(64, _BLOCK_SCORES // len(centres))
    for start in range(0, len(points), step):
        (extended[start : start + step] @ planes).argmax(axis=1, out=nearest[start : start + step])
    return nearest


def learn_centres(points: Floats, count: int, *, seed: int = 0) -> Floats:
    """Float32 centres (k, d) of `points` (p, d). k is `count`, or less if fewer points are distinct."""
    random = np.random.default_rng(seed)
    # Equal points have equal sums, and sorting the sums is far cheaper than sorting the rows.
    distinct = np.unique((points * random.random(points.shape[1])).sum(axis=1), return_index=True)[1]
    centres = points[random.permutation(distinct)[:count]].astype(np.float32)
    coordinates = np.ascontiguousarray(points.T)
    pieces = [points[rows] for rows in blocks(len(points), _PIECE_POINTS)]
    for _ in range(_ROUNDS):
        nearest = np.concatenate(list(in_parallel(lambda piece: nearest_centres(piece, centres), pieces)))
        members = np.bincount(nearest, minlength=len(centres))[:, None]
        sums = np.stack([np.bincount(nearest, values, len(centres)) for values in coordinates], axis=1)
        np.divide(sums, members, out=centres, where=members > 0)
    return centres
