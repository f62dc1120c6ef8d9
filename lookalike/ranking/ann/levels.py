"""Descriptors at one byte a bin, for estimating Eq. 3 to every image."""

import numba
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Integers, frozen
from lookalike.rows import EVERY
from lookalike.stacks import Bins, Stack

Levels = NDArray[np.uint8]  # (d, n): square roots, which keep small probabilities apart

TOP = 255
MOST_QUERIES = 5  # more than this are merged, bin by bin, with those of similar value
MOST_TERMS = 192  # pairs of a query and a bin. The rest hold little mass, and count as met
GROUP = 4  # terms that the scan adds at once


def levels_of(descriptors: Floats) -> Levels:
    """`descriptors` (d, m) lie in [0, 1]."""
    return np.rint(TOP * np.sqrt(descriptors.clip(0, 1))).astype(np.uint8, order="C")


def rough_shortfall(queries: Floats, levels: Bins) -> Floats:
    """Float32 (n,): about the mean of `shortfall` from `queries` (m, d), in [0, 1]."""
    shares = 1 / (len(queries) * np.maximum(queries.sum(axis=1, dtype=np.float64), 1e-12))
    ascending = np.argsort(queries, axis=0, kind="stable")
    starts = np.linspace(0, len(queries), min(len(queries), MOST_QUERIES), endpoint=False).astype(int)
    weights = np.add.reduceat(shares[ascending], starts)
    masses = np.add.reduceat(shares[ascending] * np.take_along_axis(queries, ascending, axis=0), starts)
    kept = np.argsort(-masses, axis=None, kind="stable")[: min(MOST_TERMS, np.count_nonzero(masses))]
    groups, bins = np.unravel_index(kept, masses.shape)
    by_bin = np.argsort(bins, kind="stable")
    terms = groups[by_bin], bins[by_bin]
    wanted, scaled = TOP**2 * masses[terms] / weights[terms], weights[terms] / TOP**2
    padding = (0, -len(kept) % GROUP)
    wanted, scaled = (np.pad(each.astype(np.float32), padding) for each in (wanted, scaled))
    arrays, order = (np.pad(terms[1], padding), wanted, scaled), levels.order
    totals = order.scan(lambda part, totals: _scan(frozen(levels.parts[part]), *arrays, totals), np.float32)
    return Stack(order, np.split(totals, order.starts[1:-1]))[EVERY]


@numba.njit(inline="always")
def _lack(wanted: np.float32, level: np.uint8) -> np.float32:
    root = np.float32(level)
    return max(wanted - root * root, np.float32(0))


@numba.njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})
def _scan(levels: Levels, bins: Integers, wanted: Floats, weights: Floats, totals: Floats) -> None:
    totals[:] = 0
    for k in range(0, len(bins), GROUP):
        a, b, c, d = levels[bins[k]], levels[bins[k + 1]], levels[bins[k + 2]], levels[bins[k + 3]]
        p, q, r, s = wanted[k], wanted[k + 1], wanted[k + 2], wanted[k + 3]
        w, x, y, z = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for i in range(len(totals)):
            totals[i] += w * _lack(p, a[i]) + x * _lack(q, b[i]) + y * _lack(r, c[i]) + z * _lack(s, d[i])
