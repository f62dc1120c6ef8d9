"""The one ranking function behind the page, the API, the command line and the benchmarks."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.adaptive import adaptive_scores
from lookalike.ranking.by_example import example_scores
from lookalike.ranking.classic import classic_scores
from lookalike.ranking.index import Index
from lookalike.ranking.order import nearest
from lookalike.ranking.query import Method, Query

SCORES = {
    Method.ADAPTIVE: adaptive_scores,
    Method.CLASSIC: classic_scores,
    Method.QBSE: example_scores,
    Method.RIS: example_scores,
}


@dataclass(frozen=True)
class Ranking:
    ids: Integers
    scores: Floats  # higher is better
    total: int  # how many images paging can reach


def rank(index: Index, query: Query, *, offset: int = 0, limit: int = 30) -> Ranking:
    """One page of the allowed images not yet shown or marked, best first, ties by id."""
    return page_by(SCORES[query.method](index, query), index, query, offset=offset, limit=limit)


def page_by(scores: Floats, index: Index, query: Query, *, offset: int = 0, limit: int = 30) -> Ranking:
    """The page that `rank` gives when the images have these `scores` (n,)."""
    remaining = index.remaining(query)
    total = int(np.count_nonzero(remaining))
    rows = nearest(np.where(remaining, -scores, np.inf), min(offset + limit, total))[offset:]
    return Ranking(index.ids[rows], scores[rows], total)
