from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import rel_entr

from lookalike.visual_words import ditc
from lookalike.visual_words.ditc import ProductWords, compress, refinements


def random_words(count, classes, seed=0):
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.ones(classes), count), rng.dirichlet(np.ones(count))


def information(joint):
    return rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum()


def merged(distributions, mass, assignment):
    joint = np.zeros((assignment.max() + 1, distributions.shape[1]))
    np.add.at(joint, assignment, distributions * mass[:, None])
    return joint


def lost(distributions, mass, assignment):
    return information(distributions * mass[:, None]) - information(merged(distributions, mass, assignment))


def groups(assignment):
    return sorted(np.flatnonzero(assignment == cluster).tolist() for cluster in np.unique(assignment))


def test_merging_two_telling_words_loses_one_bit():
    assert next(refinements(np.eye(2), np.array([3, 3]), 1)).lost_information == pytest.approx(np.log(2))


def test_a_word_leaves_its_likeliest_class_for_the_nearer_centre():
    # The first class starts with centre (0.91, 0.09). Word 1 is 0.47 nats from it and 0.02 from (0.45, 0.55).
    distributions = np.array([[0.95, 0.05], [0.55, 0.45], [0.45, 0.55]])
    start, moved = islice(refinements(distributions, np.array([9, 1, 5]), 2), 2)
    assert groups(start.assignment) == [[0, 1], [2]]
    assert groups(moved.assignment) == [[0], [1, 2]]


def test_an_iteration_agrees_with_a_naive_one():
    distributions, mass = random_words(1300, 5)
    start, moved = islice(refinements(distributions, mass, 12), 2)
    joint = merged(distributions, mass, start.assignment)
    divergences = rel_entr(distributions[:, None], joint / joint.sum(axis=1, keepdims=True)).sum(axis=2)
    chosen = divergences[np.arange(len(mass)), moved.assignment]
    np.testing.assert_allclose(chosen, divergences.min(axis=1), atol=1e-6)


@settings(deadline=None, derandomize=True, max_examples=60)
@given(st.integers(1, 60), st.integers(1, 6), st.integers(1, 25), st.integers(0, 999))
def test_lost_information_is_true_and_never_rises(count, classes, clusters, seed):
    rng = np.random.default_rng(seed)
    # Small counts make zeros, repeated words and words that never occur.
    counts = rng.poisson(rng.choice([0.4, 5]), (count, classes)).astype(float)
    counts[0, 0] += 1
    mass = counts.sum(axis=1) / counts.sum()
    distributions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    steps = list(islice(refinements(distributions, mass, clusters, seed=seed), 8))
    losses = [lost(distributions, mass, step.assignment) for step in steps]
    np.testing.assert_allclose([step.lost_information for step in steps], losses, atol=1e-6)
    assert np.diff(losses).max() < 1e-6
    assert all(0 <= step.assignment.min() <= step.assignment.max() < clusters for step in steps)


@pytest.mark.parametrize("clusters", [3, 8, 40])
def test_pools_or_splits_the_classes_to_fill_every_cluster(clusters):
    distributions, mass = random_words(200, 8)
    mass[0] = 5
    assert set(compress(distributions, mass, clusters)) == set(range(clusters))


def test_fewer_distinct_words_than_clusters_lose_nothing():
    distinct, _ = random_words(6, 3)
    distributions, mass = distinct.repeat(20, axis=0), np.full(120, 1 / 120)
    assert lost(distributions, mass, compress(distributions, mass, 50)) == pytest.approx(0, abs=1e-9)


def test_one_class_needs_one_cluster():
    assert len(set(compress(np.ones((30, 1)), np.ones(30), 5))) == 1


def test_a_word_of_no_mass_joins_its_nearest_cluster_and_moves_none():
    distributions = np.array([[0.9, 0.1], [0.1, 0.9], [0.2, 0.8], [np.nan, np.nan]])
    assignment = compress(distributions, np.array([1, 1, 0, 0]), 4)
    assert assignment[0] != assignment[1] == assignment[2]
    assert assignment[3] in assignment[:2]


def test_words_that_all_lack_mass_share_a_cluster():
    assert compress(np.eye(3), np.zeros(3), 2).tolist() == [0, 0, 0]


def test_product_words_are_the_normalised_outer_product():
    rng = np.random.default_rng(0)
    shape, colour = rng.random((7, 4)) * 1e-25, rng.random((5, 4)) * 1e-25
    shape[2] = 0
    joint = (shape[:, None] * colour).reshape(35, 4)
    words = ProductWords(shape, colour)
    np.testing.assert_allclose(words.mass[:, None] * words[:], joint / joint.sum(), rtol=1e-5)
    np.testing.assert_array_equal(words[31:99], words[:][31:])


def test_blocks_of_a_product_cluster_as_the_whole_array_does(monkeypatch):
    rng = np.random.default_rng(0)
    words = ProductWords(rng.random((30, 4)), rng.random((9, 4)))
    whole = compress(words[:], words.mass, 10)
    monkeypatch.setattr(ditc, "_BLOCK_WORDS", 32)
    np.testing.assert_array_equal(compress(words, words.mass, 10), whole)


@pytest.mark.parametrize(("count", "clusters"), [(0, 3), (3, 0)])
def test_refuses_nothing_to_cluster(count, clusters):
    with pytest.raises(ValueError, match="at least one"):
        compress(np.ones((count, 1)), np.ones(count), clusters)
