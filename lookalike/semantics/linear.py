"""Concept probabilities learned from labelled images: one ridge regression per concept on the embeddings.

Ridge regression has its leave-one-out predictions in closed form (Rifkin and Lippert 2007): leaving row i out
divides its residual by 1 - h_i, where h_i is the row's leverage. So one eigendecomposition serves every
concept, every penalty and every fold.
"""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.semantics.calibration import fit_platt, sigmoid

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)


@dataclass(frozen=True, eq=False)
class LinearLabeller:
    """Calibrated one-vs-rest classifiers: logits are `weights` (c, d) @ embedding + `intercepts` (c,).

    `held_out` (c, n) holds the training rows' probabilities, each from a fit that did not see that row.
    """

    weights: Floats
    intercepts: Floats
    held_out: Floats

    def probabilities(self, embeddings: Floats) -> Floats:
        """Float32 (c, n): the probability that each of `embeddings` (n, d) shows each concept."""
        logits = self.weights @ embeddings.T + self.intercepts[:, None]
        return sigmoid(logits).astype(np.float32, copy=False)


def train_linear(embeddings: Floats, labels: Flags, *, seed: int = 0) -> LinearLabeller:
    """Fit a labeller to unit `embeddings` (n, d) and `labels` (n, c)."""
    mean = embeddings.mean(axis=0, dtype=np.float64)
    centred = embeddings - mean
    spectrum, basis = np.linalg.eigh(centred.T @ centred)
    rotated = centred @ basis
    targets = labels - labels.mean(axis=0)
    moments = rotated.T @ targets

    def residuals(penalty: float) -> Floats:
        gain = 1 / (spectrum + penalty)
        leverage = rotated**2 @ gain + 1 / len(labels)
        return (targets - rotated @ (gain[:, None] * moments)) / (1 - leverage)[:, None]

    penalty = min(PENALTIES, key=lambda value: float(np.mean(residuals(value) ** 2)))
    scores = labels - residuals(penalty)
    slopes, intercepts = fit_platt(scores, labels)
    weights = (basis @ (moments / (spectrum + penalty)[:, None])).T
    return LinearLabeller(
        weights=(weights * slopes[:, None]).astype(np.float32),
        intercepts=((labels.mean(axis=0) - weights @ mean) * slopes + intercepts).astype(np.float32),
        held_out=sigmoid(scores * slopes + intercepts).T.astype(np.float32),
    )
