"""Which pairs of a neighbour table are worth a look at their pixels."""

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Integers
from lookalike.neighbours import Exhaustive, Vectors
from lookalike.rows import blocks

# Heavy compression moves an embedding further than a change of subject does, so the net is wide.
PER_IMAGE = 14
_LEAST_COSINE = 0.65
# Among pages of one form, a page's copy may be no nearer than the others. So all that are this near count.
_CROWD_COSINE = 0.995
_ROWS_AT_ONCE = 512


def candidate_pairs(
    vectors: Vectors,
    neighbours: Matrix | Exhaustive,
    *,
    per_image: int = PER_IMAGE,
    new: Integers | None = None,
) -> Integers:
    """`distinct_pairs` (p, 2), `per_image` or a whole crowd for each row, or for each of the `new` rows.

    `neighbours` (n, k) lists each row's nearest others among the unit `vectors` (n, d), nearest first.
    Embeddings and colour layouts miss different copies, so a few pairs from each beat many from one.
    """
    owners = np.arange(len(vectors)) if new is None else new
    pairs = [np.empty((0, 2), np.int32)]
    for block in blocks(len(owners), _ROWS_AT_ONCE):
        rows, table = owners[block], neighbours[owners[block]]
        for columns, least in ((np.s_[:per_image], _LEAST_COSINE), (np.s_[per_image:], _CROWD_COSINE)):
            if not (nearest := table[:, columns]).size:
                break
            cosines = np.einsum("nd,nkd->nk", vectors[rows], vectors[nearest])
            places, ranks = np.nonzero(cosines >= least)
            pairs.append(np.column_stack([rows[places], nearest[places, ranks]]).astype(np.int32))
            rows, table = (each[cosines[:, -1] >= _CROWD_COSINE] for each in (rows, table))
    pairs = [np.vstack(pairs)]  # which lets go of the parts
    return distinct_pairs(pairs[0])


def distinct_pairs(pairs: Integers) -> Integers:
    """`pairs` (p, 2) of different rows, each once and with its lesser row first, in order."""
    codes = np.empty(len(pairs), "<i8")  # sorted in place, as there may be millions
    greater, lesser = codes.view("<i4").reshape(-1, 2).T
    np.maximum(pairs[:, 0], pairs[:, 1], out=greater)
    np.minimum(pairs[:, 0], pairs[:, 1], out=lesser)
    codes.sort()
    is_new = np.append(True, codes[1:] != codes[:-1])[: len(codes)] & (greater != lesser)
    return codes[is_new].view("<i4").reshape(-1, 2)[:, ::-1]


def rows_in(pairs: Integers) -> Integers:
    """Each row of `pairs` (p, 2) once, ascending."""
    is_there = np.zeros(pairs.max(initial=-1) + 1, bool)
    is_there[pairs] = True
    return np.flatnonzero(is_there)
