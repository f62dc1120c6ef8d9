"""Choosing the best few of many without sorting them all."""

import heapq

import numba
import numpy as np

from lookalike.arrays import Flags, Floats, Integers, frozen

STRIDE = 64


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
    if count == 0:
        return np.empty(0, np.intp)
    among = frozen(np.ones(len(scores), bool) if among is None else among)
    scores, lowest = frozen(np.asarray(scores, np.float32)), np.float32(-np.inf)
    # A sample gives a floor that nearly always leaves enough, and spares the heap most of its work.
    sample, taken = frozen(scores[::STRIDE]), 3 * count // (2 * STRIDE) + 8
    best = _leading(sample, frozen(among[::STRIDE]), taken, lowest)
    floor = np.nextafter(sample[best].min(), lowest) if len(best) == taken else lowest
    found = _leading(scores, among, count, floor)
    return found if len(found) == count else _leading(scores, among, count, lowest)


@numba.njit(cache=True, nogil=True)
def _leading(scores: Floats, among: Flags, count: int, floor: np.float32) -> Integers:
    """One pass with a heap of the best so far above `floor`, and no array of length n."""
    heap = [(floor, 1)] * count
    bound = heap[0][0]
    for first in range(0, len(scores), STRIDE):
        run, above = scores[first : first + STRIDE], 0
        for place in range(len(run)):  # this loop is vectorised, and most runs end with it
            above += run[place] > bound
        for position in range(first, first + len(run) if above else first):
            if scores[position] > bound and among[position]:
                heapq.heapreplace(heap, (scores[position], -position))
                bound = heap[0][0]
    return np.array(sorted([-negated for _, negated in heap if negated <= 0]), np.intp)
