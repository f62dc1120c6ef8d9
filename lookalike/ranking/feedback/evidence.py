"""What the marks say about each image, in nats, if the searcher wants one picture or many of a kind.

Each term is prepared once from the marks, and then scores any rows of the index.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.ann.slopes import Slope
from lookalike.ranking.feedback.choices import Choice
from lookalike.ranking.feedback.spaces import Space
from lookalike.ranking.index import Index
from lookalike.ranking.query import Mark, Query
from lookalike.rows import Rows

RESEMBLANCE = 10.0  # nats for each unit of cosine to the liked pictures
KINSHIP = 50.0  # nats for each unit along the discriminant
AVERSION = 0.6  # the weight of the unwanted pictures' mean against the liked ones'
# The discriminant's two means start from this many average pictures, so that few marks move it little.
PRIOR_LIKED, PRIOR_UNWANTED = 1, 3
PASSED_OVER = 0.5  # the weight of an image that was shown and not marked, against a rejection's
MOST_PASSED_OVER = 1000


@dataclass(frozen=True, eq=False)
class Side:
    """One end of the slider: its `weight` under λ, and how loud its space is in each kind of term."""

    space: Space
    weight: float
    in_contrasts: float
    in_resemblance: float

    def heeds(self, mark: Mark) -> bool:
        return mark == Mark.UNLIKE or mark in self.space.likes


@dataclass(frozen=True, eq=False)
class Term:
    scores: Callable[[Rows], Floats]
    # The linear score that comes nearest to it around the images at some rows, or around the mean for none.
    slopes: Callable[[Integers], list[Slope]]


def choices_term(sides: Sequence[Side], choices: Sequence[Choice]) -> list[Term]:
    """The likelihood of all `choices`, each under the blend of the cosines that its mark speaks of."""
    if not choices:
        return []
    # Both are (choices, sides).
    side_weights = np.array([[side.weight * side.heeds(choice.mark) for side in sides] for choice in choices])
    says = side_weights * [side.in_contrasts for side in sides]
    weights, sizes = side_weights.max(axis=1).tolist(), [len(choice.rows) for choice in choices]
    # The pictures of all choices are stacked, so that one product serves them all.
    shares = np.repeat(says / says.sum(axis=1, keepdims=True), sizes, axis=0).astype(np.float32)
    shown = np.concatenate([choice.rows for choice in choices])
    parts = [(side.space, shares[:, [at]] * side.space.directions(shown)) for at, side in enumerate(sides)]

    def similarities(rows: Rows) -> Floats:
        return np.sum([space.cosines(directions, rows) for space, directions in parts], axis=0)

    def by_choice(stacked: Floats) -> Iterator[tuple[float, Choice, Floats]]:
        return zip(weights, choices, np.split(stacked, np.cumsum(sizes)[:-1]), strict=True)

    def scores(rows: Rows) -> Floats:
        each = [weight * choice.log_likelihood(own) for weight, choice, own in by_choice(similarities(rows))]
        return np.sum(each, axis=0)

    def slopes(rows: Integers) -> list[Slope]:
        around = similarities(rows) if len(rows) else np.zeros((len(shown), 1))
        gradient = np.concatenate(
            [weight * choice.gradient(own) for weight, choice, own in by_choice(around)]
        )
        return [Slope(space, gradient @ directions) for space, directions in parts]

    return [Term(scores, slopes)]


def resemblance_term(side: Side, index: Index, query: Query, choices: Sequence[Choice]) -> list[Term]:
    """Mean cosine to the examples and to the marks that are in no choice, less that to such rejections."""
    compared = {row for choice in choices for row in choice.rows.tolist()}

    def mean_direction(*marks: Mark) -> Floats:
        rows = index.rows(query.marked(*marks))
        loose = rows[[row not in compared for row in rows.tolist()]]
        directions = side.space.directions(loose, query.examples_marked(*marks))
        return directions.sum(axis=0) / max(len(directions), 1)

    direction = mean_direction(*side.space.likes) - AVERSION * mean_direction(Mark.UNLIKE)
    weight = RESEMBLANCE * side.weight * side.in_resemblance
    return [cosine_term(side.space, weight * direction)] if direction.any() else []


def cosine_term(space: Space, direction: Floats) -> Term:
    return Term(lambda rows: space.cosines(direction[None], rows)[0], lambda rows: [Slope(space, direction)])


def kinship_term(side: Side, index: Index, query: Query) -> Term:
    """Fisher's discriminant between the liked and the unwanted, with the whole collection's covariance.

    The covariance turns down the directions in which pictures differ anyway, whatever their kind.
    """
    space = side.space
    liked, rejected = (
        space.centred(index.rows(query.marked(*marks)), query.examples_marked(*marks))
        for marks in (space.likes, (Mark.UNLIKE,))
    )
    passed = space.centred(_passed_over(index, query))
    unwanted = rejected.sum(axis=0) + PASSED_OVER * passed.sum(axis=0)
    unwanted /= len(rejected) + PASSED_OVER * len(passed) + PRIOR_UNWANTED
    direction = space.precision @ (liked.sum(axis=0) / (len(liked) + PRIOR_LIKED) - AVERSION * unwanted)
    weight = KINSHIP * side.weight * side.in_contrasts
    slope = Slope(space, weight * direction, unit=False)
    return Term(lambda rows: weight * space.products(direction[None], rows)[0], lambda rows: [slope])


def _passed_over(index: Index, query: Query) -> Integers:
    marks = query.latest_marks()
    unmarked = (image for turn in reversed(query.rounds) for image in turn.shown if image not in marks)
    return np.unique(index.rows(islice(unmarked, MOST_PASSED_OVER)))
