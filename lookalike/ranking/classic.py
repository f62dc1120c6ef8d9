"""The feedback loop of van de Weijer, Khan and Masana, Eq. 2 and 4."""

import numpy as np

from lookalike.arrays import Floats
from lookalike.ranking.index import Index
from lookalike.ranking.query import Mark, Query


def text_distance(index: Index, query: Query) -> Floats | None:
    """Eq. 2 (n,), or None without text. As q is 0 or 1, F(q, d_s) is the mean lack of the wanted concepts."""
    wanted = [index.content.descriptors[concept] for concept in query.concepts]
    if query.phrase is not None:
        wanted.append(query.phrase)
    return 1 - np.array(wanted, np.float64).mean(axis=0) if wanted else None


def classic_distance(index: Index, query: Query) -> Floats:
    """Eq. 4 (n,), with λ on both semantic terms: λ (text + content) + (1 - λ) colour.

    A missing term is dropped, and when only one side of the slider has terms, λ plays no part. The sum is
    divided by its weights, which keeps the order and puts it in [0, 1].
    """
    content = index.content.mean_distance(
        index.rows(query.marked(Mark.LIKE, Mark.CONTENT)), [example.content for example in query.examples]
    )
    colour = index.colour.mean_distance(
        index.rows(query.marked(Mark.LIKE, Mark.COLOUR)), [example.colour for example in query.examples]
    )
    semantic = [term for term in (text_distance(index, query), content) if term is not None]
    if not semantic:
        return np.zeros(len(index.ids)) if colour is None else colour
    meaning = np.sum(semantic, axis=0)
    if colour is None:
        return meaning / len(semantic)
    weight = query.weight
    return (weight * meaning + (1 - weight) * colour) / (weight * len(semantic) + 1 - weight)
