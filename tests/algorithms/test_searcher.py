import json
from dataclasses import asdict

import numpy as np
import pytest

from benchmarks.collector import collect
from lookalike import colour
from lookalike.evaluation import rivals
from lookalike.evaluation.searcher import Searcher, simulate
from lookalike.ranking.calibration import measure
from lookalike.ranking.feedback.classic import colour_distance, content_distance
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Mark, Query, Round

KINDS = 10


def clustered_index(seed=0, images=300):
    """Row r is of kind r % KINDS, which its vector and concepts show. Its colours are unrelated."""
    random, kinds = np.random.default_rng(seed), np.arange(images) % KINDS
    vectors = 1 + random.normal(size=(KINDS, 24))[kinds] + 0.7 * random.normal(size=(images, 24))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    content = (0.9 * np.eye(KINDS)[:, kinds] + 0.005 * random.random((KINDS, images))).astype(np.float32)
    tints = random.dirichlet(np.full(11, 0.5), images)
    grids = np.array([random.dirichlet(10 * tint + 0.1, (3, 3)) / 9 for tint in tints], np.float32)
    layouts, cues = grids.reshape(images, -1).T, (Cue(content), Cue(colour.bands(grids).T))
    return Index(np.arange(images) * 2 + 1, *cues, None, None, vectors, layouts, measure(vectors, layouts))


INDEX = clustered_index()
EYES = INDEX.vectors + np.random.default_rng(1).normal(0, 0.05, INDEX.vectors.shape)


def only(*names):
    return {name: rivals.systems_for(INDEX)[name] for name in names}


def test_a_searcher_without_noise_likes_the_nearest():
    angles = np.array([0, 0.9, 0.1, 2.0, 0.5])
    eyes = np.column_stack([np.cos(angles), np.sin(angles)]) * [[1], [9], [1], [1], [1]]
    searcher, random = Searcher(eyes, noise=0, wrong_round=2), np.random.default_rng(0)
    assert searcher.choose(0, [1, 2, 3, 4], 1, random) == [1, 3]
    assert searcher.choose(0, [1, 2, 3, 4], 2, random) == [1, 2]


def test_the_random_first_page_is_round_one():
    index = clustered_index(images=15)
    result = simulate(index, index.vectors, rounds=2)
    assert result.targets == 15
    assert [(curve.found, curve.median_rounds) for curve in result.curves] == [([1, 1], 1)] * 6


def test_scrolling_finds_a_page_worth_each_round():
    (curve,) = simulate(INDEX, EYES, rounds=20, systems=only(rivals.SCROLLING)).curves
    assert curve.found == pytest.approx(np.arange(1, 21) / 20, abs=0.05)
    assert curve.found[-1] == 1
    assert curve.found[curve.median_rounds - 2] < 0.5 <= curve.found[curve.median_rounds - 1]


def test_a_simulation_is_repeatable_and_reports_progress():
    calls = []
    result = simulate(INDEX, EYES, targets=3, rounds=3, progress=lambda *call: calls.append(call))
    assert json.loads(json.dumps(asdict(result))) == asdict(simulate(INDEX, EYES, targets=3, rounds=3))
    assert calls == [(1, 3), (2, 3), (3, 3)]


def test_a_simulation_needs_a_vector_for_each_image():
    with pytest.raises(ValueError, match="a vector for each image"):
        simulate(INDEX, EYES[1:])


def test_adaptive_beats_classic_and_recovers_from_a_wrong_pick():
    classic, adaptive = simulate(
        INDEX, EYES, targets=60, systems=only(rivals.CLASSIC, rivals.ADAPTIVE)
    ).curves
    (misled,) = simulate(INDEX, EYES, targets=60, wrong_round=1, systems=only(rivals.ADAPTIVE)).curves
    assert adaptive.found[2] > classic.found[2] + 0.15
    assert misled.found[4] > 0.9


def test_the_printed_equation_puts_lambda_on_colour():
    query = Query(rounds=[Round([1, 3], {1: Mark.LIKE})], weight=0.8)
    page = rivals.as_printed(INDEX, query)
    expected = 0.8 * colour_distance(INDEX, query) + 0.2 * content_distance(INDEX, query)
    assert page.scores == pytest.approx(-np.sort(expected[2:])[: rivals.PAGE])


def test_the_moved_query_by_hand():
    a, b, c, text = INDEX.vectors[:4]
    query = rivals.EmbeddedQuery(text_vector=text, rounds=[Round([1, 3, 5], {1: Mark.LIKE})])
    page = rivals.moved_query(INDEX, query)
    expected = INDEX.vectors[3:] @ (text + 0.5 * a - 0.125 * (b + c))
    assert page.scores == pytest.approx(-np.sort(-expected)[: rivals.PAGE], abs=1e-6)


def test_a_collector_sees_twice_the_size_of_the_kind():
    members = np.isin(np.arange(300), [0, 1, 2, 3, 4, 5, 6, 17, 18])
    (haul,) = collect(INDEX, [(Query(), members)], systems=only(rivals.SCROLLING))
    assert haul.unfound == [1]


@pytest.mark.parametrize("rejecting", [False, True])
def test_marks_make_up_for_vague_words(rejecting):
    random, members = np.random.default_rng(0), np.arange(300) % KINDS == np.arange(KINDS)[:, None]
    kinds = [(Query(phrase=1 / (1 + np.exp(random.normal(1 - 1.5 * each)))), each) for each in members]
    systems = only(rivals.SCROLLING, rivals.ADAPTIVE)
    scrolled, adapted = collect(INDEX, kinds, rejecting=rejecting, systems=systems)
    assert sum(adapted.unfound) <= 2
    assert sum(scrolled.unfound) > 80
