"""Methods `qbse` and `ris`: Eq. 16 of Costa Pereira and Vasconcelos, on the plain or regularised database."""

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Floats
from lookalike.ranking.ann.screen import Screen
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_CONTENT, Method, Query
from lookalike.ranking.text import not_excluded, rough_not_excluded, rough_text_match, text_match
from lookalike.rows import EVERY, Rows


def databases(index: Index, method: Method) -> tuple[Matrix, Matrix]:
    """Each image (n, classes) as `method` finds it, and as a query."""
    database = index.regularised if method == Method.RIS else index.posteriors
    if database is None or index.posteriors is None:
        raise ValueError(f"The index lacks the database of {method}.")
    return database, index.posteriors


def example_scores(index: Index, query: Query, rows: Rows = EVERY) -> Floats:
    """In [0, 1] at `rows`: one plus the mean correlation with the examples, halved. Colour plays no part.

    Queries are never regularised, so RIS costs what QBSE does. Text, if there is any, counts as much again.
    """
    return _mean_match(index, query, text_match(index, query, rows), rows) * not_excluded(query, rows)


def rough_example_scores(index: Index, screen: Screen, query: Query) -> Floats:
    """(n,): about `example_scores`. The databases are narrow enough to scan as they are."""
    return _mean_match(index, query, rough_text_match(index, query), EVERY) * rough_not_excluded(query)


def _mean_match(index: Index, query: Query, text: Floats | None, rows: Rows) -> Floats:
    database, posteriors = databases(index, query.method)
    picks = posteriors[index.rows(query.marked(*FOR_CONTENT))]
    outside = (example.posterior for example in query.examples_marked(*FOR_CONTENT))
    examples = [*picks, *(posterior for posterior in outside if posterior is not None)]
    terms = [] if text is None else [text]
    if examples:
        among = database if rows is EVERY else database[rows]
        terms.append((1 + (among @ np.mean(examples, axis=0)).astype(np.float64)) / 2)
    return np.array(terms).mean(axis=0) if terms else np.ones(len(index.ids[rows]))
