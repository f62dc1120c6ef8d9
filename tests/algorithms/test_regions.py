"""Regions: their codes, groups, boxes and cells, and how ranking uses them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from lookalike.ranking.calibration import measure
from lookalike.ranking.feedback.parts import Part, Parts, implied_parts, matched_boxes
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Mark, Method, Query, Round
from lookalike.ranking.rank import rank
from lookalike.regions.cells import Cells, CellScan
from lookalike.regions.codes import Regions, box_of, encoded, part_within, vectors_of
from lookalike.regions.grouping import boxes_of, directions_of, grouped
from lookalike.regions.lifts import share_for, with_regions
from lookalike.regions.looks import tiles_of
from lookalike.stacks import Order

LEFT, RIGHT = (0, 0, 0.4, 1), (0.6, 0, 1, 1)


def units(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def test_a_code_is_its_box_and_its_signs():
    [code] = codes = encoded(
        np.array([[0.2, 0, 0.401, 1]]), np.array([[3, -1, 0.1, -9, -1, -1, 2, 2, 5, -5]])
    )
    assert code.tolist() == [51, 0, 103, 255, 0b10100011, 0b10000000]
    assert box_of(code) == (0.2, 0, 0.404, 1)
    assert np.sign(vectors_of(codes, 10)).tolist() == [[1, -1, 1, -1, -1, -1, 1, 1, 1, -1]]
    vectors = units(np.random.default_rng(0).normal(size=(200, 768)))
    decoded = vectors_of(encoded(np.zeros((200, 4)), vectors), 768)
    assert (decoded * vectors).sum(axis=1).mean() == pytest.approx(1, abs=0.01)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=70), st.sampled_from([5, 32, 44]))
def test_each_picture_s_best_region_is_the_naive_one(counts, dimensions):
    random, ends = np.random.default_rng(len(counts)), np.cumsum(counts)
    codes = encoded(np.zeros((ends[-1], 4)), random.normal(size=(ends[-1], dimensions)))
    directions, regions = random.normal(size=(3, dimensions)), Regions(codes, ends)
    products = np.split(vectors_of(codes, dimensions) @ directions.T, ends[:-1])
    naive = np.array([own.max(axis=0) if len(own) else [np.nan] * 3 for own in products]).T
    assert regions.best_of_each(directions) == pytest.approx(naive, abs=1e-4, nan_ok=True)
    best, rows = regions.best(directions[0])
    assert best == pytest.approx(naive[0], abs=1e-4, nan_ok=True)
    assert (rows < 0).tolist() == [not count for count in counts]
    assert vectors_of(codes[rows[rows >= 0]], dimensions) @ directions[0] == pytest.approx(
        best[rows >= 0], abs=1e-4
    )


def test_groups_are_ward_s_and_keep_a_thing_of_two_tokens():
    random = np.random.default_rng(0)
    kinds = np.repeat([0, 1, 2], [120, 70, 2])
    tokens = directions_of(random.normal(size=(3, 64))[kinds] + 0.1 * random.normal(size=(len(kinds), 64)))
    for count, expected in ((3, kinds), (9, fcluster(linkage(tokens, "ward"), 9, "maxclust"))):
        found = grouped(tokens, count)
        assert np.array_equal(found[:, None] == found, expected[:, None] == expected)
    assert grouped(directions_of(np.ones((20, 8))), 4).max() == 3


def test_a_box_is_around_a_region_s_largest_part_wherever_its_tile_lies():
    whole, tile = np.zeros((2, 2, 14, 14), np.float32)
    whole[0, 0:7, 0:4] = whole[0, 13, 13] = 1
    whole[1, 10:14, 7:11] = tile[1, 6:14, 0:8] = 1
    boxes = boxes_of([whole.reshape(2, -1), tile.reshape(2, -1)], [(0, 0, 1, 1), (0.5, 0.5, 1, 1)])
    assert boxes == pytest.approx(np.array([[0, 0, 4, 7], [7, 10, 11, 14]]) / 14, abs=1 / 27)


def test_tiles_cover_a_busy_or_large_picture_and_are_about_square():
    counts = {
        (200, 300): (0, 0),
        (288, 384): (0, 4),
        (480, 640): (0, 9),
        (1280, 720): (8, 8),
        (400, 6000): (9, 9),
    }
    for (height, width), expected in counts.items():
        plain, busy = (tiles_of(height, width, is_busy=is_busy) for is_busy in (False, True))
        assert (len(plain), len(busy)) == expected
        for x, y in np.random.default_rng(0).random((50 * bool(busy), 2)):
            assert any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in busy)
        for left, top, right, bottom in busy:
            assert 1 / 2.2 < (right - left) * width / (bottom - top) / height < 2.2


def test_regions_count_for_names_and_hardly_for_sentences():
    names = ("fork", "a red bicycle", "ein rotes Fahrrad", "自行车", "beer_crates")
    assert {share_for(name) for name in names} == {1}
    assert (
        share_for("A man riding a big wave on a white surfboard")
        == share_for("一个男人在海上骑着冲浪板")
        == 0.15
    )
    whole, best = np.array([2.0, 2, 0, 6, 9]), np.array([12.0, np.nan, 2, 2, 2])
    assert with_regions(whole, best, 7) == pytest.approx([0.45 * 2 + 0.55 * 12 - 3.2, 2, -2.1, 5, 9])
    assert with_regions(whole, best, 7, 0.5) == pytest.approx([3.15, 2, -1.05, 5.5, 9])


def test_cells_estimate_the_best_region_across_segments():
    random = np.random.default_rng(0)
    things, counts = random.normal(size=(12, 128)), random.integers(6, size=400)
    vectors = things[random.integers(12, size=counts.sum())] + 0.2 * random.normal(size=(counts.sum(), 128))
    regions = Regions(encoded(np.zeros((len(vectors), 4)), vectors), np.cumsum(counts))
    cells = Cells.fitted(regions.codes, 128)
    numbers, ids = cells.numbers(regions), np.arange(400)
    order = Order.of([ids[1::2], ids[::2]], [np.array([0]), np.array([], int)])
    rough = CellScan(cells, order, [numbers[1::2], numbers[::2]]).best(direction := units(things[0]))
    assert rough == pytest.approx(np.delete(regions.best(direction)[0], 1), abs=0.2, nan_ok=True)


@pytest.fixture
def rooms():
    """Pictures 0 to 9 are of one room, and 10 to 19 of another. Every fourth has a lamp, on the right."""
    random = np.random.default_rng(0)
    lamp, *rooms = units(random.normal(size=(3, 256)))
    things = np.array(
        [[rooms[n // 10], lamp if n % 4 == 0 else units(random.normal(size=256))] for n in range(20)]
    )
    things += 0.01 * random.normal(size=things.shape)
    codes = np.array([encoded(np.array([LEFT, RIGHT]), own) for own in things])
    vectors, layouts = units(things[:, 0] + 0.1 * things[:, 1]), np.full((99, 20), 1 / 99, np.float32)

    def regions(rows):
        return Regions(codes[rows].reshape(2 * len(rows), codes.shape[2]), 2 * np.arange(1, len(rows) + 1))

    cues = Cue(np.zeros((0, 20), np.float32)), Cue(np.full((33, 20), 1 / 33, np.float32))
    known = {"vectors": vectors, "layouts": layouts, "calibration": measure(vectors, layouts)}
    return Index(np.arange(20), *cues, **known, regions=regions), codes, lamp


def test_a_box_means_the_lamp_and_not_the_room(rooms):
    index, codes, lamp = rooms

    def ranked(mark, box):
        query = Query(rounds=[Round([0], {0: mark}, {0: box} if box else {})], method=Method.ADAPTIVE)
        parts = Parts.among([index], [Part(part_within(codes[0], box, 256), mark)] if box else [], [], query)
        return rank(index, replace(query, parts=parts and parts.evidence(index))).ids.tolist(), parts

    assert set(ranked(Mark.LIKE, None)[0][:9]) == set(ranked(Mark.LIKE, LEFT)[0][:9]) == set(range(1, 10))
    assert set(ranked(Mark.UNLIKE, RIGHT)[0][-4:]) == {4, 8, 12, 16}
    ids, parts = ranked(Mark.LIKE, (0.7, 0.2, 0.9, 0.5))
    assert (set(ids[:4]), len(ids)) == ({4, 8, 12, 16}, 19)
    assert matched_boxes(index, np.array([12, 13]), [], parts) == [RIGHT, None]
    assert matched_boxes(index, np.array([12, 13]), [20 * lamp], None) == [RIGHT, None]

    liked = Query(rounds=[Round([0, 1], {0: Mark.LIKE, 1: Mark.LIKE})])
    [implied] = implied_parts(index, liked, 20 * lamp)
    assert np.array_equal(implied, vectors_of(codes[0], 256)[1])
