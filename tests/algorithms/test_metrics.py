import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from lookalike.evaluation.metrics import (
    accuracy,
    average_precision,
    calibration_error,
    mean_average_precision,
)


def test_average_precision_by_hand():
    relevant = np.array([False, True, True, False])
    assert average_precision(np.array([0.8, 0.9, 0.3, 0.1]), relevant) == pytest.approx((1 + 2 / 3) / 2)


def test_constant_scores_earn_the_base_rate_wherever_the_relevant_row_is():
    assert [average_precision(np.zeros(4), relevant) for relevant in np.eye(4, dtype=bool)] == [0.25] * 4


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=30))
def test_average_precision_agrees_with_scikit_learn(pairs):
    scores, relevant = map(np.array, zip(*pairs, (3, True), (2, False), strict=True))
    assert average_precision(scores, relevant) == pytest.approx(average_precision_score(relevant, scores))


def test_queries_with_nothing_relevant_are_left_out():
    scores = np.array([[2.0, 1.0]] * 3)
    relevant = np.array([[True, False], [False, True], [False, False]])
    assert mean_average_precision(scores, relevant) == 0.75
    assert np.isnan(average_precision(scores[2], relevant[2]))
    assert np.isnan(mean_average_precision(scores[2:], relevant[2:]))


def test_calibration_error_by_hand():
    # The low bin says 0.2 and gets 0.5; the high bin says 0.95 and gets 1.
    probabilities, outcomes = np.array([[0.1, 0.3], [0.9, 1.0]]), np.array([[False, True], [True, True]])
    assert calibration_error(probabilities, outcomes, bins=2) == pytest.approx((0.3 + 0.05) / 2)


def test_accuracy_accepts_any_label_of_an_image_and_skips_images_with_none():
    labels = np.array([[1, 1], [1, 0], [0, 0]], dtype=bool)
    assert accuracy(np.array([[0.1, 0.9], [0.1, 0.9], [0.9, 0.1]]), labels) == 0.5
