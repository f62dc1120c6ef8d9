"""Choosing the best few of many without sorting them all."""

import numpy as np

from lookalike.arrays import Floats, Integers


def nearest(distances: Floats | Integers, count: int) -> Integers:
    """Positions of the `count` least `distances` (n,), least first, ties by position."""
    count = min(count, len(distances))
    if count == 0:
        return np.empty(0, np.intp)
    bound = np.partition(distances, count - 1)[count - 1]
    below = np.flatnonzero(distances < bound)
    below = below[np.argsort(distances[below], kind="stable")]
    return np.concatenate([below, np.flatnonzero(distances == bound)[: count - len(below)]])
