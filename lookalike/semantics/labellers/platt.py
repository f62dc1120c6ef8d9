"""From a classifier's scores to probabilities: cross-validation folds and Platt scaling."""

import numpy as np

from lookalike.arrays import Flags, Floats, Integers

_TOLERANCE = 1e-9
_PRECISION = {"ftol": 1e-14, "gtol": 1e-9}  # a rare concept's mean loss is tiny, and so is its gradient
# Concepts with fewer than 2 ** _POOLED_BANDS examples borrow from their peers' fit, which counts as
# _PEER_EXAMPLES examples and reads at most about _POOLED_SCORES scores.
_POOLED_BANDS = 5
_PEER_EXAMPLES = 5
_POOLED_SCORES = 500_000


def sigmoid(logits: Floats) -> Floats:
    """As `scipy.special.expit`, which a search would have to wait to import."""
    small = np.exp(-np.abs(logits))
    return np.where(logits >= 0, 1, small) / (1 + small)


def assign_folds(labels: Flags, count: int = 5, *, seed: int = 0) -> Integers:
    """A fold number below `count` for each row of `labels` (n, c): shape (n,).

    Rows are grouped by their rarest label and dealt out in turn, which spreads each concept's examples over
    the folds and keeps the folds' sizes within one of each other.
    """
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_rarity = labels[:, np.argsort(labels.sum(axis=0), kind="stable")]
    group = np.where(by_rarity.any(axis=1), by_rarity.argmax(axis=1), -1)
    order = shuffled[np.argsort(group[shuffled], kind="stable")]
    folds = np.empty(len(labels), dtype=np.intp)
    folds[order] = np.arange(len(labels)) % count
    return folds


def fit_logistic(features: Floats, targets: Floats) -> Floats:
    """Coefficients (f,) of least cross-entropy between `sigmoid(features (n, f) @ them)` and `targets` (n,).

    Targets lie anywhere in [0, 1], which scikit-learn's classifiers do not allow.
    """
    from scipy.optimize import minimize

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        logits = features @ coefficients
        loss = np.mean(np.logaddexp(0, logits) - targets * logits)
        return float(loss), (sigmoid(logits) - targets) @ features / len(targets)

    start = np.zeros(features.shape[1])
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=_PRECISION).x


def fit_platt(scores: Floats, labels: Flags) -> tuple[Floats, Floats]:
    """Slopes (c,) and intercepts (c,) that calibrate out-of-fold `scores` (n, c) against `labels` (n, c).

    Platt (1999), with his softened targets, which keep the fit finite when the scores separate the classes.
    A slope is never negative: scores that run against their labels give every image the base rate.
    """
    slopes, intercepts = np.zeros((2, labels.shape[1]))
    for concept in range(labels.shape[1]):
        slopes[concept], intercepts[concept] = _fit_one(
            scores[:, concept].astype(np.float64), labels[:, concept]
        )
    return slopes, intercepts


def fit_pooled_platt(scores: Floats, labels: Flags) -> tuple[Floats, Floats]:
    """As `fit_platt`, for scores that share one scale: rare concepts lean on a fit to their peers together.

    Two examples cannot fix a curve. Peers have the same number of examples to within a power of two, because
    regularisation shrinks a concept's scores more the fewer examples it has.
    """
    slopes, intercepts = fit_platt(scores, labels)
    examples = labels.sum(axis=0)
    for band in range(_POOLED_BANDS):
        peers = np.flatnonzero((examples >> band == 1) & (examples < len(labels)))
        if len(peers) > 1:
            read = peers[: _POOLED_SCORES // len(labels) + 1]
            slope, intercept = _fit_one(scores[:, read].astype(np.float64).ravel(), labels[:, read].ravel())
            borrowed = _PEER_EXAMPLES / (_PEER_EXAMPLES + examples[peers])
            slopes[peers] += borrowed * (slope - slopes[peers])
            intercepts[peers] += borrowed * (intercept - intercepts[peers])
    return slopes, intercepts


def platt_probabilities(scores: Floats, slopes: Floats, intercepts: Floats) -> Floats:
    """Probabilities (n, c) for `scores` (n, c), from either kind of Platt fit."""
    return sigmoid(scores * slopes + intercepts)


def _fit_one(scores: Floats, labels: Flags) -> tuple[float, float]:
    positives = int(labels.sum())
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (len(labels) - positives + 2))
    centre, spread = scores.mean(), scores.std()
    # The loss is convex, so the best slope is positive exactly when the positives score higher on average.
    if 0 < positives < len(labels) and scores[labels].mean() - centre > _TOLERANCE * (abs(centre) + spread):
        features = np.stack([(scores - centre) / spread, np.ones_like(scores)]).T
        slope, intercept = fit_logistic(features, targets)
        return max(slope, 0.0) / spread, intercept - slope * centre / spread
    rate = targets.mean()
    return 0.0, float(np.log(rate / (1 - rate)))
