"""Method `adaptive`."""

from lookalike.arrays import Floats
from lookalike.ranking.classic import classic_scores
from lookalike.ranking.index import Index
from lookalike.ranking.query import Query


def adaptive_scores(index: Index, query: Query) -> Floats:
    """(n,), higher is better."""
    return classic_scores(index, query)
