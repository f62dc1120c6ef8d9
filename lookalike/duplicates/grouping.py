"""From pairs of copies to groups: a copy of a copy belongs with its original."""

import numpy as np

from lookalike.arrays import Integers


def groups(pairs: Integers, n: int) -> Integers:
    """For each of `n` rows, the least row that a chain of `pairs` (p, 2) joins it to: shape (n,)."""
    least = np.arange(n)
    ends = np.asarray(pairs, np.intp).reshape(-1, 2)
    while len(ends := ends[least[ends[:, 0]] != least[ends[:, 1]]]):
        roots = least[ends]
        np.minimum.at(least, roots.max(axis=1), roots.min(axis=1))
        while ((further := least[least]) != least).any():
            least = further
    return least
