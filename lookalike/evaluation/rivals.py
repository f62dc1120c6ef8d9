"""The systems that the feedback experiments compare. Each gives a page of results for a query."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lookalike.arrays import Floats
from lookalike.ranking.feedback.classic import colour_distance, content_distance
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_CONTENT, Method, Query
from lookalike.ranking.rank import Ranking, page_by, rank
from lookalike.ranking.text import text_match

System = Callable[[Index, Query], Ranking]

PAGE = 15

SCROLLING = "Scrolling"
VISUAL = "Classic, visual only"
CLASSIC = "Classic, visual and semantic"
PRINTED = "Eq. 4 as printed"
MOVED = "Moved query"
ADAPTIVE = "Adaptive"


@dataclass(frozen=True, kw_only=True)
class EmbeddedQuery(Query):
    """A query with what only `moved_query` reads."""

    text_vector: Floats  # (d,): the words' embedding, in the space of `Index.vectors`


def systems_for(index: Index) -> dict[str, System]:
    """By name. The moved query needs vectors."""
    systems: dict[str, System] = {
        SCROLLING: scrolling,
        VISUAL: partial(served, method=Method.CLASSIC, weight=0),
        CLASSIC: partial(served, method=Method.CLASSIC),
        PRINTED: as_printed,
        MOVED: moved_query,
        ADAPTIVE: partial(served, method=Method.ADAPTIVE),
    }
    if index.vectors is None:
        del systems[MOVED]
    return systems


def served(index: Index, query: Query, *, method: Method, weight: float = 0.5) -> Ranking:
    return rank(index, replace(query, method=method, weight=weight), limit=PAGE)


def scrolling(index: Index, query: Query) -> Ranking:
    """Ignores the marks: on down the text's results, or through the collection in its own order."""
    text = text_match(index, query)
    return page_by(np.zeros(len(index.ids)) if text is None else text, index, query, limit=PAGE)


def as_printed(index: Index, query: Query) -> Ranking:
    """λ (text + colour) + (1 - λ) content. At λ = 0.5 it ranks as the classic method does."""
    text, scores = text_match(index, query), np.zeros(len(index.ids))
    for weight, distance in (
        (query.weight, None if text is None else 1 - text),
        (query.weight, colour_distance(index, query)),
        (1 - query.weight, content_distance(index, query)),
    ):
        if distance is not None:
            scores -= weight * distance
    return page_by(scores, index, query, limit=PAGE)


def moved_query(index: Index, query: Query) -> Ranking:
    """Rocchio's rule: the text's vector + 0.5 mean(liked) - 0.25 mean(seen and not liked)."""
    if (vectors := index.vectors) is None:
        raise ValueError("The moved query needs an index with vectors.")
    moved = query.text_vector if isinstance(query, EmbeddedQuery) else np.zeros(vectors.shape[1], np.float32)
    liked = query.marked(*FOR_CONTENT)
    for weight, ids in ((0.5, liked), (-0.25, query.seen().difference(liked))):
        if len(rows := index.rows(ids)):
            moved = moved + weight * vectors[rows].mean(axis=0)
    return page_by(vectors @ moved, index, query, limit=PAGE)
