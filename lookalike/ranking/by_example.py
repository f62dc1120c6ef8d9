"""Methods `qbse` and `ris`: Eq. 16 of Costa Pereira and Vasconcelos, on the plain or regularised database."""

import numpy as np

from lookalike.arrays import Floats
from lookalike.ranking.classic import text_distance
from lookalike.ranking.index import Index
from lookalike.ranking.query import Mark, Method, Query


def example_distance(index: Index, query: Query) -> Floats:
    """(n,) in [0, 1]: one less the mean correlation with the examples, halved. Colour plays no part.

    Queries are never regularised, so RIS costs what QBSE does. Text, if there is any, counts as much again.
    """
    database = index.regularised if query.method == Method.RIS else index.posteriors
    if database is None or index.posteriors is None:
        raise ValueError(f"The index lacks the database of {query.method}.")
    picks = index.posteriors[index.rows(query.marked(Mark.LIKE, Mark.CONTENT))]
    examples = [*picks, *(example.posterior for example in query.examples if example.posterior is not None)]
    terms = [] if (text := text_distance(index, query)) is None else [text]
    if examples:
        terms.append((1 - (database @ np.mean(examples, axis=0)).astype(np.float64)) / 2)
    return np.array(terms).mean(axis=0) if terms else np.zeros(len(index.ids))
