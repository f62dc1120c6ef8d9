"""How well each image fits the searcher's words."""

import math

import numpy as np

from lookalike.arrays import Floats
from lookalike.ranking.ann.estimates import roughly
from lookalike.ranking.index import Index
from lookalike.ranking.query import Query
from lookalike.rows import EVERY, Rows


def text_match(index: Index, query: Query, rows: Rows = EVERY) -> Floats | None:
    """One less Eq. 2 at `rows`, or None without text. As q is 0 or 1, it is the wanted concepts' mean."""
    wanted = [index.content.descriptors[concept, rows] for concept in query.concepts]
    if query.phrase is not None:
        wanted.append(query.phrase[rows])
    return np.array(wanted, np.float64).mean(axis=0) if wanted else None


def not_excluded(query: Query, rows: Rows = EVERY) -> Floats | float:
    """The probability that each of `rows` shows none of the excluded words: 1 when there are none."""
    return math.prod((1 - np.asarray(word[rows], np.float64) for word in query.excluded), start=1.0)


def rough_text_match(index: Index, query: Query) -> Floats | None:
    """Float32 (n,): about `text_match`."""
    wanted = [index.content.descriptors[concept] for concept in query.concepts]
    if query.phrase is not None:
        wanted.append(np.asarray(roughly(query.phrase), np.float32))
    if len(wanted) > 1:
        return np.array(wanted).mean(axis=0)
    return wanted[0] if wanted else None


def rough_not_excluded(query: Query) -> Floats | float:
    return math.prod((1 - np.asarray(roughly(word), np.float32) for word in query.excluded), start=1.0)
