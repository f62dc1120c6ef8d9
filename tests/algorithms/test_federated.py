from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from lookalike.ranking import federated
from lookalike.ranking.calibration import measure
from lookalike.ranking.federated import Federation, Source, fused, gathered, joint_calibration
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Goal, Mark, Method, Query, Round
from lookalike.ranking.rank import Ranking, rank

IMAGES = 600
KINDS = np.arange(IMAGES) % 3
# The first collection has nothing but kind 0, and the last has none of it.
HOMES = np.where(KINDS == 0, np.arange(IMAGES) % 10 == 0, 1 + np.arange(IMAGES) % 2)
CONCEPTS = {"a": 0, "b": 1, "c": 2}


@cache
def whole():
    random = np.random.default_rng(0)
    vectors = 2 * random.normal(size=(3, 24))[KINDS] + random.normal(size=(IMAGES, 24))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    cells = random.dirichlet(np.full(11, 3.0), (IMAGES, 3, 3)).astype(np.float32) / 9
    layouts, bands = cells.reshape(IMAGES, -1).T.copy(), cells.sum(axis=2).reshape(IMAGES, -1).T.copy()
    cues = Cue(random.random((3, IMAGES), np.float32)), Cue(bands)
    return Index(np.arange(IMAGES), *cues, None, None, vectors, layouts, measure(vectors, layouts))


def federation(query):
    """The last collection numbers its concepts backwards."""
    sources, queries = [], []
    for home, concepts in enumerate([CONCEPTS, CONCEPTS, {"c": 0, "b": 1, "a": 2}]):
        ids = np.flatnonzero(home == HOMES)
        index = gathered([Source(whole(), CONCEPTS)], ids, concepts, with_vectors=True)
        sources.append(Source(replace(index, calibration=measure(index.vectors, index.layouts)), concepts))
        queries.append(replace(query, phrase=None if query.phrase is None else query.phrase[ids]))
    return Federation(sources, queries, True, cache(partial(joint_calibration, sources, with_vectors=True)))


@pytest.mark.parametrize("method", [Method.ADAPTIVE, Method.CLASSIC])
@pytest.mark.parametrize("goal", [Goal.ONE, Goal.MANY])
def test_three_collections_rank_as_one_does(method, goal):
    rounds = [Round(range(15), {3: Mark.LIKE, 4: Mark.COLOUR, 5: Mark.UNLIKE})]
    query = Query(rounds=rounds, method=method, goal=goal, phrase=np.linspace(0.2, 0.8, IMAGES))
    expected, found = rank(whole(), query), federation(query).rank()
    assert (found.ids.tolist(), found.total) == (expected.ids.tolist(), IMAGES - 15)
    assert found.scores == pytest.approx(expected.scores, abs=1e-3)


def test_pages_beyond_the_candidates_reach_everything_once_and_keep_kinds_apart(monkeypatch):
    monkeypatch.setattr(federated, "CANDIDATES", 20)
    query = Query(rounds=[Round(marks={0: Mark.CONTENT})], method=Method.ADAPTIVE)
    together = federation(query)
    paged = np.concatenate([together.rank(offset=at, limit=19).ids for at in range(0, IMAGES + 19, 19)])
    assert paged.tolist() == together.rank(limit=IMAGES).ids.tolist()
    assert paged[:8].tolist() == rank(whole(), query, limit=8).ids.tolist()
    assert sorted(paged) == list(range(1, IMAGES))
    assert (KINDS[paged[:150]] == 0).all()  # although no collection offers more than 20 candidates


def test_fused_rankings_take_turns_but_real_matches_go_first():
    rankings = [Ranking(np.arange(first, first + 4), -np.arange(4.0) * first, 9) for first in (10, 20)]
    found = fused(rankings, [(0, 0), (0, 2)], 0, 4)
    assert (found.ids.tolist(), found.total) == ([20, 21, 10, 22], 18)
