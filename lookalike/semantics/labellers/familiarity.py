"""None of these: lowering a learned concept's probability for pictures that are unlike its examples.

A classifier knows only the pictures that it was given. Between buses, cats and dogs, a boat is a bus. So a
picture must also pass two tests that need no counterexamples. It must stand out from the whole collection as
the examples do, and its *profile*, which says what everyday things it shows, must be near theirs.
"""

from dataclasses import dataclass

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Flags, Floats, Integers
from lookalike.semantics.labellers.taught import spread_of

# A test's boundary lies below the typical example by the greatest of three margins: a share of the way to the
# other pictures, some standard deviations of the examples, and for profiles a least cosine.
_SHARE, _DEVIATIONS, _LEAST_MARGIN = 0.45, 1.7, 0.25
_FALL = 8.0  # in nats, for each margin by which a picture misses the boundary
_MOST_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Two linear tests for each of c concepts. A picture passes where both are positive."""

    axes: Floats  # (b, d): they give the profile. Empty without an image-text model
    vector_weights: Floats  # (c, d)
    profile_weights: Floats  # (c, b)
    intercepts: Floats  # (2, c)

    def factors(self, vectors: Floats) -> Floats:
        """Float32 (c, n) in [0, 1], for unit `vectors` (n, d): 1 where a picture passes."""
        vectors = vectors.astype(np.float64)  # the steep fall would magnify rounding errors
        scores = np.array(
            [self.vector_weights @ vectors.T, self.profile_weights @ _profiles(self.axes, vectors).T]
        )
        return np.exp(_FALL * (scores + self.intercepts[..., None]).min(axis=0, initial=0), dtype=np.float32)


def learn_familiarity(
    vectors: Matrix, rows: Integers, labels: Flags, background: Floats | None
) -> Familiarity:
    """From a collection's unit `vectors` (n, d), and the `labels` (m, c) of those at `rows` (m,).

    `background` is as in `ZeroShot`. Every picture passes for a concept with fewer than two examples, as
    nothing says how much they vary.
    """
    taken = np.sort(np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS])
    sample, (mean, precision) = vectors[rows[taken]], spread_of(vectors)
    axes = sample[:0] if background is None else background - background.mean(axis=0)
    centred, profiles = sample - mean, _profiles(axes, sample)
    by_vector, by_profile = (np.zeros((labels.shape[1], len(each)), np.float32) for each in (mean, axes))
    intercepts = np.zeros((2, labels.shape[1]), np.float32)
    for concept, own in enumerate(labels[taken].T):
        if np.count_nonzero(own) < 2:
            continue
        by_vector[concept], intercept = _test(centred[own], centred[own] @ precision, 0, 0)
        intercepts[0, concept] = intercept - by_vector[concept] @ mean
        others = None if own.all() else profiles[~own].mean(axis=0) @ profiles[own].mean(axis=0)
        by_profile[concept], intercepts[1, concept] = _test(
            profiles[own], profiles[own], others, _LEAST_MARGIN
        )
    return Familiarity(axes, by_vector, by_profile, intercepts)


def _test(examples: Floats, directions: Floats, others: float | None, least: float) -> tuple[Floats, float]:
    """Weights along the mean of `directions` (k, d), and an intercept. Other pictures score `others`."""
    held_out = np.einsum("kd,kd->k", examples, directions.sum(axis=0) - directions) / (len(examples) - 1)
    typical = float(held_out.mean())
    if typical <= 0:  # the examples share nothing that the rest lack
        return np.zeros(examples.shape[1]), 0.0
    gap = 0 if others is None else typical - others
    margin = max(_SHARE * gap, _DEVIATIONS * float(held_out.std()), least)
    return directions.mean(axis=0) / margin, 1 - typical / margin


def _profiles(axes: Floats, vectors: Floats) -> Floats:
    """Unit rows (n, b). Squaring leaves little but the things that stand out."""
    squares = np.maximum(vectors @ axes.T, 0) ** 2
    return squares / np.maximum(np.linalg.norm(squares, axis=1, keepdims=True), 1e-12)
