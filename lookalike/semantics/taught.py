"""A classifier from a handful of marks.

The collection itself supplies the negatives. Those of its images that lie nearest the positives are left out
of training, since many of them show the concept too.
"""

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.semantics.linear import LinearLabeller, train_linear

BACKGROUND = 1000
DOUBTFUL_SHARE = 0.08


def learn_from_marks(
    vectors: Floats, marks: Sequence[tuple[Flags, Flags]], *, seed: int = 0
) -> LinearLabeller:
    """One classifier over unit `vectors` (n, d) for each concept's positive and negative rows (n,)."""
    sample = np.sort(np.random.default_rng(seed).permutation(len(vectors))[:BACKGROUND])
    background = vectors[sample]
    weights, intercepts = [], []
    for positive, negative in marks:
        rows = positive | negative
        nearness = background @ (vectors[positive] - background.mean(axis=0)).sum(axis=0)
        rows[sample[nearness <= np.quantile(nearness, 1 - DOUBTFUL_SHARE)]] = True
        labeller = train_linear(vectors[rows], positive[rows, None], seed=seed)
        weights.append(labeller.weights[0])
        intercepts.append(labeller.intercepts[0])
    return LinearLabeller(
        np.array(weights), np.array(intercepts), held_out=np.empty((len(marks), 0), np.float32)
    )
