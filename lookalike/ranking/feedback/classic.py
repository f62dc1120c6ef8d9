"""The feedback loop of van de Weijer, Khan and Masana, Eq. 2 and 4."""

from dataclasses import replace
from functools import reduce

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.ann.levels import rough_shortfall
from lookalike.ranking.ann.screen import Screen
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import FOR_COLOUR, FOR_CONTENT, Mark, Query, Round
from lookalike.ranking.sketch import rough_sketch_match, sketch_match
from lookalike.ranking.text import not_excluded, rough_not_excluded, rough_text_match, text_match
from lookalike.rows import EVERY, Rows
from lookalike.stacks import Bins

REJECTION = 0.25  # of its score, an image loses for being just like the rejected ones


def content_distance(index: Index, query: Query, rows: Rows = EVERY) -> Floats | None:
    """Mean F at `rows` from the concepts of the pictures liked for their content, or None without any."""
    return index.content.mean_distance(*_liked_content(index, query), rows)


def colour_distance(index: Index, query: Query, rows: Rows = EVERY) -> Floats | None:
    """Mean F at `rows` from the bands of the pictures liked for their colours, or None without any."""
    return index.colour.mean_distance(*_liked_colours(index, query), rows)


def classic_distance(index: Index, query: Query, rows: Rows = EVERY) -> Floats:
    """Eq. 4 at `rows`, with λ on both semantic terms: λ (text + content) + (1 - λ) (sketch + colour).

    A missing term is dropped, and when only one side of the slider has terms, λ plays no part. The sum is
    divided by its weights, which keeps the order and puts it in [0, 1].
    """
    semantic = _terms(text_match(index, query, rows), content_distance(index, query, rows))
    visual = _terms(sketch_match(index, query, rows), colour_distance(index, query, rows))
    return _blend(query, semantic, visual) if semantic or visual else np.zeros(len(index.ids[rows]))


def classic_scores(index: Index, query: Query, rows: Rows = EVERY) -> Floats:
    """In [0, 1] at `rows`. An excluded word counts wherever the slider is, as a filter does."""
    scores = (1 - classic_distance(index, query, rows)) * not_excluded(query, rows)
    if rejected := _rejected(query):
        scores = scores * (1 - REJECTION * classic_scores(index, rejected, rows))
    return scores


def rough_classic_scores(index: Index, screen: Screen, query: Query) -> Floats:
    """Float32 (n,): about `classic_scores`."""
    content = _rough_distance(index.content, screen.concept_levels, *_liked_content(index, query))
    colour = _rough_distance(index.colour, screen.band_levels, *_liked_colours(index, query))
    semantic = _terms(rough_text_match(index, query), content)
    visual = _terms(rough_sketch_match(screen.name_levels, query), colour)
    distance = _blend(query, semantic, visual) if semantic or visual else np.zeros(len(index.ids), np.float32)
    scores = (1 - distance) * rough_not_excluded(query)
    if rejected := _rejected(query):
        scores = scores * (1 - REJECTION * rough_classic_scores(index, screen, rejected))
    return scores


def _rejected(query: Query) -> Query | None:
    """A search for more of what was rejected."""
    marks = dict.fromkeys(query.marked(Mark.UNLIKE), Mark.LIKE)
    examples = [replace(example, mark=Mark.LIKE) for example in query.examples_marked(Mark.UNLIKE)]
    return (
        Query(examples=examples, rounds=[Round(marks=marks)], weight=query.weight)
        if marks or examples
        else None
    )


def _liked_content(index: Index, query: Query) -> tuple[Integers, list[Floats]]:
    examples = [example.content for example in query.examples_marked(*FOR_CONTENT)]
    return index.rows(query.marked(*FOR_CONTENT)), examples


def _liked_colours(index: Index, query: Query) -> tuple[Integers, list[Floats]]:
    examples = [example.colour for example in query.examples_marked(*FOR_COLOUR)]
    return index.rows(query.marked(*FOR_COLOUR)), examples


def _rough_distance(cue: Cue, levels: Bins, picks: Integers, examples: list[Floats]) -> Floats | None:
    wanted = np.vstack([cue.at(picks).T, *examples])
    return rough_shortfall(wanted, levels) if wanted.size else None


def _blend(query: Query, semantic: list[Floats], visual: list[Floats]) -> Floats:
    weight = query.balance(content=bool(semantic), colour=bool(visual))
    sides = ((weight, semantic), (1 - weight, visual))
    total = reduce(np.add, (share * reduce(np.add, terms) for share, terms in sides if terms))
    return total / (weight * len(semantic) + (1 - weight) * len(visual))


def _terms(match: Floats | None, distance: Floats | None) -> list[Floats]:
    return ([] if match is None else [1 - match]) + ([] if distance is None else [distance])
