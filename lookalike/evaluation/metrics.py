"""Measures of a ranking and of a set of probabilities."""

import numpy as np

from lookalike.arrays import Flags, Floats


def average_precision(scores: Floats, relevant: Flags) -> float:
    """Mean of the precision at each `relevant` (n,) item, ranking by `scores` (n,), highest first.

    Tied items all take the precision at the end of their tie, so the order of the rows cannot flatter a
    method. With nothing relevant the measure is undefined, and the result is NaN.
    """
    if not relevant.any():
        return float("nan")
    hits = np.sort(scores[relevant])
    retrieved = len(scores) - np.searchsorted(np.sort(scores), hits)
    correct = len(hits) - np.searchsorted(hits, hits)
    return float(np.mean(correct / retrieved))


def mean_average_precision(scores: Floats, relevant: Flags) -> float:
    """Mean over the queries that have a relevant item; both arrays are (queries, n). NaN if none has."""
    values = [
        average_precision(row, truth) for row, truth in zip(scores, relevant, strict=True) if truth.any()
    ]
    return float(np.mean(values)) if values else float("nan")


def top_hits(probabilities: Floats, labels: Flags) -> Flags:
    """Whether each row's likeliest class in `probabilities` (n, c) is among its `labels` (n, c)."""
    return labels[np.arange(len(labels)), probabilities.argmax(axis=1)]


def accuracy(probabilities: Floats, labels: Flags) -> float:
    """The share of `top_hits` among the rows that have a label."""
    return float(top_hits(probabilities, labels)[labels.any(axis=1)].mean())


def calibration_error(probabilities: Floats, outcomes: Flags, *, bins: int = 10) -> float:
    """Expected calibration error (Naeini, Cooper and Hauskrecht 2015) of two arrays of one shape.

    The gap between the mean probability and the share of true outcomes in each of `bins` equal-width bins,
    weighted by the share of the values that fall in it.
    """
    values = probabilities.astype(np.float64).ravel()
    which = np.minimum((values * bins).astype(np.intp), bins - 1)
    return float(np.abs(np.bincount(which, weights=values - outcomes.ravel())).sum() / values.size)
