"""Vector quantisation: k-means (Lloyd 1982) and the search for the nearest centre."""

import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from lookalike.arrays import Floats, Integers
from lookalike.rows import blocks

_ROUNDS = 10
# A block of this many scores stays in the processor's cache between the product and the search.
_BLOCK_SCORES = 1 << 17


def nearest_centres(points: Floats, centres: Floats) -> Integers:
    """The row of `centres` (k, d) nearest to each of `points` (p, d): shape (p,).

    The nearest centre has the largest x.c - |c|^2 / 2, which is one matrix product once x ends in a 1.
    `benchmarks.libraries` compares it with scikit-learn's search.
    """
    extended = np.ones((len(points), points.shape[1] + 1), dtype=np.float32)
    extended[:, :-1] = points
    planes = np.vstack([centres.T, -0.5 * np.einsum("kd,kd->k", centres, centres)], dtype=np.float32)
    planes = np.ascontiguousarray(planes)
    nearest = np.empty(len(points), dtype=np.intp)
    for rows in blocks(len(points), max(64, _BLOCK_SCORES // len(centres))):
        (extended[rows] @ planes).argmax(axis=1, out=nearest[rows])
    return nearest


def learn_centres(points: Floats, count: int, *, seed: int = 0) -> Floats:
    """Float32 centres (k, d) of `points` (p, d). k is `count`, or less if fewer points are distinct."""
    from sklearn.cluster import KMeans

    random = np.random.default_rng(seed)
    # Equal points have equal sums, and sorting the sums is far cheaper than sorting the rows.
    distinct = np.unique(np.einsum("pd,d->p", points, random.random(points.shape[1])), return_index=True)[1]
    start = points[random.permutation(distinct)[:count]]
    # OpenMP's threads add up in any order, spin on a busy machine, and hang a child that is forked later.
    # The only warning says that points which differ by rounding share a centre.
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore", category=UserWarning):
        fitted = KMeans(len(start), init=start, max_iter=_ROUNDS, tol=0).fit(points)
    return fitted.cluster_centers_.astype(np.float32)
