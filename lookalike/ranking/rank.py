"""The one ranking function behind the page, the API, the command line and the benchmarks."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.by_example import example_distance
from lookalike.ranking.classic import classic_distance
from lookalike.ranking.index import Index
from lookalike.ranking.order import nearest
from lookalike.ranking.query import Method, Query

DISTANCES = {Method.CLASSIC: classic_distance, Method.QBSE: example_distance, Method.RIS: example_distance}


@dataclass(frozen=True)
class Ranking:
    ids: Integers
    scores: Floats  # higher is better
    total: int  # how many images paging can reach


def rank(index: Index, query: Query, *, offset: int = 0, limit: int = 30) -> Ranking:
    """One page of the images not yet shown or marked, best first, ties by id."""
    scores = 1 - DISTANCES[query.method](index, query)
    seen = index.rows(query.seen())
    scores[seen] = -np.inf
    total = len(scores) - len(seen)
    rows = nearest(-scores, min(offset + limit, total))[offset:]
    return Ranking(index.ids[rows], scores[rows], total)
