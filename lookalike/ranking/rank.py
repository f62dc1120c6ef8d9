"""The one ranking function behind the page, the API, the command line and the benchmarks."""

from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.ranking.ann.screen import Screen, candidates_among
from lookalike.ranking.ann.top_k import leading, nearest
from lookalike.ranking.feedback.adaptive import adaptive_scores, rough_adaptive_scores
from lookalike.ranking.feedback.by_example import example_scores, rough_example_scores
from lookalike.ranking.feedback.classic import classic_scores, rough_classic_scores
from lookalike.ranking.index import Index
from lookalike.ranking.query import Method, Query

SCORES = {
    Method.ADAPTIVE: adaptive_scores,
    Method.CLASSIC: classic_scores,
    Method.QBSE: example_scores,
    Method.RIS: example_scores,
}
ROUGH_SCORES = {
    Method.ADAPTIVE: rough_adaptive_scores,
    Method.CLASSIC: rough_classic_scores,
    Method.QBSE: rough_example_scores,
    Method.RIS: rough_example_scores,
}
BELOW_CANDIDATES = 1e-9
PINNED_BONUS = 10_000  # beyond any difference between scores


@dataclass(frozen=True)
class Ranking:
    ids: Integers
    scores: Floats  # higher is better
    total: int  # how many images paging can reach


def rank(index: Index, query: Query, *, offset: int = 0, limit: int = 30) -> Ranking:
    """One page of the allowed images not yet shown or marked, best first, ties by id."""
    if query.pinned is not None:
        return _pinned_page(index, query, query.pinned, offset, limit)
    if index.screen:
        return _screened_page(index, index.screen, query, offset, limit)
    return page_by(SCORES[query.method](index, query), index, query, offset=offset, limit=limit)


def page_by(scores: Floats, index: Index, query: Query, *, offset: int = 0, limit: int = 30) -> Ranking:
    """The page that `rank` gives when the images have these `scores` (n,)."""
    remaining = index.remaining(query)
    total = int(np.count_nonzero(remaining))
    rows = nearest(np.where(remaining, -scores, np.inf), min(offset + limit, total))[offset:]
    return Ranking(index.ids[rows], scores[rows], total)


def _pinned_page(index: Index, query: Query, pinned: Flags, offset: int, limit: int) -> Ranking:
    remaining, plain = index.remaining(query), replace(query, pinned=None)
    head = rank(index, replace(plain, allowed=remaining & pinned), offset=offset, limit=limit)
    rest = replace(plain, allowed=remaining & ~pinned)
    tail = rank(index, rest, offset=max(offset - head.total, 0), limit=limit - len(head.ids))
    scores = np.append(head.scores + PINNED_BONUS, tail.scores)
    return Ranking(np.append(head.ids, tail.ids), scores, head.total + tail.total)


def _screened_page(index: Index, screen: Screen, query: Query, offset: int, limit: int) -> Ranking:
    """The candidates in their exact order, then the rest in their rough order. No page moves the split."""
    remaining = index.remaining(query)
    total, count = int(np.count_nonzero(remaining)), candidates_among(len(index.ids))
    stop = min(offset + limit, total)
    candidates: Integers
    if total <= count:
        rough, candidates = np.empty(0, np.float32), np.flatnonzero(remaining)
    else:
        rough = np.asarray(ROUGH_SCORES[query.method](index, screen, query), np.float32)
        candidates = leading(rough, count, remaining)
    if offset >= stop:
        return Ranking(index.ids[:0], np.empty(0), total)
    exact = SCORES[query.method](index, query, candidates)
    places = nearest(-exact, stop)[offset:]
    rows, scores = candidates[places], exact[places]
    if stop > count:
        remaining[candidates] = False
        others = nearest(np.where(remaining, -rough, np.inf), stop - count)[max(offset - count, 0) :]
        # Their scores go on falling from the last candidate's, and never tie with it.
        gaps = rough[candidates].min() - rough[others].astype(np.float64)
        rows, scores = np.append(rows, others), np.append(scores, exact.min() - gaps - BELOW_CANDIDATES)
    return Ranking(index.ids[rows], scores, total)
