"""One search, from words, pictures and marks to a page of images. Every interface calls `find`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from apps.indexing.generations import Generation, live_generation
from apps.library.models import Collection, Image
from apps.search.wording import read_words
from lookalike.errors import UserError
from lookalike.ranking.query import Example, Method, Query, Round
from lookalike.ranking.rank import rank

MAX_TEXT = 2000
MAX_LIMIT = 1000
MAX_MARKS = 1000
DEFAULT_METHOD = Method.CLASSIC


@dataclass(frozen=True)
class Search:
    text: str = ""
    concepts: Sequence[str] = ()
    examples: Sequence[Example] = ()
    rounds: Sequence[Round] = ()
    weight: float = 0.5
    method: Method = DEFAULT_METHOD
    offset: int = 0
    limit: int = 30


@dataclass(frozen=True)
class Hit:
    image: Image
    score: float


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    total: int


def find(collection: Collection, generation: Generation, search: Search) -> Results:
    ranking = rank(generation.index, _query(generation, search), offset=search.offset, limit=search.limit)
    scores = dict(zip(ranking.ids.tolist(), ranking.scores.tolist(), strict=True))
    hits = [Hit(image, scores[image.pk]) for image in images_in_order(collection, list(scores))]
    return Results(hits, ranking.total)


def lacking_for(method: Method, generation: Generation) -> str:
    """What a collection would need for `method` to work, if anything."""
    if method == Method.QBSE and generation.index.posteriors is None:
        return "pictures with two or more different labels, or captions"
    if method == Method.RIS and generation.index.regularised is None:
        return "captions on pictures of two or more kinds"
    return ""


def images_in_order(collection: Collection, ids: Sequence[int]) -> list[Image]:
    """Leaves out any that have gone since the generation was built."""
    images = collection.images.readable().in_bulk(ids)
    return [images[pk] for pk in ids if pk in images]


def warm_up() -> None:
    """Load the text model and the distance kernel, so that the first search does not wait for them."""
    for collection in Collection.objects.all():
        if generation := live_generation(collection):
            generation.index.colour.mean_distance(
                np.empty(0, int), [np.ones(len(generation.arrays["colour"]))]
            )
            with suppress(UserError):  # the search page will say what is wrong
                generation.phrase_probabilities("a first search")
                return


def _query(generation: Generation, search: Search) -> Query:
    if lack := lacking_for(search.method, generation):
        raise UserError(f"Method “{search.method}” needs {lack}, which this collection does not have yet.")
    concepts, phrase = read_words(generation, search.text, search.concepts)
    return Query(
        concepts=concepts,
        phrase=phrase,
        examples=search.examples,
        rounds=search.rounds,
        weight=search.weight,
        method=search.method,
    )
