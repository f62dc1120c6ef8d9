import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.neighbours import Roots, nearest_vectors
from lookalike.ranking.ann.top_k import nearest
from lookalike.ranking.distances import BLOCK, STEPS, shortfall
from lookalike.ranking.feedback.classic import classic_distance
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.pairwise import NEIGHBOURS, fill_table, shortfall_of_roots
from lookalike.ranking.query import Example, Mark, Query, Round
from lookalike.ranking.rank import rank
from lookalike.semantics.labellers.given import with_given_labels

seeds = st.integers(0, 2**32 - 1)


def naive_f(a, b):
    return sum(x - min(x, y) for x, y in zip(a, b, strict=True)) / sum(a)


def random_index(seed, images=60, concepts=7):
    rng = np.random.default_rng(seed)
    content = (rng.random((concepts, images)) ** 3).astype(np.float32)
    colour = rng.dirichlet(np.ones(33), images).T.astype(np.float32)
    return Index(np.arange(images) * 3 + 5, Cue(content), Cue(colour))


def with_tables(index):
    cues = []
    for cue in (index.content, index.colour):
        table = np.empty((len(index.ids),) * 2, np.uint16)
        fill_table(cue.descriptors, table, threads=2)
        cues.append(Cue(cue.descriptors, table))
    return Index(index.ids, *cues)


def liking(*ids, mark=Mark.LIKE):
    return [Round(marks=dict.fromkeys(map(int, ids), mark))]


def test_f_by_hand_and_its_asymmetry():
    horse, horse_and_rider = [0.8, 0.0], [0.6, 0.9]
    both = np.array([horse, horse_and_rider])
    assert shortfall(both, both.T) / STEPS == pytest.approx(np.array([[0, 0.25], [0.6, 0]]), abs=1e-4)


def test_a_query_of_zeros_lacks_nothing():
    assert not shortfall(np.zeros((1, 3)), np.ones((3, 4))).any()


def test_f_matches_the_naive_sum_across_blocks():
    descriptors = random_index(0, images=2 * BLOCK + 7).content.descriptors
    expected = [[naive_f(a, b) for b in descriptors.T] for a in descriptors.T[:2]]
    assert shortfall(descriptors.T[:2], descriptors) / STEPS == pytest.approx(np.array(expected), abs=1e-5)


@given(seeds, st.floats(0, 1))
def test_without_picks_it_is_eq_2_whatever_lambda_is(seed, weight):
    index = random_index(seed)
    expected = [naive_f([0, 1, 0, 0, 1, 0, 0], d) for d in index.content.descriptors.T]
    assert classic_distance(index, Query(concepts=[1, 4], weight=weight)) == pytest.approx(expected, abs=1e-6)


@given(seeds, st.floats(0, 1), st.sets(st.integers(0, 59), min_size=1, max_size=5))
def test_eq_4_matches_the_naive_version(seed, weight, picks):
    index = random_index(seed)
    phrase = np.random.default_rng(seed).random(60)
    ds, dv = index.content.descriptors.T, index.colour.descriptors.T
    expected = [
        weight * naive_f([0, 0, 1, 0, 0, 0, 0, 1], [*ds[i], phrase[i]])
        + weight * np.mean([naive_f(ds[j], ds[i]) for j in picks])
        + (1 - weight) * np.mean([naive_f(dv[j], dv[i]) for j in picks])
        for i in range(60)
    ]
    query = Query(concepts=[2], phrase=phrase, rounds=liking(*index.ids[list(picks)]), weight=weight)
    assert classic_distance(index, query) * (1 + weight) == pytest.approx(expected, abs=1e-4)


@given(seeds, st.floats(0, 1), st.sets(st.integers(0, 129), min_size=1, max_size=5))
def test_the_table_and_the_scan_give_the_same_ranking(seed, weight, picks):
    index = random_index(seed, images=130)
    query = Query(concepts=[0], rounds=liking(*index.ids[list(picks)]), weight=weight)
    scanned, stored = (rank(each, query, limit=130) for each in (index, with_tables(index)))
    assert scanned.ids.tolist() == stored.ids.tolist()
    assert scanned.scores.tolist() == stored.scores.tolist()


def test_a_pick_reads_its_row_from_the_table():
    index = random_index(0, images=3)
    table = np.array([[0, 9, 1]] * 3, np.uint16)
    doctored = Index(index.ids, index.content, Cue(index.colour.descriptors, table))
    ranking = rank(doctored, Query(rounds=liking(5), weight=0))
    assert ranking.scores.tolist() == [1 - 1 / STEPS, 1 - 9 / STEPS]


def test_an_example_counts_as_a_pick():
    index = random_index(1)
    example = Example(index.content.descriptors[:, 4], index.colour.descriptors[:, 4])
    as_pick = classic_distance(index, Query(rounds=liking(index.ids[4], index.ids[9])))
    assert (
        classic_distance(index, Query(examples=[example], rounds=liking(index.ids[9]))).tolist()
        == as_pick.tolist()
    )


@pytest.mark.parametrize(("mark", "alone"), [(Mark.CONTENT, 1), (Mark.COLOUR, 0)])
@pytest.mark.parametrize("weight", [0, 0.5, 1])
def test_a_mark_for_one_cue_uses_that_cue_alone(mark, alone, weight):
    index = random_index(2)
    expected = classic_distance(index, Query(rounds=liking(5), weight=alone))
    assert classic_distance(index, Query(rounds=liking(5, mark=mark), weight=weight)) == pytest.approx(
        expected
    )


def test_a_later_mark_replaces_an_earlier_one():
    ranking = rank(random_index(3), Query(rounds=liking(5) + liking(5, mark=Mark.UNLIKE)), limit=3)
    assert (
        ranking.ids.tolist()
        == rank(random_index(3), Query(rounds=liking(5, mark=Mark.UNLIKE))).ids[:3].tolist()
    )


@given(seeds, st.integers(1, 70), st.sets(st.integers(0, 200)))
def test_paging_reaches_every_unseen_image_once_with_ties_by_id(seed, limit, shown):
    index = random_index(seed)
    phrase = np.random.default_rng(seed).integers(0, 3, 60) / 2
    query = Query(phrase=phrase, rounds=[Round(shown=list(shown))])
    pages = [rank(index, query, offset=offset, limit=limit) for offset in range(0, 70, limit)]
    expected = [pk for _, pk in sorted(zip(-phrase, index.ids, strict=True)) if pk not in shown]
    assert [pk for page in pages for pk in page.ids] == expected
    assert {page.total for page in pages} == {len(expected)}


@given(st.lists(st.integers(0, 5), max_size=30), st.integers(0, 40))
def test_nearest_is_a_stable_sort_cut_short(values, count):
    assert nearest(np.array(values), count).tolist() == np.argsort(values, kind="stable")[:count].tolist()


@pytest.mark.parametrize("images", [1, 2, 100])
def test_neighbours_are_the_nearest_others(images):
    descriptors = random_index(4, images).colour.descriptors
    for image, found in enumerate(nearest_vectors(Roots(descriptors.T), distances=shortfall_of_roots)):
        distances = np.array([naive_f(descriptors[:, image], other) for other in descriptors.T])
        assert image not in found
        assert distances[found] == pytest.approx(np.sort(distances)[1 : NEIGHBOURS + 1], abs=1e-4)


def test_a_given_label_outranks_any_guess():
    doubted, trusted, guessed = with_given_labels(np.array([0.0, 1.0, 1.0]), np.array([True, True, False]))
    assert guessed < doubted < trusted <= 1


def test_classic_counts_a_rejection_against_what_resembles_it():
    index = random_index(5)
    likeness = 1 - classic_distance(index, Query(rounds=liking(5)))
    ranking = rank(index, Query(rounds=liking(5, mark=Mark.UNLIKE)), limit=59)
    assert ranking.scores == pytest.approx(np.sort(1 - likeness[1:] / 4)[::-1])
