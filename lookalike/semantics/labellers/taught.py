"""A classifier from a handful of marks: Fisher's discriminant between the positives and the whole collection.

A few marks cannot calibrate it, so the boundary is a fixed share of the way from the average picture to a
typical positive, each positive being scored by the others alone.
"""

from collections.abc import Sequence

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Flags, Floats
from lookalike.semantics.labellers.linear import LinearLabeller

BACKGROUND = 4000  # images that estimate the collection's spread
SHRINKAGE = 20  # in mean variances
BOUNDARY = 0.6
REJECTIONS = 0.25  # their weight beside the positives
TYPICAL_LOGIT = 3.0


def spread_of(vectors: Matrix, *, seed: int = 0) -> tuple[Floats, Floats]:
    """The mean (d,) of `vectors` (n, d), and their shrunken inverse covariance (d, d)."""
    sample = vectors[np.sort(np.random.default_rng(seed).permutation(len(vectors))[:BACKGROUND])]
    mean = sample.mean(axis=0, dtype=np.float64)
    spread = (sample - mean).T @ (sample - mean) / len(sample)
    return mean, np.linalg.inv(spread + (SHRINKAGE * spread.diagonal().mean() + 1e-9) * np.eye(len(mean)))


def learn_from_marks(
    vectors: Matrix, marks: Sequence[tuple[Flags, Flags]], *, seed: int = 0
) -> LinearLabeller:
    """One classifier over unit `vectors` (n, d) for each concept's positive and negative rows (n,).

    A concept with fewer than two positives, or with ones that share nothing, finds nothing.
    """
    mean, precision = spread_of(vectors, seed=seed)
    weights = np.zeros((len(marks), len(mean)), np.float32)
    intercepts = np.full(len(marks), -2 * TYPICAL_LOGIT, np.float32)
    for concept, (positive, negative) in enumerate(marks):
        if len(liked := vectors[np.flatnonzero(positive)] - mean) < 2:
            continue
        rejected = vectors[np.flatnonzero(negative)] - mean
        away = REJECTIONS * rejected.sum(axis=0) / max(len(rejected), len(liked))
        others = (liked.sum(axis=0) - liked) / (len(liked) - 1)
        typical = ((others - away) @ precision * liked).sum(axis=1).mean()
        if typical > 0:
            slope = TYPICAL_LOGIT / ((1 - BOUNDARY) * typical)
            weights[concept] = slope * (liked.mean(axis=0) - away) @ precision
            intercepts[concept] = -weights[concept] @ mean - slope * BOUNDARY * typical
    return LinearLabeller(weights, intercepts, held_out=np.empty((len(marks), 0), np.float32))
