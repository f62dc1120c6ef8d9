import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lookalike.semantics.labellers.platt import (
    assign_folds,
    fit_logistic,
    fit_platt,
    fit_pooled_platt,
    platt_probabilities,
    sigmoid,
)


def test_sigmoid_is_exact_in_the_tails_and_never_overflows():
    with np.errstate(over="raise"):
        values = sigmoid(np.array([-1e4, -50, 0, np.log(3), 1e4]))
    np.testing.assert_allclose(values, [0, np.exp(-50), 0.5, 0.75, 1])


def test_folds_share_out_every_concept():
    labels = np.eye(4, 3, dtype=bool).repeat([5, 10, 20, 3], axis=0)
    labels[:15, 2] = True
    folds = assign_folds(labels, 5)
    assert [labels[folds == fold].sum(axis=0).tolist() for fold in range(5)] == [[1, 2, 7]] * 5
    assert np.ptp(np.bincount(folds)) == 1


def test_folds_follow_the_seed():
    labels = np.ones((30, 1), dtype=bool)
    assert assign_folds(labels, seed=1).tolist() == assign_folds(labels, seed=1).tolist()
    assert assign_folds(labels, seed=1).tolist() != assign_folds(labels, seed=2).tolist()


def test_logistic_fit_recovers_the_curve_behind_its_targets():
    features = np.random.default_rng(0).normal(size=(50, 3))
    coefficients = np.array([2.0, -1.0, 0.5])
    np.testing.assert_allclose(
        fit_logistic(features, sigmoid(features @ coefficients)), coefficients, atol=1e-5
    )


def test_separable_scores_reach_platts_targets():
    scores = np.array([[5.0], [5.0], [5.0], [1.0], [1.0]])
    fitted = platt_probabilities(scores, *fit_platt(scores, scores > 3))
    np.testing.assert_allclose(fitted[:, 0], [4 / 5] * 3 + [1 / 4] * 2, atol=1e-6)


def test_each_concept_gets_its_own_curve():
    random = np.random.default_rng(0)
    scores = random.normal(size=(20_000, 2))
    labels = random.random(scores.shape) < sigmoid(scores * [1, 3] + [0.5, -2])
    np.testing.assert_allclose(fit_platt(scores, labels), [[1, 3], [0.5, -2]], atol=0.1)


@pytest.mark.parametrize("scores", [[0.0, 1.0, 2.0], [0.1, 0.1, 0.1]], ids=["backwards", "constant"])
def test_useless_scores_give_the_base_rate(scores):
    slopes, intercepts = fit_platt(np.array(scores)[:, None], np.array([[True], [False], [False]]))
    assert slopes[0] == 0
    assert sigmoid(intercepts)[0] == pytest.approx((2 / 3 + 1 / 4 + 1 / 4) / 3)


def test_a_rare_concept_with_an_unlucky_example_borrows_its_peers_slope():
    labels = np.eye(60, 7, dtype=bool)
    labels[20:, 6] = True
    scores = labels + np.random.default_rng(0).normal(0, 0.1, labels.shape)
    scores[0, 0] = -0.1
    own, pooled = fit_platt(scores, labels)[0], fit_pooled_platt(scores, labels)[0]
    together = fit_platt(scores[:, :6].reshape(-1, 1), labels[:, :6].reshape(-1, 1))[0]
    assert own[0] == 0
    assert pooled[0] == pytest.approx(5 / 6 * together[0])
    assert pooled[0] > 1
    assert pooled[6] == own[6]


@pytest.mark.parametrize("fit", [fit_platt, fit_pooled_platt])
@given(
    scores=arrays(np.float32, (8, 3), elements=st.floats(-100, 100, width=32)), labels=arrays(bool, (8, 3))
)
def test_fits_are_finite_and_never_reverse_a_ranking(fit, scores, labels):
    slopes, intercepts = fit(scores, labels)
    assert np.isfinite([slopes, intercepts]).all()
    assert (slopes >= 0).all()
