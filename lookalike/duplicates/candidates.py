"""Which pairs of a neighbour table are worth a look at their pixels."""

import numpy as np

from lookalike.arrays import Flags, Integers
from lookalike.neighbours import Vectors
from lookalike.rows import blocks

# Heavy compression moves an embedding further than a change of subject does, so the net is wide.
PER_IMAGE = 14
_LEAST_COSINE = 0.65
_ROWS_AT_ONCE = 512


def candidate_pairs(
    vectors: Vectors, neighbours: Integers, *, per_image: int = PER_IMAGE, new: Flags | None = None
) -> Integers:
    """At most `per_image` * n `distinct_pairs` (p, 2), each with a row that is `new` (n,), if that is given.

    `neighbours` (n, k) lists each row's nearest others among the unit `vectors` (n, d), nearest first.
    Embeddings and colour layouts miss different copies, so a few pairs from each beat many from one.
    """
    is_new = np.ones(len(vectors), bool) if new is None else new
    untried = is_new[:, None] | is_new[neighbours[:, :per_image]]
    concerned, pairs = np.flatnonzero(untried.any(axis=1)), [np.empty((0, 2), np.int64)]
    for block in blocks(len(concerned), _ROWS_AT_ONCE):
        rows = concerned[block]
        nearest = neighbours[rows, :per_image]
        cosines = np.einsum("nd,nkd->nk", vectors[rows], vectors[nearest])
        places, ranks = np.nonzero(untried[rows] & (cosines >= _LEAST_COSINE))
        pairs.append(np.column_stack([rows[places], nearest[places, ranks]]))
    return distinct_pairs(np.vstack(pairs))


def distinct_pairs(pairs: Integers) -> Integers:
    """`pairs` (p, 2) of different rows, each once and with its lesser row first, in order."""
    first, second = pairs[pairs[:, 0] != pairs[:, 1]].T
    codes = np.unique(np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second))
    return np.column_stack(np.divmod(codes, 1 << 32)).astype(np.int32)
