"""Choosing the best few of many without sorting them all."""

import heapq

import numba
import numpy as np

from lookalike.arrays import Flags, Floats, Integers, frozen


def nearest(distances: Floats | Integers, count: int) -> Integers:
    """Positions of the `count` least `distances` (n,), least first, ties by position."""
    count = min(count, len(distances))
    if count == 0:
        return np.empty(0, np.intp)
    bound = np.partition(distances, count - 1)[count - 1]
    below = np.flatnonzero(distances < bound)
    below = below[np.argsort(distances[below], kind="stable")]
    return np.concatenate([below, np.flatnonzero(distances == bound)[: count - len(below)]])


def leading(scores: Floats, count: int, among: Flags | None = None) -> Integers:
    """Ascending positions of the `count` greatest finite `scores` (n,) `among` (n,), ties by position."""
    among = np.ones(len(scores), bool) if among is None else among
    return _leading(frozen(np.asarray(scores, np.float32)), frozen(among), count)


@numba.njit(cache=True, nogil=True)
def _leading(scores: Floats, among: Flags, count: int) -> Integers:
    """One pass with a heap of the best so far, and no array of length n."""
    heap = [(np.float32(-np.inf), 1)] * count
    bound = heap[0][0]
    for position in range(len(scores)):
        if scores[position] > bound and among[position]:
            heapq.heapreplace(heap, (scores[position], -position))
            bound = heap[0][0]
    return np.array(sorted([-negated for _, negated in heap if negated <= 0]), np.intp)
