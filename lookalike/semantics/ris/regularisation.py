"""Algorithm 2 of Costa Pereira and Vasconcelos (2012): regularising an image's posteriors with a text's."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats
from lookalike.rows import blocks
from lookalike.semantics.ris.qbse import directions

# Eq. 11 costs c^3 an image in full, so only this many of the largest weights count.
MOST_OPERATORS = 32


@dataclass(frozen=True, eq=False)
class Regulariser:
    """Algorithm 1's `operators` (c, c, c), and posteriors (p, c) of training `images` and their `texts`."""

    operators: Floats
    images: Floats
    texts: Floats

    def regularise(self, images: Floats, texts: Floats | None = None) -> Floats:
        """Eq. 11 for `images` (n, c), weighted by their own `texts` (n, c), or else by borrowed ones."""
        regularised = np.zeros(images.shape, dtype=np.float32)
        for block in blocks(len(images)):
            weights = _largest(self.borrow_texts(images[block]) if texts is None else texts[block])
            for label in np.flatnonzero(weights.any(axis=0)):
                rows = np.flatnonzero(weights[:, label])
                moved = images[block][rows] @ self.operators[label]
                regularised[block][rows] += weights[rows, label, None] * moved
        return regularised

    def borrow_texts(self, images: Floats) -> Floats:
        """Eqs. 14 and 15: the text (n, c) of the training image most like each of `images` (n, c)."""
        # With few classes many images tie, and float32 sums would break the tie by the size of the batch.
        correlations = directions(images).astype(np.float64) @ directions(self.images).T
        return self.texts[correlations.astype(np.float32).argmax(axis=1)]


def _largest(weights: Floats) -> Floats:
    if weights.shape[1] <= MOST_OPERATORS:
        return weights
    kept = weights.copy()
    smaller = np.argpartition(weights, -MOST_OPERATORS, axis=1)[:, :-MOST_OPERATORS]
    np.put_along_axis(kept, smaller, 0, axis=1)
    return kept / kept.sum(axis=1, keepdims=True)
