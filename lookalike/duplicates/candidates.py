"""Which pairs of a neighbour table are worth a look at their pixels."""

import numpy as np

from lookalike.arrays import Flags, Integers
from lookalike.neighbours import Vectors
from lookalike.rows import blocks

# Heavy compression moves an embedding further than a change of subject does, so the net is wide.
PER_IMAGE = 14
_LEAST_COSINE = 0.65
# Among pages of one form, a page's copy may be no nearer than the others. So all that are this near count.
_CROWD_COSINE = 0.995
_ROWS_AT_ONCE = 512


def candidate_pairs(
    vectors: Vectors, neighbours: Integers, *, per_image: int = PER_IMAGE, new: Flags | None = None
) -> Integers:
    """`distinct_pairs` (p, 2), `per_image` a row or a whole crowd, each with a `new` (n,) row, if given.

    `neighbours` (n, k) lists each row's nearest others among the unit `vectors` (n, d), nearest first.
    Embeddings and colour layouts miss different copies, so a few pairs from each beat many from one.
    """
    is_new = np.ones(len(vectors), bool) if new is None else new
    pairs = [np.empty((0, 2), np.int64)]
    for block in blocks(len(vectors), _ROWS_AT_ONCE):
        rows = block.start + np.flatnonzero(is_new[block] | is_new[neighbours[block]].any(axis=1))
        for columns, least in ((np.s_[:per_image], _LEAST_COSINE), (np.s_[per_image:], _CROWD_COSINE)):
            if not (nearest := neighbours[rows, columns]).size:
                break
            cosines = np.einsum("nd,nkd->nk", vectors[rows], vectors[nearest])
            places, ranks = np.nonzero((is_new[rows, None] | is_new[nearest]) & (cosines >= least))
            pairs.append(np.column_stack([rows[places], nearest[places, ranks]]))
            rows = rows[cosines[:, -1] >= _CROWD_COSINE]
    return distinct_pairs(np.vstack(pairs))


def distinct_pairs(pairs: Integers) -> Integers:
    """`pairs` (p, 2) of different rows, each once and with its lesser row first, in order."""
    first, second = pairs[pairs[:, 0] != pairs[:, 1]].T
    codes = np.unique(np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second))
    return np.column_stack(np.divmod(codes, 1 << 32)).astype(np.int32)
