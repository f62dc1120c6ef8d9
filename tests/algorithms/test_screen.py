from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lookalike.ranking.ann import codes, levels, screen
from lookalike.ranking.ann.estimates import derived
from lookalike.ranking.ann.top_k import leading, nearest
from lookalike.ranking.calibration import measure
from lookalike.ranking.distances import STEPS, shortfall
from lookalike.ranking.explanation import explain
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Example, Goal, Mark, Method, Query, Round
from lookalike.ranking.rank import rank
from lookalike.ranking.sketch import region_names
from lookalike.semantics.zero_shot import ZeroShot
from tests.segments import Cut

IMAGES, CANDIDATES = 3001, 400
RED, BLUE = (200, 20, 20), (20, 20, 200)


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


@cache
def plain_index():
    random = np.random.default_rng(0)
    vectors = unit(
        random.normal(size=(30, 48))[random.integers(30, size=IMAGES)] + random.normal(size=(IMAGES, 48))
    )
    cells = random.dirichlet(np.full(11, 0.3), (IMAGES, 3, 3)).astype(np.float32) / 9
    layouts, bands = cells.reshape(IMAGES, -1).T.copy(), cells.sum(axis=2).reshape(IMAGES, -1).T.copy()
    content = 1 / (1 + np.exp(3 - 15 * vectors[:, :20].T.copy()))
    posteriors = unit(vectors[:, :5])
    cues, ids = (Cue(content), Cue(bands)), 3 * np.arange(IMAGES)
    return Index(ids, *cues, posteriors, posteriors, vectors, layouts, measure(vectors, layouts))


@cache
def screened_index():
    """The same images, scattered over segments among deleted ones."""
    index = plain_index()
    cut, known = Cut(index.ids, [2000, 1, 667, 333], dead=50), index.calibration

    def codes_of(centred):
        quantiser = codes.Quantiser.fitted(directions := unit(centred))
        return codes.Codes(quantiser, cut.bins(quantiser.encode(directions), codes.packed))

    content, colour = index.content.descriptors, index.colour.descriptors
    scans = screen.Screen(
        codes_of(index.vectors - known.content_mean),
        codes_of(np.sqrt(index.layouts.T) - known.colour_mean),
        *(cut.bins(levels.levels_of(each).T) for each in (content, colour, region_names(index.layouts))),
        cut.stack(index.layouts.T),
    )
    cues = [Cue(cut.bins(each.T), None, cut.stack(each.T)) for each in (content, colour)]
    columns = map(cut.stack, (index.posteriors, index.regularised, index.vectors))
    return Index(cut.order.ids, *cues, *columns, None, known, scans)


@pytest.fixture
def screened(monkeypatch):
    monkeypatch.setattr(screen, "FEWEST_CANDIDATES", CANDIDATES)
    return screened_index()


def queries():
    index, ids = plain_index(), plain_index().ids.tolist()
    rounds = [Round(ids[:15], {ids[0]: Mark.LIKE, ids[1]: Mark.UNLIKE})]
    for _ in range(2):
        page = rank(index, Query(rounds=rounds, method=Method.ADAPTIVE), limit=15).ids.tolist()
        rounds.append(Round(page, {page[0]: Mark.LIKE, page[3]: Mark.CONTENT}))
    parts = index.content.descriptors[:, 7], index.colour.descriptors[:, 7], index.posteriors[7]
    return {
        "nothing": Query(),
        "concepts": Query(concepts=[1, 2], excluded=[index.content.descriptors[3]]),
        "example": Query(examples=[Example(*parts, index.vectors[7], index.layouts[:, 7])]),
        "rounds": Query(rounds=rounds),
        "colours alone": Query(rounds=rounds, weight=0),
        "mostly colours": Query(rounds=rounds, concepts=[1], weight=0.25),
        "collecting": Query(rounds=rounds, concepts=[1], goal=Goal.MANY),
        "sketch": Query(palette=[(RED, 2), (BLUE, 1)], canvas=[BLUE, *[None] * 8]),
        "filtered": Query(rounds=rounds, allowed=np.arange(IMAGES) % 3 == 0),
        "few pass": Query(rounds=rounds, allowed=np.arange(IMAGES) % 100 == 0),
        "none pass": Query(rounds=rounds, allowed=np.zeros(IMAGES, bool)),
    }


QUERIES = queries()


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("name", QUERIES)
def test_the_first_page_is_the_exact_one(screened, name, method):
    query = replace(QUERIES[name], method=method)
    fast, exact = (rank(index, query, limit=10) for index in (screened, plain_index()))
    assert (fast.ids.tolist(), fast.total) == (exact.ids.tolist(), exact.total)
    assert fast.scores == pytest.approx(exact.scores, abs=1e-3)
    reasons = [explain(index, query, exact.ids.tolist()) for index in (screened, plain_index())]
    assert [each.pick for each in reasons[0]] == [each.pick for each in reasons[1]]


@pytest.mark.parametrize("method", [Method.ADAPTIVE, Method.CLASSIC])
@pytest.mark.parametrize("name", ["nothing", "rounds", "filtered"])
def test_paging_reaches_every_image_once_whatever_the_page_size(screened, name, method):
    query = replace(QUERIES[name], method=method)
    whole = rank(screened, query, limit=IMAGES)
    assert sorted(whole.ids) == screened.ids[screened.remaining(query)].tolist()
    keys = list(zip(-whole.scores, whole.ids, strict=True))
    assert keys == sorted(keys)
    for size in (CANDIDATES, 333):
        pages = [rank(screened, query, offset=at, limit=size) for at in range(0, IMAGES + size, size)]
        assert np.concatenate([page.ids for page in pages]).tolist() == whole.ids.tolist()


def test_free_text_is_exact_wherever_it_is_read(screened):
    random = np.random.default_rng(1)
    words = unit(random.normal(size=(11, 48)))
    model = ZeroShot(lambda texts: words[:1], words[1:], 30, -5)
    exact = model.match("cat", plain_index().vectors, model.baselines(plain_index().vectors))
    estimated, rows = model.indexed_match("cat", screened.products), random.permutation(IMAGES)
    assert estimated.relative[rows] == pytest.approx(exact.relative[rows], rel=1e-3)
    assert derived(np.add, estimated.absolute, rows)[rows] == pytest.approx((exact.absolute + rows)[rows])
    assert (estimated.best, estimated.likely.tolist()) == (pytest.approx(exact.best), exact.likely.tolist())
    allowed = rows % 5 == 0
    fast = rank(screened, Query(phrase=estimated.relative, allowed=allowed), limit=60)
    assert (
        fast.ids.tolist()
        == rank(plain_index(), Query(phrase=exact.relative, allowed=allowed), limit=60).ids.tolist()
    )


def test_codes_are_packed_with_the_first_half_in_the_low_bits():
    assert codes.packed(np.array([[1, 2], [3, 4], [5, 15]], np.uint8)).tolist() == [
        [0x51, 0x03],
        [0xF2, 0x04],
    ]


@pytest.mark.parametrize("sizes", [[1], [2], [3, 0, 1, 4], [40_001, 7, 30_000]])
def test_the_scan_adds_the_decoded_products_even_at_the_extreme_codes(sizes):
    random, images = np.random.default_rng(0), sum(sizes)
    direction, radii = np.array([1, -2, 3, 4, 5], np.float32), random.random(images, np.float32)
    stored = random.integers(16, size=(images, 5), dtype=np.uint8)
    stored[-1], stored[0] = [0, 15, 0, 0, 0], [15, 0, 15, 15, 15]
    quantiser = codes.Quantiser(np.eye(5, dtype=np.float32), np.ones(5))
    nibbles, totals = Cut(np.arange(images), sizes, dead=2).bins(stored, codes.packed), np.ones_like(radii)
    codes.Codes(quantiser, nibbles).add_products(direction, totals, 1, radii)
    np.testing.assert_allclose(totals, 1 + radii * ((stored - 7.5 + 1) @ direction), atol=0.1)


@pytest.mark.parametrize("picks", [1, 5, 40])
def test_rough_shortfall_is_near_eq_3_and_the_same_in_any_segments(picks):
    bands, ids = plain_index().colour.descriptors, plain_index().ids
    whole, scattered = (
        levels.rough_shortfall(bands[:, :picks].T, cut.bins(levels.levels_of(bands).T))
        for cut in (Cut(ids, [IMAGES]), Cut(ids, [1, 0, 2993, 7], dead=5))
    )
    assert whole == pytest.approx(shortfall(bands[:, :picks].T, bands).mean(axis=0) / STEPS, abs=0.03)
    assert np.array_equal(whole, scattered)


@settings(deadline=None)
@given(st.integers(0, 99), st.integers(1, 3000), st.sampled_from([1, 5, 10**6]), st.floats(0, 1))
def test_leading_agrees_with_sorting(seed, count, values, share):
    random = np.random.default_rng(seed)
    scores, among = random.integers(values, size=5000).astype(np.float32), random.random(5000) < share
    rows = np.flatnonzero(among)
    assert leading(scores, count, among).tolist() == sorted(rows[nearest(-scores[rows], count)])
