"""Eq. 1 of Costa Pereira and Vasconcelos (2012): class posteriors by multi-class logistic regression.

A row with several labels shares its target equally among them. Cross-validation chooses the penalty, and a
temperature that calibrates the posteriors (Guo, Pleiss, Sun and Weinberger 2017).
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Flags, Floats, Integers
from lookalike.parallel import product
from lookalike.rows import blocks
from lookalike.semantics.labellers.platt import assign_folds

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Features: TypeAlias = "Floats | csr_array"

# Strongest first, for features scaled to unit total variance.
PENALTIES = (3.0, 0.5, 0.08, 0.015)
FOLDS = 5
# The limits of L-BFGS.
STEPS = 60
MEMORY = 5
TOLERANCE = 1e-4

_SHARPNESSES = np.geomspace(0.25, 16, 25)
_EXAMPLES_KEPT = 5
# Lengthens the name vectors, so that moving along them costs next to no penalty.
_NAME_GAIN = 4.0
_HALVINGS = 20


@dataclass(frozen=True, eq=False)
class Classifier:
    """Logits are `weights` (c, d) @ features + `intercepts` (c,)."""

    weights: Floats
    intercepts: Floats

    def logits(self, features: Features) -> Floats:
        return product(features, self.weights.T) + self.intercepts

    def posteriors(self, features: "Features | Matrix") -> Floats:
        """Float32 (m, c): each row of `features` (m, d) as a point of the simplex."""
        posteriors = np.empty((features.shape[0], len(self.intercepts)), dtype=np.float32)
        for rows in blocks(len(posteriors)):
            block = features[rows]
            # BLAS rounds a row differently in each size of batch. From float64, that leaves no trace.
            block = block.astype(np.float64) if isinstance(block, np.ndarray) else block
            posteriors[rows] = np.exp(log_softmax(self.logits(block)))
        return posteriors


@dataclass(frozen=True, eq=False)
class Validated:
    """A `classifier`, its training rows' out-of-fold posteriors `held_out` (n, c), and their `loss`."""

    classifier: Classifier
    held_out: Floats
    loss: float


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def sample_rows(labels: Flags, eligible: Flags, limit: int, *, seed: int = 0) -> Integers:
    """At most `limit` random `eligible` (n,) rows, ascending, with a few of each class of `labels` (n, c)."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(eligible))
    turns = np.full(len(rows), _EXAMPLES_KEPT)  # every class's first example comes before any second one
    for column in labels.T:
        first = np.flatnonzero(column[rows])[:_EXAMPLES_KEPT]
        turns[first] = np.minimum(turns[first], np.arange(len(first)))
    return np.sort(rows[np.argsort(turns, kind="stable")[:limit]])


def train_classifier(
    features: Features, labels: Flags, *, name_vectors: Floats | None = None, seed: int = 0
) -> Validated:
    """Learn from `features` (n, d), dense or sparse, and `labels` (n, c), of which every row has some.

    The weights may move along `name_vectors` (c, d), the text vectors of the classes' names, almost for free.
    """
    features = features.astype(np.float32)
    folds = assign_folds(labels, FOLDS, seed=seed)
    tested = [folds == fold for fold in np.unique(folds)] if len(labels) > 1 else []
    regressions = [Regression(features[~rows], labels[~rows], name_vectors) for rows in tested]
    trials: list[tuple[float, float, float, Floats]] = []
    for penalty in PENALTIES:
        logits = np.zeros(labels.shape, dtype=np.float32)
        for rows, regression in zip(tested, regressions, strict=True):
            logits[rows] = regression.fit(penalty).logits(features[rows])
        trials.append((*_calibrate(logits, labels), penalty, logits))
        if len(trials) > 1 and trials[-1][0] >= trials[-2][0]:
            break
    loss, sharpness, penalty, logits = min(trials, key=lambda trial: trial[0])
    fitted = Regression(features, labels, name_vectors).fit(penalty)
    classifier = Classifier(sharpness * fitted.weights, sharpness * fitted.intercepts)
    return Validated(classifier, np.exp(log_softmax(sharpness * logits)), loss)


class Regression:
    """Cross-entropy + penalty / 2 * |parameters|^2, on float32 `features` centred and scaled to variance 1.

    Each fit starts from the last one. Centring is implicit, which keeps sparse features sparse.
    """

    def __init__(self, features: Features, labels: Flags, name_vectors: Floats | None = None) -> None:
        self.features, self.targets = features, label_shares(labels)
        self.mean = np.asarray(features.mean(axis=0), dtype=np.float32)
        variance = float((features * features).sum()) / len(labels) - float(self.mean @ self.mean)
        self.scale = variance**-0.5 if variance > 1e-6 else 0.0
        self.names = np.zeros((len(self.mean), labels.shape[1]), dtype=np.float32)
        if name_vectors is not None:
            self.names[:] = _NAME_GAIN * (name_vectors - name_vectors.mean(axis=0)).T
        # Intercepts are penalised towards the base rates, so a class with no example stays finite.
        self.base = np.log(self.targets.sum(axis=0) + 0.5)
        self.parameters: Floats = np.zeros(self.names.size + labels.shape[1] + 1, dtype=np.float32)

    def fit(self, penalty: float) -> Classifier:
        self.parameters = lbfgs(lambda parameters: self._objective(parameters, penalty), self.parameters)
        return self._classifier(self.parameters)

    def _classifier(self, parameters: Floats) -> Classifier:
        free, offsets, trust = parameters[: self.names.size], parameters[self.names.size : -1], parameters[-1]
        weights = self.scale * (free.reshape(self.names.shape) + trust * self.names)
        return Classifier(weights.T, self.base + offsets - self.mean @ weights)

    def _objective(self, parameters: Floats, penalty: float) -> tuple[float, Floats]:
        logs = log_softmax(self._classifier(parameters).logits(self.features))
        errors = np.exp(logs) - self.targets
        totals = errors.sum(axis=0)
        slopes = self.scale * (product(self.features.T, errors) - np.outer(self.mean, totals))
        gradient = np.concatenate([slopes.ravel(), totals, [np.vdot(slopes, self.names)]])
        loss = penalty / 2 * float(parameters @ parameters) - float(np.vdot(logs, self.targets))
        return loss, gradient + penalty * parameters


def label_shares(labels: Flags) -> Floats:
    """Rows of `labels` (n, c), none empty, as points of the simplex."""
    return (labels / labels.sum(axis=1, keepdims=True)).astype(np.float32)


def _calibrate(logits: Floats, labels: Flags) -> tuple[float, float]:
    """The least mean cross-entropy of a multiple of `logits`, and that multiple."""
    # Softened targets keep the multiple finite when the logits separate the classes.
    doubt = 1 / (len(labels) + 2)
    targets = (1 - doubt) * label_shares(labels) + doubt / labels.shape[1]
    return min(
        (-float(np.vdot(log_softmax(sharpness * logits), targets)) / len(labels), sharpness)
        for sharpness in _SHARPNESSES.tolist()
    )


def lbfgs(objective: Callable[[Floats], tuple[float, Floats]], point: Floats) -> Floats:
    """L-BFGS (Nocedal 1980), in float32.

    SciPy's, which scikit-learn's logistic regression also uses, spends longer on a step than sparse data do.
    With it a classifier of captions takes over three times as long: see `benchmarks.ris_solvers`.
    """
    value, gradient = objective(point)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)
    scale = 1 / max(float(np.linalg.norm(gradient)), 1.0)
    for _ in range(STEPS):
        step, shares = -gradient, []
        for moved, turned, curvature in reversed(history):
            shares.append(float(moved @ step) / curvature)
            step -= shares[-1] * turned
        step *= scale
        for moved, turned, curvature in history:
            step += (shares.pop() - float(turned @ step) / curvature) * moved
        for _ in range(_HALVINGS):
            lower, next_gradient = objective(point + step)
            if lower < value:
                break
            step /= 2
        else:
            break
        point, turned, gradient = point + step, next_gradient - gradient, next_gradient
        curvature, gain, value = float(step @ turned), value - lower, lower
        if curvature <= 0 or (history and gain < TOLERANCE * value):
            break
        history.append((step, turned, curvature))
        scale = curvature / float(turned @ turned)
    return point
