"""Spreading the best results over the possibilities, so that the next marks say more."""

import numba
import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.ranking.ann.top_k import nearest
from lookalike.ranking.feedback.spaces import Space
from lookalike.rows import EVERY, Rows, numbered

POOL = 200
# The penalty reaches its full size over this many results, so that a page opens with the likeliest.
RAMP = 7


def varied(scores: Floats, space: Space, remaining: Flags, penalty: float, rows: Rows = EVERY) -> Floats:
    """`scores` at `rows`, less `penalty` times each image's greatest cosine to one that ranks above it.

    This is maximal marginal relevance (Carbonell and Goldstein 1998) over the POOL best of the `remaining`.
    Penalties only grow, so the new scores fall in the order of choosing, and images outside the pool bear
    the whole penalty. The pool is the same for every page of the results.
    """
    places = np.flatnonzero(remaining[rows])
    pool = np.sort(places[nearest(-scores[places], POOL)])
    directions = space.directions(numbered(rows, len(remaining))[pool])
    cosines = np.clip(directions @ directions.T, 0, 1)
    result = scores - penalty
    result[pool] = _greedily(scores[pool].astype(np.float64), cosines.astype(np.float32), float(penalty))
    return result


@numba.njit(cache=True, nogil=True)
def _greedily(waiting: Floats, cosines: Floats, penalty: float) -> Floats:
    chosen, closest = np.empty(len(waiting)), np.zeros(len(waiting))
    for place in range(len(waiting)):
        offered = waiting - penalty * min(place / RAMP, 1) * closest
        best = offered.argmax()
        chosen[best], waiting[best] = offered[best], -np.inf
        closest = np.maximum(closest, cosines[best])
    return chosen
