"""One search, from words, pictures and marks to a page of images. Every interface calls `find`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from apps.indexing.generations import Generation
from apps.library.models import Collection, Image
from apps.search.query.filters import Filters
from apps.search.query.parser import Meaning, read_words
from lookalike.arrays import Flags
from lookalike.colour import paint_named
from lookalike.errors import UserError
from lookalike.ranking.explanation import Reason, explain
from lookalike.ranking.narrowing import narrowing_concepts
from lookalike.ranking.query import Example, Goal, Method, Query, Round
from lookalike.ranking.rank import Ranking, rank

DEFAULT_METHOD = Method.ADAPTIVE
MOST_RECALLED = 20


@dataclass(frozen=True)
class Search:
    text: str = ""
    concepts: Sequence[str] = ()
    examples: Sequence[Example] = ()
    rounds: Sequence[Round] = ()
    palette: Sequence[tuple[str, float]] = ()
    canvas: Sequence[str | None] = ()
    weight: float = 0.5
    method: Method = DEFAULT_METHOD
    goal: Goal = Goal.AUTO
    filters: Filters = field(default_factory=Filters)
    collapse: bool = False  # show one picture of each group of duplicates
    rejected: Sequence[int] = ()  # left out with their copies, and otherwise without effect
    with_location: bool = False  # whether words and filters may look at where pictures were taken
    offset: int = 0
    limit: int = 30


@dataclass(frozen=True)
class Hit:
    image: Image
    score: float
    copies: int  # how many other files are this picture
    strong: bool | None  # whether there is real evidence for the words, if there are any


@dataclass(frozen=True)
class Results:
    collection: Collection
    generation: Generation
    wanted: Meaning | None
    query: Query
    ranking: Ranking

    @property
    def total(self) -> int:
        return self.ranking.total

    @cached_property
    def hits(self) -> list[Hit]:
        scores = dict(zip(self.ranking.ids.tolist(), self.ranking.scores.tolist(), strict=True))
        images, copies = images_in_order(self.collection, list(scores)), self.generation.copy_counts
        rows = self.generation.index.rows(image.pk for image in images)
        return [
            Hit(
                image,
                scores[image.pk],
                int(copies[row]),
                bool(self.wanted.strong[row]) if self.wanted else None,
            )
            for image, row in zip(images, rows, strict=True)
        ]

    @cached_property
    def reasons(self) -> list[Reason]:
        return explain(self.generation.index, self.query, [hit.image.pk for hit in self.hits])

    @cached_property
    def strong_total(self) -> int | None:
        """How many of all the results are strong matches for the words."""
        if self.wanted is None:
            return None
        strong = self.wanted.strong & (True if self.query.allowed is None else self.query.allowed)
        return int(np.count_nonzero(strong & ~self.generation.flagged(self.query.seen())))

    @property
    def narrowing(self) -> list[str]:
        """Concepts that would narrow these results."""
        numbers = narrowing_concepts(
            self.generation.index, self.ranking.ids.tolist(), self.wanted.concepts if self.wanted else []
        )
        return [self.generation.manifest.concepts[number] for number in numbers]


def find(collection: Collection, generation: Generation, search: Search) -> Results:
    if lack := lacking_for(search.method, generation):
        raise UserError(f"Method “{search.method}” needs {lack}, which this collection does not have yet.")
    wording = read_words(generation, search.text, search.concepts, with_location=search.with_location)
    painted = [paint_named(cell) if cell else None for cell in search.canvas]
    wanted, palette = wording.wanted, [(paint_named(name), weight) for name, weight in search.palette]
    heaviest = max((weight for _, weight in palette), default=1.0)
    allowed = search.filters.allowed(collection, generation, with_location=search.with_location)
    if wording.banned is not None:
        allowed = ~wording.banned if allowed is None else allowed & ~wording.banned
    query = Query(
        phrase=wanted.match if wanted else None,
        excluded=wording.excluded,
        examples=search.examples,
        rounds=search.rounds,
        palette=palette + [(paint_named(name), heaviest) for name in wording.colours],
        canvas=painted if any(painted) else wording.canvas,
        weight=search.weight,
        method=search.method,
        goal=search.goal,
        allowed=allowed,
        recalled=_recalled(generation, wanted),
    )
    if search.method in (Method.QBSE, Method.RIS) and (query.palette or query.canvas or query.excluded):
        raise UserError(f"Method “{search.method}” takes no colours or excluded words. Use “adaptive”.")
    if search.rejected:
        query = replace(query, allowed=_without(generation, query, search.rejected))
    if search.collapse and generation.copies:
        query = replace(query, allowed=_one_of_each(generation, query, wanted))
    could_outweigh_words = query.rounds or query.examples or query.palette or query.canvas
    if wanted and could_outweigh_words:
        query = replace(query, pinned=wanted.identified)
    ranking = rank(generation.index, query, offset=search.offset, limit=search.limit)
    return Results(collection, generation, wanted, query, ranking)


def lacking_for(method: Method, generation: Generation) -> str:
    """What a collection would need for `method` to work, if anything."""
    if method == Method.QBSE and generation.index.posteriors is None:
        return "pictures with two or more different labels, or captions"
    if method == Method.RIS and generation.index.regularised is None:
        return "captions on pictures of two or more kinds"
    return ""


def images_in_order(collection: Collection, ids: Sequence[int]) -> list[Image]:
    """Leaves out any that have gone since the generation was built."""
    images = collection.images.readable().defer("embedded", "given", "edits", "former_paths").in_bulk(ids)
    return [images[pk] for pk in ids if pk in images]


def _recalled(generation: Generation, wanted: Meaning | None) -> list[int]:
    """A name finds its picture even if it has been seen, unless so many bear it that rounds would stall."""
    if wanted is None or wanted.identified is None or np.count_nonzero(wanted.identified) > MOST_RECALLED:
        return []
    return generation.index.ids[wanted.identified].tolist()


def _without(generation: Generation, query: Query, ids: Sequence[int]) -> Flags:
    unwanted = generation.flagged(ids)
    if generation.copies:
        groups, rows = generation.arrays["copies"].T
        unwanted[rows[np.isin(groups, groups[unwanted[rows]])]] = True
    return ~unwanted if query.allowed is None else query.allowed & ~unwanted


def _one_of_each(generation: Generation, query: Query, wanted: Meaning | None) -> Flags:
    """Of each group, allow one copy that passes: the one that the words fit best, and else the best."""
    allowed = np.ones(len(generation), bool) if query.allowed is None else query.allowed.copy()
    groups, rows = generation.arrays["copies"].T
    seen, recalled = (generation.flagged(ids)[rows] for ids in (query.seen(), query.recalled))
    open_ = allowed[rows] & (recalled | ~np.isin(groups, groups[seen]))
    allowed[rows] = False
    groups, rows = groups[open_], rows[open_]
    merits = (wanted.named, wanted.strong, wanted.identified) if wanted else ()
    order = np.lexsort([np.arange(len(rows)), *(~each[rows] for each in merits if each is not None)])
    allowed[rows[order[np.unique(groups[order], return_index=True)[1]]]] = True
    return allowed
