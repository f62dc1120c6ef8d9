"""The feedback loop of van de Weijer, Khan and Masana, Eq. 2 and 4."""

import numpy as np

from lookalike.arrays import Floats
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_COLOUR, FOR_CONTENT, Query
from lookalike.ranking.sketch import sketch_match
from lookalike.ranking.text import not_excluded, text_match


def content_distance(index: Index, query: Query) -> Floats | None:
    """Mean F (n,) from the concepts of the pictures liked for their content, or None without any."""
    examples = [example.content for example in query.examples_marked(*FOR_CONTENT)]
    return index.content.mean_distance(index.rows(query.marked(*FOR_CONTENT)), examples)


def colour_distance(index: Index, query: Query) -> Floats | None:
    """Mean F (n,) from the colour bands of the pictures liked for their colours, or None without any."""
    examples = [example.colour for example in query.examples_marked(*FOR_COLOUR)]
    return index.colour.mean_distance(index.rows(query.marked(*FOR_COLOUR)), examples)


def classic_distance(index: Index, query: Query) -> Floats:
    """Eq. 4 (n,), with λ on both semantic terms: λ (text + content) + (1 - λ) (sketch + colour).

    A missing term is dropped, and when only one side of the slider has terms, λ plays no part. The sum is
    divided by its weights, which keeps the order and puts it in [0, 1].
    """
    semantic = _terms(text_match(index, query), content_distance(index, query))
    visual = _terms(sketch_match(index, query), colour_distance(index, query))
    if not (semantic or visual):
        return np.zeros(len(index.ids))
    weight = query.balance(content=bool(semantic), colour=bool(visual))
    total = weight * np.sum(semantic, axis=0) + (1 - weight) * np.sum(visual, axis=0)
    return total / (weight * len(semantic) + (1 - weight) * len(visual))


def classic_scores(index: Index, query: Query) -> Floats:
    """(n,) in [0, 1]. An excluded word counts wherever the slider is, as a filter does."""
    return (1 - classic_distance(index, query)) * not_excluded(query)


def _terms(match: Floats | None, distance: Floats | None) -> list[Floats]:
    return ([] if match is None else [1 - match]) + ([] if distance is None else [distance])
