from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.indexing.appearance import write_colours, write_comparable
from apps.indexing.drafts import Draft
from apps.indexing.screens import open_records, open_screen
from lookalike.ranking.ann import codes, levels, screen
from lookalike.ranking.ann.estimates import derived
from lookalike.ranking.ann.top_k import leading, nearest
from lookalike.ranking.calibration import measure
from lookalike.ranking.distances import STEPS, shortfall
from lookalike.ranking.explanation import explain
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Example, Goal, Mark, Method, Query, Round
from lookalike.ranking.rank import rank
from lookalike.semantics.zero_shot import ZeroShot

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


@pytest.fixture
def screened(tmp_path, monkeypatch):
    monkeypatch.setattr(screen, "SCREENED_FROM", 0)
    monkeypatch.setattr(screen, "FEWEST_CANDIDATES", CANDIDATES)
    index, draft = plain_index(), Draft(tmp_path, IMAGES)
    write_colours(draft, lambda block: index.layouts[:, block].T)
    draft.by_image("embeddings", index.vectors.shape[1], index.vectors.__getitem__)
    draft.by_bin("content", len(index.content.descriptors), index.content.at)
    write_comparable(draft)
    arrays = {file.stem: np.load(file) for file in draft.folder.iterdir()}
    records = open_records(draft.folder, arrays)
    cues = {
        cue: replace(getattr(index, cue), by_image=records[f"{cue}-by-image"])
        for cue in ("content", "colour")
    }
    return replace(index, **cues, screen=open_screen(arrays, records))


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
    exact = model.match("cat", screened.vectors, model.baselines(screened.vectors))
    estimated, rows = model.estimated_match("cat", screened.estimated_products), random.permutation(IMAGES)
    assert estimated.relative[rows] == pytest.approx(exact.relative[rows], rel=1e-3)
    assert derived(np.add, estimated.absolute, rows)[rows] == pytest.approx((exact.absolute + rows)[rows])
    assert (estimated.best, estimated.likely.tolist()) == (pytest.approx(exact.best), exact.likely.tolist())
    allowed = rows % 5 == 0
    fast = rank(screened, Query(phrase=estimated.relative, allowed=allowed), limit=60)
    assert (
        fast.ids.tolist()
        == rank(plain_index(), Query(phrase=exact.relative, allowed=allowed), limit=60).ids.tolist()
    )


@pytest.mark.parametrize("images", [1, 2, 2 * codes.TILE + 3])
def test_the_scan_adds_the_decoded_products_even_at_the_extreme_codes(images):
    random = np.random.default_rng(0)
    direction, radii = np.array([1, -2, 3, 4, 5], np.float32), random.random(images, np.float32)
    nibbles = random.integers(256, size=(5, (images + 1) // 2), dtype=np.uint8)
    nibbles[:, 0] = [15, 240, 15, 15, 15]
    totals = np.ones(images, np.float32)
    codes.Codes(np.eye(5, dtype=np.float32), np.ones(5), nibbles).add_products(direction, totals, 1, radii)
    decoded = np.hstack([nibbles & 15, nibbles >> 4])[:, :images] - 7.5 + 1
    np.testing.assert_allclose(totals, 1 + radii * (direction @ decoded), atol=0.1)


@pytest.mark.parametrize("picks", [1, 5, 40])
def test_rough_shortfall_is_near_eq_3(picks):
    bands = plain_index().colour.descriptors
    exact = shortfall(bands[:, :picks].T, bands).mean(axis=0) / STEPS
    assert levels.rough_shortfall(bands[:, :picks].T, levels.levels_of(bands)) == pytest.approx(
        exact, abs=0.03
    )


@settings(deadline=None)
@given(st.integers(0, 99), st.integers(1, 3000), st.sampled_from([1, 5, 10**6]), st.floats(0, 1))
def test_leading_agrees_with_sorting(seed, count, values, share):
    random = np.random.default_rng(seed)
    scores, among = random.integers(values, size=5000).astype(np.float32), random.random(5000) < share
    rows = np.flatnonzero(among)
    assert leading(scores, count, among).tolist() == sorted(rows[nearest(-scores[rows], count)])
