"""Which pairs of a neighbour table are worth a look at their pixels."""

import numpy as np

from lookalike.arrays import Floats, Integers

# Heavy compression moves an embedding further than a change of subject does, so the net is wide.
PER_IMAGE = 14
_LEAST_COSINE = 0.65
_ROWS_AT_ONCE = 1024


def candidate_pairs(vectors: Floats, neighbours: Integers, *, per_image: int = PER_IMAGE) -> Integers:
    """Distinct, sorted pairs (p, 2) of rows i < j, at most `per_image` * n of them.

    `neighbours` (n, k) lists each row's nearest others among the unit `vectors` (n, d), nearest first.
    Embeddings and colour layouts miss different copies, so a few pairs from each beat many from one.
    """
    total = len(vectors)
    codes = [np.empty(0, np.int64)]
    for start in range(0, total, _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        nearest = neighbours[block, :per_image]
        rows, ranks = np.nonzero(np.einsum("nd,nkd->nk", vectors[block], vectors[nearest]) >= _LEAST_COSINE)
        ends = np.stack([rows + start, nearest[rows, ranks]])
        codes.append(ends.min(axis=0) * total + ends.max(axis=0))
    return np.stack(np.divmod(np.unique(np.concatenate(codes)), total), axis=1)
