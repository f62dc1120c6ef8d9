"""Algorithm 1 of Costa Pereira and Vasconcelos (2012): per class, a linear map from images to their texts.

D (n, c) holds one class's image posteriors, A (n, c) their texts', and an operator H (c, c) makes DH near A.
"""

from collections.abc import Callable

import numba
import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.parallel import product

# The prior operator counts for this many examples.
RHO = 1.0

_STEPS = 500
_TOLERANCE = 1e-4
# Eq. 9 has many solutions when a class has fewer examples than there are classes. This picks a small one.
_RIDGE = 1e-8

Solver = Callable[[Floats, Floats], Floats]


def simplex_operator(images: Floats, texts: Floats, *, rho: float = RHO) -> Floats:
    """The H with rows in the simplex that minimises |DH - A|^2 + rho |H - H0|^2. H0 maps all to A's mean.

    Such an H keeps every point of the simplex inside it, not only the training points. Accelerated projected
    gradient (Beck and Teboulle 2009), with a step for each row of H from Gershgorin's bound on D'D.
    """
    images, texts = images.astype(np.float32), texts.astype(np.float32)
    prior = np.tile(texts.mean(axis=0), (images.shape[1], 1))
    gram = images.T @ images + rho * np.eye(len(prior), dtype=np.float32)
    bounds = gram.sum(axis=1, keepdims=True)
    pull = (images.T @ texts + rho * prior) / bounds
    # With few examples, two thin products cost less than one with D'D.
    thin = 2 * len(images) < len(prior)
    left, right = (images.T / bounds, images) if thin else (gram / bounds, None)
    operator, ahead = prior, prior.copy()
    for step in range(_STEPS):
        descent = (
            product(left, ahead) if right is None else product(left, right @ ahead) + rho / bounds * ahead
        )
        if _advance(operator, ahead, pull - descent, step / (step + 3)) < _TOLERANCE:
            break
    return operator


def quadratic_operator(images: Floats, texts: Floats) -> Floats:
    """Eq. 9 itself, by an interior-point solver: least |DH - A|^2 with the rows of DH in the simplex."""
    import clarabel
    from scipy import sparse

    images, texts = images.astype(np.float64), texts.astype(np.float64)
    # Rounding in float32 posteriors would make the equalities of Eq. 5 contradict each other.
    images /= images.sum(axis=1, keepdims=True)
    count, classes = images.shape
    # As in Eq. 7, x holds the columns of H. M's rows are ordered by class and not by example.
    m = sparse.kron(sparse.identity(classes), images, format="csc")
    s = sparse.csc_matrix(np.tile(images, classes))
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    solution = clarabel.DefaultSolver(
        sparse.triu(m.T @ m + _RIDGE * sparse.identity(classes**2), format="csc"),
        -(m.T @ texts.T.ravel()),
        sparse.vstack([s, -m], format="csc"),
        np.concatenate([np.ones(count), np.zeros(count * classes)]),
        [clarabel.ZeroConeT(count), clarabel.NonnegativeConeT(count * classes)],
        settings,
    ).solve()
    if solution.status not in (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved):
        raise ArithmeticError(f"The solver of Eq. 9 stopped with {solution.status}.")
    return np.reshape(solution.x, (classes, classes)).T


def learn_operators(images: Floats, texts: Floats, labels: Flags, solve: Solver = simplex_operator) -> Floats:
    """Float32 (c, c, c): each class's H, from the rows of `images` and `texts` (n, c) that have its label.

    A class with no example maps everything to its own corner of the simplex.
    """
    classes = labels.shape[1]
    operators = np.zeros((classes, classes, classes), dtype=np.float32)
    for label, rows in enumerate(labels.T):
        if rows.any():
            operators[label] = solve(images[rows], texts[rows])
        else:
            operators[label, :, label] = 1
    return operators


@numba.njit(cache=True, nogil=True, fastmath=True)
def _advance(operator: Floats, ahead: Floats, step: Floats, momentum: float) -> float:
    """Set `operator` to `ahead + step` projected on the simplex, and look `ahead` of it. Returns the change.

    A row's projection subtracts one threshold and clips at zero. Michelot (1986) finds it without sorting.
    """
    change = 0.0
    for row in range(len(operator)):
        values = ahead[row]
        values += step[row]
        threshold, count = (values.sum() - 1.0) / len(values), len(values)
        while True:
            total, above = 0.0, 0
            for value in values:
                total += value if value > threshold else 0.0
                above += value > threshold
            threshold = (total - 1) / above
            if above >= count:
                break
            count = above
        squares = 0.0
        for column in range(len(values)):
            projected = max(values[column] - threshold, 0.0)
            squares += (projected - operator[row, column]) ** 2
            values[column] = projected + momentum * (projected - operator[row, column])
            operator[row, column] = projected
        change = max(change, squares)
    return change**0.5
