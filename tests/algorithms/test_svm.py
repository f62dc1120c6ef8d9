import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import LinearSVC

from lookalike.semantics.labellers import svm
from lookalike.semantics.labellers.intersection import intersection_kernel
from lookalike.semantics.labellers.platt import assign_folds
from lookalike.semantics.labellers.svm import (
    IntersectionSvm,
    SvmTrainer,
    held_out_scores,
    out_of_fold_scores,
)
from lookalike.semantics.labellers.svm_solvers import TOLERANCE, solve_on_kernel

either_solver = pytest.mark.parametrize("kernel_bytes", [svm.KERNEL_BYTES, 0], ids=["kernel", "map"])


def train_svm(histograms, labels, *, cost, **options):
    return SvmTrainer(histograms, labels, **options).fit(cost=cost)


def naive_kernel(left, right):
    return np.minimum(left[:, None], right).sum(axis=2, dtype=np.float64)


def pictures(count, *, seed=0):
    """Histograms of 12 bins and three overlapping concepts, each of which raises two bins."""
    rng = np.random.default_rng(seed)
    labels = rng.random((count, 3)) < 0.3
    counts = rng.poisson(2 + 8 * np.pad(labels.repeat(2, axis=1), ((0, 0), (0, 6))))
    return (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32), labels


def test_kernel_of_a_hand_computed_case():
    histograms = np.array([[1, 4, 0], [2, 1, 3]])
    assert intersection_kernel(histograms).tolist() == [[5, 2], [2, 6]]
    assert intersection_kernel(histograms, np.array([[0, 2, 2]])).tolist() == [[2], [3]]


@pytest.mark.parametrize(("rows", "columns", "bins"), [(1, 1, 1), (131, 67, 9), (7, 10, 6500), (0, 3, 4)])
def test_kernel_agrees_with_a_naive_one_across_tile_edges(rows, columns, bins):
    rng = np.random.default_rng(0)
    left, right = rng.random((rows, bins)), rng.random((columns, bins))
    np.testing.assert_allclose(intersection_kernel(left, right), naive_kernel(left, right), rtol=1e-5)
    np.testing.assert_allclose(intersection_kernel(left), naive_kernel(left, left), rtol=1e-5)


@either_solver
@pytest.mark.parametrize(("cost", "coefficient"), [(10, 1), (0.25, 0.25), (1e-4, 1e-4)])
def test_two_disjoint_histograms_give_the_hand_computed_svm(kernel_bytes, cost, coefficient):
    # The kernel is the identity, so the coefficients are +-min(1, cost) and the intercept is 0.
    model = train_svm(np.eye(2), np.array([[True], [False]]), cost=cost, kernel_bytes=kernel_bytes)
    scores = model.scores(np.array([[1, 0], [0, 1], [0.7, 0.3], [5, 0], [0, 0]]))
    np.testing.assert_allclose(scores[:, 0] / coefficient, [1, -1, 0.4, 1, 0], atol=2 * TOLERANCE)


@settings(deadline=None, derandomize=True, max_examples=25)
@given(st.integers(1, 50), st.sampled_from([0.1, 1.0, 30.0]), st.integers(0, 999))
def test_table_equals_the_kernel_expansion(count, cost, seed):
    histograms, labels = pictures(count, seed=seed)
    trainer = SvmTrainer(histograms, labels)
    vectors = trainer.rounded()
    # These fall between the levels, on them, and beyond the peaks.
    queries = np.vstack([pictures(300, seed=seed + 1)[0], vectors, 3 * histograms])
    scores, offset = trainer.fit(cost=cost).scores(queries), trainer.offset
    for concept, positive in enumerate(labels.T.copy()):
        coefficients, _ = solve_on_kernel(
            intersection_kernel(vectors), positive, np.arange(count), cost, offset
        )
        expansion = (naive_kernel(queries, vectors) + offset) @ coefficients
        np.testing.assert_allclose(scores[:, concept], expansion, atol=2e-5)


@either_solver
def test_agrees_with_liblinear_on_the_unary_code(kernel_bytes):
    histograms, labels = pictures(90)
    trainer = SvmTrainer(histograms, labels, kernel_bytes=kernel_bytes)
    model, vectors = trainer.fit(cost=3), trainer.rounded()
    levels = model.peaks[:, None] * svm.level_grid(model.tables.shape[1])
    unary = ((vectors[:, :, None] >= levels[:, 1:]) * np.sqrt(np.diff(levels))).reshape(90, -1)
    np.testing.assert_allclose(unary @ unary.T, naive_kernel(vectors, vectors), atol=1e-6)
    reference = LinearSVC(C=3, loss="hinge", intercept_scaling=trainer.offset**0.5, tol=1e-6, max_iter=10**5)
    expected = [reference.fit(unary, positive).decision_function(unary) for positive in labels.T]
    np.testing.assert_allclose(model.scores(vectors).T, expected, atol=0.03)


def test_kernel_and_explicit_map_agree_on_unseen_rows():
    (histograms, labels), (unseen, truth) = pictures(200), pictures(200, seed=1)
    on_kernel, on_map = SvmTrainer(histograms, labels), SvmTrainer(histograms, labels, kernel_bytes=0)
    scores = on_kernel.fit(cost=10).scores(unseen)
    np.testing.assert_allclose(on_map.fit(cost=10).scores(unseen), scores, atol=0.05)
    assert np.mean((scores > 0) == truth) > 0.95


def test_scores_from_one_kernel_agree_with_training_without_the_fold():
    histograms, labels = pictures(90)
    kernel, folds = intersection_kernel(histograms), assign_folds(labels, 3)
    scores = out_of_fold_scores(kernel, labels, folds, cost=3)
    for held in (folds == fold for fold in range(3)):
        refitted = train_svm(histograms[~held], labels[~held], cost=3)
        np.testing.assert_allclose(scores[held], refitted.scores(histograms[held]), atol=0.06)
        # The held-out rows' own labels have no say.
        flipped = labels ^ held[:, None]
        np.testing.assert_array_equal(held_out_scores(kernel, flipped, held, cost=3), scores[held])


def test_size_depends_on_the_budget_and_not_on_the_rows(monkeypatch):
    assert {train_svm(*pictures(count), cost=1).tables.shape for count in (5, 200)} == {(12, 64, 3)}
    monkeypatch.setattr(svm, "_TABLE_BYTES", 12 * 40 * 3 * 4)
    assert train_svm(*pictures(5), cost=1).tables.shape == (12, 32, 3)


def test_survives_a_round_trip_through_plain_arrays(tmp_path):
    histograms, labels = pictures(30)
    model = train_svm(histograms, labels, cost=5)
    np.savez(tmp_path / "svm.npz", **asdict(model))
    with np.load(tmp_path / "svm.npz", allow_pickle=False) as saved:
        np.testing.assert_array_equal(IntersectionSvm(**saved).scores(histograms), model.scores(histograms))


@either_solver
def test_concepts_with_one_example_none_or_no_negatives(kernel_bytes):
    histograms, _ = pictures(30)
    labels = np.stack([np.arange(30) == 4, np.zeros(30, bool), np.ones(30, bool)], axis=1)
    trainer = SvmTrainer(histograms, labels, kernel_bytes=kernel_bytes)
    np.testing.assert_array_equal(trainer.fit(cost=100).scores(histograms) > 0, labels)
    held_out = out_of_fold_scores(intersection_kernel(histograms), labels, np.arange(30) % 3, cost=100)
    np.testing.assert_allclose(held_out[4], [-1, -1, 1], atol=0.2)


@either_solver
def test_one_row(kernel_bytes):
    histograms = np.array([[0.25, 0.75]])
    trainer = SvmTrainer(histograms, np.array([[True, False]]), kernel_bytes=kernel_bytes)
    np.testing.assert_allclose(trainer.fit(cost=10).scores(histograms), [[1, -1]], atol=1e-6)


@either_solver
def test_empty_histograms_get_the_majority_label(kernel_bytes):
    labels = np.array([[True, False], [True, False], [False, True]])
    model = train_svm(np.zeros((3, 4)), labels, cost=10, kernel_bytes=kernel_bytes)
    np.testing.assert_allclose(model.scores(np.eye(2, 4)), [[1, -1], [1, -1]], atol=TOLERANCE)


@pytest.mark.parametrize(
    ("histograms", "rows", "message"),
    [([], 0, "at least one"), ([1], 2, "for each"), ([-1], 1, "negative"), ([np.nan], 1, "finite")],
)
def test_refuses_what_is_not_a_training_set(histograms, rows, message):
    with pytest.raises(ValueError, match=message):
        train_svm(np.reshape(histograms, (-1, 1)), np.ones((rows, 1), bool), cost=1)


def test_refuses_histograms_of_another_length():
    with pytest.raises(ValueError, match="12 bins, not 5"):
        train_svm(*pictures(5), cost=1).scores(np.ones((1, 5)))
    with pytest.raises(ValueError, match="cannot be compared"):
        intersection_kernel(np.ones((1, 12)), np.ones((1, 5)))


def test_importing_leaves_out_scikit_learn():
    modules = "lookalike.semantics.labellers.svm, lookalike.visual_words.ditc"
    program = f"import sys, {modules}; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
