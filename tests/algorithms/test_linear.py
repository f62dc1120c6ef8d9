from dataclasses import asdict
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lookalike.evaluation.metrics import calibration_error, mean_average_precision
from lookalike.rows import blocks
from lookalike.semantics.labellers import linear
from lookalike.semantics.labellers.linear import LinearLabeller, train_linear
from lookalike.semantics.labellers.platt import fit_platt, platt_probabilities

CONCEPTS = np.eye(4, 24, dtype=np.float32)


def photos(labels, *, noise=0.2, seed=0):
    """Unit embeddings that lie along their concepts' axes, and along one that all pictures share."""
    vectors = labels @ CONCEPTS[: labels.shape[1]] + np.random.default_rng(seed).normal(
        0, noise, (len(labels), 24)
    )
    vectors[:, -1] += 1
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def one_label_each(*counts):
    return np.eye(len(counts), dtype=bool).repeat(counts, axis=0)


def test_agrees_with_refitting_a_plain_ridge_for_every_row(monkeypatch):
    monkeypatch.setattr(linear, "PENALTIES", (0.5,))
    monkeypatch.setattr(linear, "blocks", partial(blocks, size=7))
    labels = one_label_each(33, 40)
    embeddings = photos(labels, noise=0.5).astype(np.float64)

    def score(kept, rows):
        mean = embeddings[kept].mean(axis=0)
        centred = embeddings[kept] - mean
        return (rows - mean) @ np.linalg.solve(
            centred.T @ centred + 0.5 * np.eye(24), centred.T @ labels[kept]
        )

    left_out = np.array([score(np.arange(73) != row, embeddings[row]) for row in range(73)])
    curve = fit_platt(left_out, labels)
    labeller = train_linear(embeddings, labels)
    np.testing.assert_allclose(labeller.held_out.T, platt_probabilities(left_out, *curve), atol=1e-4)
    expected = platt_probabilities(score(slice(None), embeddings), *curve)
    np.testing.assert_allclose(labeller.probabilities(embeddings).T, expected, atol=1e-4)


def test_several_labels_per_image_are_learned_and_calibrated():
    labels = np.random.default_rng(0).random((6000, 4)) < 0.3
    embeddings = photos(labels, noise=0.4)
    found = train_linear(embeddings[:4500], labels[:4500]).probabilities(embeddings[4500:])
    assert found.dtype == np.float32
    assert mean_average_precision(found, labels[4500:].T) > 0.85
    assert calibration_error(found, labels[4500:].T) < 0.02


def test_held_out_probabilities_do_not_flatter_random_labels():
    labels = np.random.default_rng(1).random((60, 4)) < 0.5
    held_out = train_linear(photos(np.zeros_like(labels)), labels).held_out
    assert mean_average_precision(held_out, labels.T) < labels.mean() + 0.1


def test_good_names_help_a_few_examples_and_meaningless_ones_do_no_harm():
    few, many = one_label_each(3, 3, 3, 3), one_label_each(50, 50, 50, 50)

    def precision(names):
        labeller = train_linear(photos(few, noise=0.35), few, name_vectors=names)
        return mean_average_precision(labeller.probabilities(photos(many, noise=0.35, seed=1)), many.T)

    assert precision(CONCEPTS) > precision(None) + 0.05
    assert precision(np.roll(CONCEPTS, 8, axis=1)) > precision(None) - 0.02


@pytest.mark.parametrize("counts", [(1, 1), (1, 20), (1, 1, 1, 1), (1, 2, 30, 30)])
def test_a_single_example_finds_its_kind(counts):
    labels, unseen = one_label_each(*counts), one_label_each(*[10] * len(counts))
    found = train_linear(photos(labels, noise=0.1), labels).probabilities(photos(unseen, noise=0.1, seed=1))
    assert mean_average_precision(found, unseen.T) > 0.99
    assert found[0, :10].mean() > found[0, 10:].mean() + 0.25


@pytest.mark.parametrize("count", [1, 2, 20])
def test_a_concept_without_negatives_ranks_by_likeness(count):
    labels = one_label_each(count)
    labeller = train_linear(photos(labels, noise=0.05), labels)
    found = labeller.probabilities(photos(one_label_each(10, 10), noise=0.05, seed=1))[0]
    assert found[:10].min() > 0.4
    assert found[10:].max() < 0.1


def test_a_concept_without_examples_is_unlikely_everywhere():
    labels = one_label_each(4, 0, 4)
    labeller = train_linear(photos(labels), labels, name_vectors=CONCEPTS[:3])
    np.testing.assert_allclose(labeller.probabilities(CONCEPTS)[1], 0.1, rtol=1e-5)


def test_identical_embeddings_give_the_base_rates():
    labels = one_label_each(40, 120)
    embeddings = photos(labels[:1]).repeat(160, axis=0)
    labeller = train_linear(embeddings, labels, name_vectors=CONCEPTS[:2])
    for found in labeller.probabilities(embeddings), labeller.held_out:
        np.testing.assert_allclose(found.T, [[0.25, 0.75]] * 160, atol=0.01)


def test_no_images_is_an_error():
    with pytest.raises(ValueError, match="at least one"):
        train_linear(CONCEPTS[:0], np.zeros((0, 2), dtype=bool))


def test_survives_storage_without_pickles(tmp_path):
    labels = one_label_each(5, 5)
    labeller = train_linear(photos(labels), labels)
    np.savez(tmp_path / "labeller.npz", **asdict(labeller))
    with np.load(tmp_path / "labeller.npz") as stored:
        restored = LinearLabeller(**{name: stored[name] for name in asdict(labeller)})
    np.testing.assert_array_equal(restored.probabilities(CONCEPTS), labeller.probabilities(CONCEPTS))


@given(
    arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 4))), st.sampled_from([0, 0.3]), st.booleans()
)
def test_any_labels_give_probabilities(labels, noise, named):
    embeddings = photos(labels, noise=noise)
    labeller = train_linear(embeddings, labels, name_vectors=CONCEPTS[: labels.shape[1]] if named else None)
    for found in labeller.probabilities(embeddings), labeller.held_out:
        assert found.shape == labels.T.shape
        assert ((found >= 0) & (found <= 1)).all()
