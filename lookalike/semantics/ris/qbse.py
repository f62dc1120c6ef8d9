"""Query by semantic example (Rasiwasia, Moreno and Vasconcelos 2007): ranking by similarity of posteriors."""

import numpy as np

from lookalike.arrays import Floats

# A vector this close to its own mean is uniform but for rounding.
_FLAT = 1e-6


def directions(vectors: Floats) -> Floats:
    """Float32 (n, c): each row of `vectors` less its mean, at unit length. A uniform row becomes zeros."""
    centred = (vectors - vectors.mean(axis=1, keepdims=True)).astype(np.float32, copy=False)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(lengths > _FLAT, lengths, np.inf)


def correlation(queries: Floats, database: Floats) -> Floats:
    """Centred normalised correlation (m, n) of `queries` (m, c) with `database` (n, c): S of Eq. 16.

    To answer many queries, store the database's `directions`: a query is then one product.
    """
    return directions(queries) @ directions(database).T
