"""Trying a semantic space out on its own training images, with out-of-fold posteriors."""

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.evaluation.metrics import average_precision
from lookalike.semantics.ris.posteriors import sample_rows
from lookalike.semantics.ris.qbse import correlation

VALIDATION_ROWS = 3000

_QUERIES = 600
_STANDARD_ERRORS = 2


def is_gain(differences: Floats) -> bool:
    """Whether the mean of paired `differences` stands clear of their noise."""
    if len(differences) < 2:
        return False
    return bool(differences.mean() > _STANDARD_ERRORS * differences.std(ddof=1) / np.sqrt(len(differences)))


def share_a_label(queries: Flags, database: Flags) -> Flags:
    """Relevance (m, n), from the labels of `queries` (m, c) and of the `database` (n, c)."""
    return queries.astype(np.float32) @ database.T.astype(np.float32) > 0


class Trial:
    """Retrieval among a sample of the rows of `images` and `labels` (t, c), each query leaving itself out."""

    def __init__(self, images: Floats, labels: Flags, seed: int) -> None:
        sample = sample_rows(labels, np.ones(len(labels), bool), VALIDATION_ROWS, seed=seed)
        self.rows = np.random.default_rng(seed).permutation(sample)
        self.queries = images[self.rows[:_QUERIES]]
        self.relevant = share_a_label(labels[self.rows[:_QUERIES]], labels[self.rows])
        self.irrelevant = ~self.relevant
        np.fill_diagonal(self.relevant, False)

    def precisions(self, database: Floats) -> Floats:
        """The average precision in `database` (t, c) of each query that has something to find."""
        scores = correlation(self.queries, database[self.rows])
        np.fill_diagonal(scores, -np.inf)
        pairs = zip(scores, self.relevant, strict=True)
        return np.array([average_precision(row, relevant) for row, relevant in pairs if relevant.any()])

    def bias(self, first: Floats, second: Floats) -> float:
        """How far from even the odds are that an irrelevant image of `first` outranks one of `second` (t, c).

        Both describe the same images, so a difference in what the two kinds show cannot pass for bias.
        """
        ones, others = (correlation(self.queries, database[self.rows]) for database in (first, second))
        wins = [
            np.searchsorted(np.sort(other[wrong]), np.sort(one[wrong])).mean() / wrong.sum()
            for one, other, wrong in zip(ones, others, self.irrelevant, strict=True)
            if wrong.any()
        ]
        return abs(float(np.mean(wins)) - 0.5) if wins else 0.0
