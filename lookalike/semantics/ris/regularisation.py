"""Algorithm 2 of Costa Pereira and Vasconcelos (2012): regularising an image's posteriors with a text's."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats
from lookalike.rows import blocks
from lookalike.semantics.ris.qbse import correlation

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
            for operator, weight in zip(self.operators, weights.T, strict=True):
                rows = np.flatnonzero(weight)
                regularised[block][rows] += weight[rows, None] * (images[block][rows] @ operator)
        return regularised

    def borrow_texts(self, images: Floats) -> Floats:
        """Eqs. 14 and 15: the text (n, c) of the training image most like each of `images` (n, c)."""
        return self.texts[correlation(images, self.images).argmax(axis=1)]


def _largest(weights: Floats) -> Floats:
    if weights.shape[1] <= MOST_OPERATORS:
        return weights
    kept = weights.copy()
    smaller = np.argpartition(weights, -MOST_OPERATORS, axis=1)[:, :-MOST_OPERATORS]
    np.put_along_axis(kept, smaller, 0, axis=1)
    return kept / kept.sum(axis=1, keepdims=True)
