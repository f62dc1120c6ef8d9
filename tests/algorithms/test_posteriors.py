import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from lookalike.evaluation.metrics import accuracy
from lookalike.semantics.ris.posteriors import Regression, sample_rows, train_classifier
from lookalike.semantics.ris.qbse import correlation


def blobs(count, signal, dimensions=8):
    labels = np.eye(3, dtype=bool)[np.arange(count) % 3]
    features = np.random.default_rng(0).standard_normal((count, dimensions)).astype(np.float32)
    features[:, :3] += signal * labels
    return features, labels


@pytest.mark.parametrize("table", [np.asarray, csr_array])
def test_regression_matches_scikit_learn(table):
    features, labels = blobs(300, 1.5)
    scaled = features / np.sqrt(features.var(axis=0).sum())
    expected = LogisticRegression(C=2, tol=1e-8).fit(scaled, labels.argmax(axis=1)).predict_proba(scaled)
    posteriors = Regression(table(features), labels).fit(0.5).posteriors(table(features))
    np.testing.assert_allclose(posteriors, expected, atol=0.02)


def test_out_of_fold_posteriors_admit_that_noise_says_nothing():
    features, labels = blobs(90, 0, dimensions=300)
    fit = train_classifier(features, labels)
    assert accuracy(fit.classifier.posteriors(features), labels) > 0.9
    assert accuracy(fit.held_out, labels) < 0.5
    assert fit.held_out.max(axis=1).mean() < 0.5


def test_a_row_with_two_labels_shares_its_posterior():
    labels = np.repeat([[True, True, False], [False, False, True]], 20, axis=0)
    classifier = train_classifier(np.repeat(np.eye(2), 20, axis=0), labels).classifier
    np.testing.assert_allclose(classifier.posteriors(np.eye(2)), [[0.5, 0.5, 0], [0, 0, 1]], atol=0.03)


def test_name_vectors_help_when_examples_are_few():
    features, labels = blobs(600, 4, dimensions=200)
    alone, named = (
        accuracy(
            train_classifier(features[:12], labels[:12], name_vectors=names).classifier.posteriors(features),
            labels,
        )
        for names in (None, np.eye(3, 200))
    )
    assert named > max(0.95, alone + 0.05)


def test_a_sample_keeps_the_rare_class():
    labels = np.eye(2, dtype=bool)[(np.arange(1000) >= 998).astype(int)]
    rows = sample_rows(labels, np.arange(1000) % 2 == 1, 20)
    assert len(rows) == 20
    assert rows[-1] == 999
    assert (rows % 2 == 1).all()


def test_correlation_is_pearsons_and_zero_for_a_uniform_vector():
    vectors = np.random.default_rng(0).dirichlet(np.ones(7), 4)
    np.testing.assert_allclose(correlation(vectors, vectors), np.corrcoef(vectors), atol=1e-6)
    assert not correlation(np.full((1, 7), 1 / 7, np.float32), vectors).any()
