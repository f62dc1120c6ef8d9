"""Why a result ranks where it does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.distances import STEPS, shortfall
from lookalike.ranking.feedback.by_example import databases
from lookalike.ranking.feedback.spaces import Space, colour_space, content_space
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import FOR_COLOUR, FOR_CONTENT, Example, Mark, Method, Query
from lookalike.ranking.sketch import sketch_match
from lookalike.ranking.text import text_match


@dataclass(frozen=True)
class Reason:
    """Matches in [0, 1], each None when the query has no such term. `pick` excludes `example`."""

    text: float | None = None
    content: float | None = None  # with the liked picture that it matches best
    colour: float | None = None  # the same, averaged with the match of a palette or canvas
    pick: int | None = None  # the id of the liked image that the result is closest to
    example: int | None = None  # or that picture's position in `Query.examples`
    written: str | None = None  # the words in the picture that matched, as they were read


@dataclass(frozen=True)
class _Liked:
    """A liked picture: the image at `row` with id `pick`, or else the `outside` one at position `example`."""

    mark: Mark
    row: Integers
    pick: int | None = None
    outside: Example | None = None
    example: int | None = None


def explain(index: Index, query: Query, ids: Sequence[int]) -> list[Reason]:
    """A reason for each of `ids`, which are in the index, by the measures of the query's method.

    A boxed mark gives none, since its whole picture had no say. The result's box shows what it found.
    """
    rows, marks = index.rows(ids), query.of_whole_pictures().latest_marks()
    liked = [_Liked(mark, index.rows([pick]), pick) for pick, mark in marks.items() if pick in index]
    liked += [_Liked(each.mark, rows[:0], None, each, place) for place, each in enumerate(query.examples)]
    contents = {
        number: match
        for number, each in enumerate(liked)
        if each.mark in FOR_CONTENT and (match := _content_match(index, query.method, each, rows)) is not None
    }
    has_colour = query.method in (Method.ADAPTIVE, Method.CLASSIC)
    colours = {
        number: match
        for number, each in enumerate(liked)
        if has_colour
        and each.mark in FOR_COLOUR
        and (match := _colour_match(index, query.method, each, rows)) is not None
    }
    sketch = sketch_match(index, query, rows) if has_colour else None
    parts = [part for part in (_best(colours), sketch) if part is not None]
    matches = text_match(index, query, rows), _best(contents), np.mean(parts, axis=0) if parts else None
    closest = _closest(contents, colours, query.balance(content=bool(contents), colour=bool(colours)))
    reasons = []
    for place in range(len(rows)):
        text, content, colour = (
            None if each is None else float(np.clip(each[place], 0, 1)) for each in matches
        )
        pick, example = (
            (liked[closest[place]].pick, liked[closest[place]].example) if closest else (None, None)
        )
        reasons.append(Reason(text, content, colour, pick, example))
    return reasons


def _best(matches: dict[int, Floats]) -> Floats | None:
    return np.max(list(matches.values()), axis=0) if matches else None


def _closest(contents: dict[int, Floats], colours: dict[int, Floats], weight: float) -> list[int]:
    """For each result, the number of the liked picture whose matches are best under λ = `weight`."""
    if not (numbers := sorted({*contents, *colours})):
        return []
    blends = np.array(
        [weight * contents.get(each, 0) + (1 - weight) * colours.get(each, 0) for each in numbers]
    )
    return [numbers[best] for best in blends.argmax(axis=0)]


def _content_match(index: Index, method: Method, liked: _Liked, rows: Integers) -> Floats | None:
    if method == Method.ADAPTIVE:
        return _cosine(content_space(index), liked, rows)
    if method == Method.CLASSIC:
        return _held(index.content, liked.outside.content if liked.outside else None, liked, rows)
    database, posteriors = databases(index, method)
    posterior = liked.outside.posterior if liked.outside else posteriors[liked.row[0]]
    return None if posterior is None else (1 + database[rows] @ posterior) / 2


def _colour_match(index: Index, method: Method, liked: _Liked, rows: Integers) -> Floats | None:
    if method == Method.ADAPTIVE:
        return _cosine(colour_space(index), liked, rows)
    return _held(index.colour, liked.outside.colour if liked.outside else None, liked, rows)


def _cosine(space: Space | None, liked: _Liked, rows: Integers) -> Floats | None:
    if space is None:
        return None
    directions = space.directions(liked.row, [liked.outside] if liked.outside else [])
    return space.cosines(directions, rows)[0] if len(directions) else None


def _held(cue: Cue, outside: Floats | None, liked: _Liked, rows: Integers) -> Floats | None:
    """One less Eq. 3, from the descriptor of a picture `outside` the collection, or else the `liked` one."""
    wanted = cue.at(liked.row).T if outside is None else outside[None]
    return 1 - shortfall(wanted, cue.at(rows))[0] / STEPS if len(cue.descriptors) else None
