"""Concepts to suggest, that would narrow the current results."""

from collections.abc import Collection, Sequence

import numpy as np

from lookalike.ranking.index import Index
from lookalike.ranking.presence import LIKELY

SUGGESTIONS = 6
RESULTS = 60  # how many of the best results count as current
FEWEST = 2  # a concept in fewer of them, or missing from fewer, splits nothing
OVERLAP = 0.6  # two concepts that share more of their images are near enough synonyms


def narrowing_concepts(index: Index, ranked_ids: Sequence[int], named: Collection[int] = ()) -> list[int]:
    """Numbers of concepts, other than those `named`, that some of the best results show and some do not.

    Those whose probabilities vary most come first: they split the results evenly and with confidence.
    """
    probabilities = index.content.at(index.rows(ranked_ids[:RESULTS]))
    present = probabilities > LIKELY
    counts = present.sum(axis=1)
    splitting = np.flatnonzero(np.minimum(counts, present.shape[1] - counts) >= FEWEST)
    taken = list(named)
    for concept in sorted(splitting.tolist(), key=lambda concept: -probabilities[concept].var()):
        both, either = (join(present[taken], present[concept]) for join in (np.logical_and, np.logical_or))
        if (both.sum(axis=1) <= OVERLAP * either.sum(axis=1)).all():
            taken.append(concept)
        if len(taken) == len(named) + SUGGESTIONS:
            break
    return taken[len(named) :]
