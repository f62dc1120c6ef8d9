"""The text-to-image translator (Qi, Aggarwal and Huang 2011), in our reading: the original was not at hand.

Per class, a matrix S scores text x against image z as x'Sz. An image's score is f(z) = m'Sz, where m is the
class's mean text less the mean of the others. With signs y, S minimises

    gamma * mean(log(1 + exp(-y f(z)))) + mu * mean over pairs of exp(-x'Sz) + trace norm of S.
"""

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.semantics.labellers.platt import assign_folds, sigmoid
from lookalike.semantics.ris.posteriors import Features
from lookalike.semantics.ris.validation import Trial

# The pairs of gamma and mu that validation chooses among.
WEIGHTS = ((30.0, 3.0), (100.0, 10.0), (100.0, 100.0), (1000.0, 10.0))

# Every step takes a singular value decomposition, so S works between principal components.
_TEXT_AXES = 32
_IMAGE_AXES = 128
_STEPS = 40
_HALVINGS = 30
_LARGEST_EXPONENT = 50.0


def tti_confidences(
    images: Floats, paired: Floats, texts: Features, labels: Flags, *, seed: int = 0
) -> Floats:
    """Class confidences (n, c) of `images` (n, d).

    The lesson is `paired` (t, d) images with their `texts` (t, f) and `labels` (t, c).
    """
    axes = _axes(paired, _IMAGE_AXES, seed)
    images, paired = (_normalise(rows @ axes, paired @ axes) for rows in (images, paired))
    reduced = texts @ _axes(texts, _TEXT_AXES, seed)
    reduced = _normalise(reduced, reduced)
    held = assign_folds(labels, 3, seed=seed) == 0

    # The fit weighs a class and the rest alike, so a confidence needs the class's prior odds back.
    odds = np.log((labels.sum(axis=0) + 1) / ((~labels).sum(axis=0) + 1))

    def validate(weights: tuple[float, float]) -> float:
        scores = sigmoid(
            odds + paired[held] @ _scorers(paired[~held], reduced[~held], labels[~held], *weights)
        )
        return float(Trial(scores, labels[held], seed).precisions(scores).sum())

    return sigmoid(odds + images @ _scorers(paired, reduced, labels, *max(WEIGHTS, key=validate)))


def fit_translator(
    images: Floats, texts: Floats, members: Flags, *, gamma: float, mu: float, steps: int = _STEPS
) -> tuple[Floats, Floats]:
    """S (f, d) and m (f,) for the class of `members` (t,), from `images` (t, d) and `texts` (t, f).

    Accelerated proximal gradient with backtracking (Beck and Teboulle 2009). The class and the rest weigh
    the same in the first mean.
    """
    signs = np.where(members, 1.0, -1.0)
    shares = 0.5 / np.where(members, members.sum(), (~members).sum())
    summary = 2 * (signs * shares) @ texts

    def smooth(translator: Floats) -> tuple[float, Floats]:
        margins = signs * (images @ (summary @ translator))
        exponents = np.minimum(-np.einsum("tf,tf->t", texts, images @ translator.T), _LARGEST_EXPONENT)
        mismatches = mu * np.exp(exponents) / len(texts)
        pulls = gamma * shares * signs * sigmoid(-margins)
        gradient = -np.outer(summary, pulls @ images) - (texts.T * mismatches) @ images
        return float(gamma * shares @ np.logaddexp(0, -margins) + mismatches.sum()), gradient

    translator: Floats = np.zeros((texts.shape[1], images.shape[1]))
    ahead, rate = translator, 1.0
    for step in range(steps):
        value, gradient = smooth(ahead)
        for _ in range(_HALVINGS):
            left, values, right = np.linalg.svd(ahead - rate * gradient, full_matrices=False)
            shrunk = (left * np.maximum(values - rate, 0)) @ right
            move = shrunk - ahead
            if smooth(shrunk)[0] <= value + np.vdot(gradient, move) + np.vdot(move, move) / (2 * rate):
                break
            rate /= 2
        translator, ahead = shrunk, shrunk + step / (step + 3) * (shrunk - translator)
    return translator, summary


def _scorers(images: Floats, texts: Floats, labels: Flags, gamma: float, mu: float) -> Floats:
    """(d, c): each class's S'm."""
    fits = (fit_translator(images, texts, members, gamma=gamma, mu=mu) for members in labels.T)
    return np.stack([summary @ translator for translator, summary in fits], axis=1)


def _axes(features: Features, count: int, seed: int) -> Floats:
    from sklearn.utils.extmath import randomized_svd

    return randomized_svd(features, min(count, *features.shape), random_state=seed)[2].T


def _normalise(features: Floats, training: Floats) -> Floats:
    centred = features - training.mean(axis=0, dtype=np.float64)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
