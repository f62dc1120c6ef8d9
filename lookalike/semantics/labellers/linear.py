"""Concept probabilities learned from labelled images: one ridge regression per concept on the embeddings.

A concept's weights w minimise |Xw + b - y|^2 + penalty * |w - trust * t|^2, where t is the text vector of its
name, so that a concept with few examples stays near its zero-shot classifier.

Leaving row i out divides its residual by 1 - h_i, where h_i is the row's leverage (Rifkin and Lippert 2007).
So one eigendecomposition gives every leave-one-out score, for every concept and every penalty.
"""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.parallel import product
from lookalike.rows import blocks
from lookalike.semantics.labellers.platt import fit_pooled_platt, platt_probabilities, sigmoid

PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)

_VALIDATION_ROWS = 4096
# Leaving out a concept's only example leaves nothing to learn from, and leaving it in flatters the fit.
# Its score for calibration lies this share of the way from the first to the second.
_LONE_SHARE = 0.4
# Logits per unit of cosine, for a concept that has no negatives to calibrate on.
_ONE_CLASS_SLOPE = 15.0


@dataclass(frozen=True, eq=False)
class LinearLabeller:
    """Calibrated one-vs-rest classifiers: logits are `weights` (c, d) @ embedding + `intercepts` (c,).

    `held_out` (c, n) holds the training rows' probabilities, each from weights fitted without that row.
    """

    weights: Floats
    intercepts: Floats
    held_out: Floats

    def probabilities(self, embeddings: Floats) -> Floats:
        """Float32 (c, n): the probability that each of `embeddings` (n, d) shows each concept."""
        logits = self.weights @ embeddings.T + self.intercepts[:, None]
        return sigmoid(logits).astype(np.float32, copy=False)


def train_linear(
    embeddings: Floats, labels: Flags, *, name_vectors: Floats | None = None, seed: int = 0
) -> LinearLabeller:
    """Fit a labeller to unit `embeddings` (n, d) and `labels` (n, c); a row may have any number of labels.

    `name_vectors` (c, d) are the `concept_vectors` of the concepts' names. Cross-validation decides how far
    to trust them, so names that mean nothing do no harm. `seed` picks the validation rows of a large set.
    """
    if not len(labels):
        raise ValueError("Training needs at least one labelled image.")
    concepts, count = labels.shape[1], len(labels)
    weights = np.zeros((concepts, embeddings.shape[1]), dtype=np.float32)
    intercepts = np.zeros(concepts, dtype=np.float32)
    held_out = np.zeros((concepts, count), dtype=np.float32)
    if count > 1:
        names = weights if name_vectors is None else name_vectors
        weights[:], intercepts[:], held_out[:] = _one_vs_rest(_Ridge(embeddings, labels, names), seed)
    if (universal := labels.all(axis=0)).any():
        weights[universal], intercepts[universal], held_out[universal] = _one_class(embeddings)
    # A concept with no example is as likely as the rule of succession says.
    absent = ~labels.any(axis=0)
    weights[absent], intercepts[absent], held_out[absent] = 0, -np.log(count + 1), 1 / (count + 2)
    return LinearLabeller(weights, intercepts, held_out)


class _Ridge:
    """The regression in the eigenbasis of the centred embeddings, where a penalty only rescales axes."""

    def __init__(self, embeddings: Floats, labels: Flags, names: Floats) -> None:
        self.embeddings, self.labels = embeddings, labels
        self.mean = embeddings.mean(axis=0, dtype=np.float64)
        self.rates = labels.mean(axis=0)
        scatter = np.zeros((len(self.mean), len(self.mean)))
        moments = np.zeros((len(self.mean), len(self.rates)))
        for rows in blocks(len(labels)):
            centred = embeddings[rows] - self.mean
            scatter += centred.T @ centred
            moments += product(centred.T, labels[rows].astype(float))
        self.spectrum, self.basis = np.linalg.eigh(scatter)
        self.moments, self.names = self.basis.T @ moments, self.basis.T @ names.T

    def rotated(self, rows: slice | Integers) -> Floats:
        return product(self.embeddings[rows] - self.mean, self.basis)

    def leverages(self, rotated: Floats, penalty: float) -> Floats:
        return (rotated**2 @ (1 / (self.spectrum + penalty)) + 1 / len(self.labels))[:, None]

    def weights(self, penalty: float) -> tuple[Floats, Floats]:
        """The weights (d, c) with no trust in the names, and what each unit of trust adds to them."""
        gains = (1 / (self.spectrum + penalty))[:, None]
        return gains * self.moments, penalty * gains * self.names

    def choose(self, rows: Integers) -> tuple[float, float]:
        """The penalty and the trust with the least leave-one-out squared error on `rows`."""
        rotated, targets = self.rotated(rows), self.labels[rows] - self.rates
        trials = []
        for penalty in PENALTIES:
            learned, named = self.weights(penalty)
            kept = 1 - self.leverages(rotated, penalty)
            residuals, pull = (targets - product(rotated, learned)) / kept, product(rotated, named) / kept
            # Residuals are linear in the trust, so its best value has a closed form.
            energy = float(np.sum(pull**2))
            trust = max(0.0, float(np.sum(residuals * pull)) / energy) if energy > 1e-12 else 0.0
            trials.append((float(np.sum((residuals - trust * pull) ** 2)), penalty, trust))
        return min(trials)[1:]

    def scores(self, weights: Floats, penalty: float) -> tuple[Floats, Floats]:
        """Each row's leave-one-out scores (n, c), and the scores to calibrate on, for `weights` (d, c)."""
        count = len(self.labels)
        held_out, calibrating = np.empty((2, *self.labels.shape), dtype=np.float32)
        examples = self.labels.sum(axis=0)
        for rows in blocks(count):
            rotated, labels = self.rotated(rows), self.labels[rows]
            targets, fitted = labels - self.rates, product(rotated, weights)
            residuals = (targets - fitted) / (1 - self.leverages(rotated, penalty))
            # Leaving a row out also shifts the base rate against its label. That is noise for a rare concept,
            # so the score keeps the base rate of all rows.
            scores = labels - residuals + targets / (count - 1)
            lone = np.where(labels, examples, count - examples) == 1
            held_out[rows] = scores
            calibrating[rows] = scores + _LONE_SHARE * lone * (fitted + self.rates - scores)
        return held_out, calibrating


def _one_vs_rest(ridge: _Ridge, seed: int) -> tuple[Floats, Floats, Floats]:
    penalty, trust = ridge.choose(
        np.random.default_rng(seed).permutation(len(ridge.labels))[:_VALIDATION_ROWS]
    )
    learned, named = ridge.weights(penalty)
    rotated_weights = learned + trust * named
    held_out, calibrating = ridge.scores(rotated_weights, penalty)
    slopes, intercepts = fit_pooled_platt(calibrating, ridge.labels)
    for rows in blocks(len(held_out)):
        held_out[rows] = platt_probabilities(held_out[rows], slopes, intercepts)
    weights = (ridge.basis @ rotated_weights).T
    return weights * slopes[:, None], (ridge.rates - weights @ ridge.mean) * slopes + intercepts, held_out.T


def _one_class(embeddings: Floats) -> tuple[Floats, float, Floats]:
    """Scores a concept that every row has by mean cosine to them; a typical row gets Platt's target."""
    count = len(embeddings)
    mean = embeddings.mean(axis=0)
    to_others = (count * (embeddings @ mean) - 1) / (count - 1) if count > 1 else np.ones(1)
    intercept = float(np.log(count + 1) - _ONE_CLASS_SLOPE * to_others.mean())
    return _ONE_CLASS_SLOPE * mean, intercept, sigmoid(_ONE_CLASS_SLOPE * to_others + intercept)
