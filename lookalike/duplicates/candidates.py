"""Which pairs of a neighbour table are worth a look at their pixels."""

import numpy as np

from lookalike.arrays import Floats, Integers

PER_IMAGE = 8
LEAST_COSINE = 0.6
_ROWS_AT_ONCE = 1024


def candidate_pairs(vectors: Floats, neighbours: Integers) -> Integers:
    """Distinct, sorted pairs (p, 2) of rows i < j, at most PER_IMAGE * n of them.

    `neighbours` (n, k) lists each row's nearest others among the unit `vectors` (n, d), nearest first.
    """
    total = len(vectors)
    codes = [np.empty(0, np.int64)]
    for start in range(0, total, _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        nearest = neighbours[block, :PER_IMAGE]
        rows, ranks = np.nonzero(np.einsum("nd,nkd->nk", vectors[block], vectors[nearest]) >= LEAST_COSINE)
        ends = np.stack([rows + start, nearest[rows, ranks]])
        codes.append(ends.min(axis=0) * total + ends.max(axis=0))
    return np.stack(np.divmod(np.unique(np.concatenate(codes)), total), axis=1)
