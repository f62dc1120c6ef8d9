"""Why a result ranks where it does."""

from collections.abc import Sequence
from dataclasses import dataclass

from lookalike.ranking.classic import colour_distance, content_distance
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_COLOUR, FOR_CONTENT, Query
from lookalike.ranking.text import text_match


@dataclass(frozen=True)
class Reason:
    """Matches in [0, 1], each None when the query has no such term. At most one of the last two is set."""

    text: float | None = None
    content: float | None = None
    colour: float | None = None
    pick: int | None = None  # the id of the liked image that the result is closest to
    example: int | None = None  # or that picture's position in `Query.examples`


def explain(index: Index, query: Query, ids: Sequence[int]) -> list[Reason]:
    """A reason for each of `ids`, which are in the index."""
    text, content, colour = (
        text_match(index, query),
        content_distance(index, query),
        colour_distance(index, query),
    )
    pick = next(iter(query.marked(*FOR_CONTENT, *FOR_COLOUR)), None)
    return [
        Reason(
            None if text is None else float(text[row]),
            None if content is None else float(1 - content[row]),
            None if colour is None else float(1 - colour[row]),
            pick,
        )
        for row in index.rows(ids)
    ]
