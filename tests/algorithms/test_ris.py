import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from lookalike.semantics.ris.operators import learn_operators, quadratic_operator, simplex_operator
from lookalike.semantics.ris.regularisation import MOST_OPERATORS, Regulariser
from lookalike.semantics.ris.tti import fit_translator


def pairs(count, classes, seed=0):
    random = np.random.default_rng(seed)
    return random.dirichlet(np.ones(classes), count), random.dirichlet(np.full(classes, 0.15), count)


def slsqp(objective, constrained, classes):
    """The H of least `objective` for which the rows of `constrained @ H` lie in the simplex."""
    shape = (classes, classes)
    # SLSQP needs independent equalities.
    spanning = constrained[:classes]
    result = minimize(
        lambda x: objective(x.reshape(shape)),
        np.full(classes**2, 1 / classes),
        method="SLSQP",
        constraints=[
            {"type": "ineq", "fun": lambda x: (constrained @ x.reshape(shape)).ravel()},
            {"type": "eq", "fun": lambda x: spanning @ x.reshape(shape).sum(axis=1) - 1},
        ],
        options={"ftol": 1e-12, "maxiter": 500},
    )
    assert result.success
    return result.x.reshape(shape)


@pytest.mark.parametrize(("count", "classes"), [(6, 3), (12, 3), (9, 4)])
def test_equation_9_matches_an_independent_solver(count, classes):
    images, texts = pairs(count, classes)
    expected = slsqp(lambda h: np.sum((images @ h - texts) ** 2), images, classes)
    assert (images @ np.linalg.lstsq(images, texts)[0]).min() < 0, "the constraints must matter"
    np.testing.assert_allclose(quadratic_operator(images, texts), expected, atol=2e-3)


def test_equation_9_fits_a_small_class_exactly_and_leaves_the_simplex_elsewhere():
    images, texts = pairs(4, 5)
    operator = quadratic_operator(images, texts)
    np.testing.assert_allclose(images @ operator, texts, atol=1e-3)
    assert operator.min() < -0.1


@pytest.mark.parametrize(("count", "classes", "rho"), [(30, 4, 1.0), (2, 5, 0.05), (8, 3, 0.01)])
def test_the_simplex_operator_matches_an_independent_solver(count, classes, rho):
    images, texts = pairs(count, classes)

    def objective(h):
        return np.sum((images @ h - texts) ** 2) + rho * np.sum((h - texts.mean(axis=0)) ** 2)

    expected = slsqp(objective, np.eye(classes), classes)
    np.testing.assert_allclose(simplex_operator(images, texts, rho=rho), expected, atol=5e-3)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    classes=st.integers(1, MOST_OPERATORS + 8),
    count=st.integers(1, 60),
    spread=st.sampled_from([0.01, 0.3, 100.0]),
    seed=st.integers(0, 2**32 - 1),
)
def test_every_regularised_vector_lies_in_the_simplex(classes, count, spread, seed):
    random = np.random.default_rng(seed)
    images, texts, unseen, their_texts = random.dirichlet(np.full(classes, spread), (4, count))
    regulariser = Regulariser(
        learn_operators(images, texts, random.random(images.shape) < 0.1), images, texts
    )
    corners = np.eye(classes)
    for points, weights in ((unseen, their_texts), (unseen, None), (corners, None), (corners, corners[::-1])):
        regularised = regulariser.regularise(points, weights)
        assert regularised.min() >= 0
        np.testing.assert_allclose(regularised.sum(axis=1), 1, atol=1e-5)


def test_algorithm_2_by_hand():
    operators = np.array([[[1, 0], [0.5, 0.5]], [[0, 1], [0, 1]]])
    regulariser = Regulariser(operators, np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([[1, 0], [0.5, 0.5]]))
    image = np.array([[0.4, 0.6]])
    # The operators give (0.7, 0.3) and (0, 1), and the nearest training image is the second.
    np.testing.assert_allclose(regulariser.regularise(image), [[0.35, 0.65]], atol=1e-6)
    np.testing.assert_allclose(
        regulariser.regularise(image, np.array([[0.9, 0.1]])), [[0.63, 0.37]], atol=1e-6
    )


def test_the_translator_minimises_its_objective():
    random = np.random.default_rng(0)
    members = np.arange(12) < 4
    images, texts = (0.5 * random.standard_normal((12, 2)) + members[:, None] - 0.3 for _ in range(2))
    summary = texts[members].mean(axis=0) - texts[~members].mean(axis=0)

    def objective(entries):
        s = entries.reshape(2, 2)
        scores = images @ s.T @ summary
        logistic = (np.logaddexp(0, -scores[members]).mean() + np.logaddexp(0, scores[~members]).mean()) / 2
        mismatch = np.mean([np.exp(-x @ s @ z) for x, z in zip(texts, images, strict=True)])
        return 20 * logistic + 3 * mismatch + np.linalg.norm(s, "nuc")

    translator, m = fit_translator(images, texts, members, gamma=20, mu=3)
    np.testing.assert_allclose(m, summary)
    assert objective(translator) <= minimize(objective, np.ones(4), method="Nelder-Mead").fun + 1e-3
