"""Federated search: one ranking of several collections, whose image ids differ.

Each collection offers the best of its own ranking. Those candidates and the pictures of the rounds are then
scored as one small index, under one calibration. Rankings that cannot be scored together are `fused`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Integers
from lookalike.ranking.calibration import SAMPLE, Calibration, measure, radii
from lookalike.ranking.explanation import Reason, explain
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Example, Mark, Query
from lookalike.ranking.rank import PINNED_BONUS, SCORES, Ranking, rank

CANDIDATES = 300  # of each collection
PROBES = 16  # pictures that are scored at each doubling of the depth beyond the candidates
MOST_SHOWN = 2000  # of the latest rounds' pictures. The feedback model reads no more
RANK_OFFSET = 60  # of reciprocal rank fusion

Concepts = Mapping[str, int]  # each one's row in a content descriptor


@dataclass(frozen=True, eq=False)
class Source:
    index: Index
    concepts: Concepts


@dataclass(frozen=True, eq=False)
class Federation:
    """Collections that are scored together. Their `queries` differ only in what they say of each image.

    Examples are described by the first collection's concepts.
    """

    sources: Sequence[Source]
    queries: Sequence[Query]
    same_encoder: bool  # or else their vectors are not used
    calibration: Callable[[], Calibration]  # gives `joint_calibration`, which is worth keeping

    def rank(self, *, offset: int = 0, limit: int = 30) -> Ranking:
        """As `rank` does for one collection. No page moves the split between the candidates and the rest."""
        if len(self.sources) == 1:
            return rank(self.sources[0].index, self.queries[0], offset=offset, limit=limit)
        stop = min(offset + limit, sum(len(each.index.ids) for each in self.sources))
        if not (self._marks or self.queries[0].examples):  # each score then depends on its own image alone
            return _merged(self._own_rankings(stop), offset, stop)
        doublings = 0 if stop <= CANDIDATES else (1 + stop // CANDIDATES).bit_length()
        depths = [CANDIDATES << each for each in range(doublings + 1)]
        own = self._own_rankings(depths[-1] + PROBES)
        candidates = np.concatenate([each.ids[:CANDIDATES] for each in own])
        if not len(candidates):
            return own[0]
        index, query = self._pool(candidates)
        best = rank(index, replace(query, allowed=np.isin(index.ids, candidates)), limit=len(candidates))
        ceiling = best.scores[:CANDIDATES].min(initial=np.inf)
        return _merged(
            [best, *(self._beyond_candidates(each, depths, ceiling) for each in own)], offset, stop
        )

    def explain(self, ids: Sequence[int]) -> list[Reason]:
        if len(self.sources) == 1:
            return explain(self.sources[0].index, self.queries[0], ids)
        return explain(*self._pool(np.array(ids, np.int64)), ids)

    def _own_rankings(self, limit: int) -> list[Ranking]:
        """To each collection, a mark on another's picture is an example."""
        marked = gathered(self.sources, self._marks, self._concepts, with_vectors=self.same_encoder)
        described = {pk: example_at(marked, pk, self._marks[pk]) for pk in marked.ids.tolist()}
        rankings = []
        for source, query in zip(self.sources, self.queries, strict=True):
            elsewhere = [example for pk, example in described.items() if pk not in source.index]
            examples = [*self._examples, *elsewhere]
            query = replace(query, examples=translated(examples, self._concepts, source.concepts))
            rankings.append(rank(source.index, query, limit=limit))
        return rankings

    def _beyond_candidates(self, own: Ranking, depths: Sequence[int], ceiling: float) -> Ranking:
        """The rest keep their own order, with scores interpolated between those found at `depths`."""
        rest, total = own.ids[CANDIDATES:], max(own.total - CANDIDATES, 0)
        if len(depths) == 1 or not total:
            return Ranking(rest[:0], np.empty(0), total)
        starts = sorted({max(min(depth, own.total - PROBES) - CANDIDATES, 0) for depth in depths})
        levels = [self._typical_score(rest[start : start + PROBES]) for start in starts]
        falling = np.minimum.accumulate(np.minimum(levels, ceiling))
        return Ranking(rest, np.interp(np.arange(len(rest)), starts, falling), total)

    def _typical_score(self, ids: Integers) -> float:
        index, query = self._pool(ids)
        scores = SCORES[query.method](index, replace(query, allowed=np.zeros(len(index.ids), bool)))
        bonus = 0 if query.pinned is None else PINNED_BONUS * query.pinned
        return float(np.median((scores + bonus)[index.rows(ids)]))

    def _pool(self, ids: Integers) -> tuple[Index, Query]:
        """The images `ids` and those of the rounds as one index, and the query as it speaks of them."""
        first = self.queries[0]
        shown = islice((pk for turn in reversed(first.rounds) for pk in turn.shown), MOST_SHOWN)
        wanted = [*ids.tolist(), *self._marks, *shown]
        index = gathered(self.sources, wanted, self._concepts, with_vectors=self.same_encoder)
        if self._marks or first.examples:
            index = replace(index, calibration=_fitted(self.calibration(), index))
        rows, order = _places(self.sources, index.ids)

        def pooled(values: Sequence) -> NDArray:
            return np.concatenate([each[at] for each, at in zip(values, rows, strict=True)])[order]

        parts = [
            np.broadcast_to(0.0, source.index.ids.shape) if query.parts is None else query.parts
            for source, query in zip(self.sources, self.queries, strict=True)
        ]
        return index, replace(
            first,
            examples=self._examples,
            phrase=None if first.phrase is None else pooled([each.phrase for each in self.queries]),
            parts=pooled(parts) if any(each.parts is not None for each in self.queries) else None,
            pinned=None if first.pinned is None else pooled([each.pinned for each in self.queries]),
            excluded=[pooled(word) for word in zip(*(each.excluded for each in self.queries), strict=True)],
            allowed=None,
        )

    @cached_property
    def _marks(self) -> dict[int, Mark]:
        return self.queries[0].of_whole_pictures().latest_marks()

    @cached_property
    def _examples(self) -> list[Example]:
        examples = translated(self.queries[0].examples, self.sources[0].concepts, self._concepts)
        return examples if self.same_encoder else [replace(each, vector=None) for each in examples]

    @cached_property
    def _concepts(self) -> Concepts:
        """Those that all have. By any other, one collection's pictures would seem to lack what they show."""
        shared = [
            key for key in self.sources[0].concepts if all(key in each.concepts for each in self.sources)
        ]
        return {key: number for number, key in enumerate(shared)}


def gathered(
    sources: Sequence[Source], ids: Iterable[int], concepts: Concepts, *, with_vectors: bool = False
) -> Index:
    """Those of `ids` that the `sources` have, in memory. A concept that a collection lacks is 0 there."""
    rows, order = _places(sources, np.unique(np.fromiter(ids, np.int64)))

    def stacked(read: Callable[[Source, Integers], NDArray]) -> NDArray:
        parts = [read(source, at) for source, at in zip(sources, rows, strict=True)]
        return np.concatenate(parts, axis=-1).take(order, axis=-1)

    vectors = [each.index.vectors[at] for each, at in zip(sources, rows, strict=True) if with_vectors]  # type: ignore[index]
    return Index(
        stacked(lambda source, at: source.index.ids[at]),
        Cue(stacked(lambda source, at: _renumbered(source.index.content.at(at), source.concepts, concepts))),
        Cue(stacked(lambda source, at: source.index.colour.at(at))),
        vectors=np.concatenate(vectors)[order] if vectors else None,
        layouts=stacked(lambda source, at: source.index.layouts_at(at)),
    )


def joint_calibration(sources: Sequence[Source], *, with_vectors: bool) -> Calibration:
    """Of a sample in which each collection has its share. The radii are the sample's."""
    step = 1 + (sum(len(each.index.ids) for each in sources) - 1) // SAMPLE
    ids = np.concatenate([each.index.ids[::step] for each in sources])
    sample = gathered(sources, ids, {}, with_vectors=with_vectors)
    return measure(sample.vectors, sample.layouts_at(slice(None)))


def example_at(index: Index, image: int, mark: Mark) -> Example:
    """The picture with id `image`, as an example for other collections."""
    row = index.rows([image])
    vector = None if index.vectors is None else index.vectors[row][0]
    content, colour, layout = index.content.at(row), index.colour.at(row), index.layouts_at(row)
    return Example(content[:, 0], colour[:, 0], None, vector, layout[:, 0], mark)


def translated(examples: Sequence[Example], given: Concepts, wanted: Concepts) -> list[Example]:
    """`examples`, which the `given` concepts describe, by the `wanted` ones."""
    if not examples:
        return []
    contents = _renumbered(np.array([each.content for each in examples]).T, given, wanted).T
    return [replace(each, content=content) for each, content in zip(examples, contents, strict=True)]


def fused(rankings: Sequence[Ranking], leads: Sequence[Sequence[int]], offset: int, stop: int) -> Ranking:
    """Reciprocal rank fusion of `rankings`, which reach to `stop` and whose scores do not compare.

    They take turns in tiers. The `leads` of each say how many of its results are at least in each upper tier.
    """
    rescored = []
    for ranking, counts in zip(rankings, leads, strict=True):
        places = np.arange(len(ranking.ids))
        tiers = np.less.outer(places, counts).sum(axis=1)
        turns = places - np.searchsorted(-tiers, -tiers)
        rescored.append(replace(ranking, scores=tiers + 1 / (RANK_OFFSET + turns)))
    return _merged(rescored, offset, stop)


def _merged(rankings: Sequence[Ranking], offset: int, stop: int) -> Ranking:
    """By score. Ties keep the order given, so that longer `rankings` never change an earlier page."""
    ids = np.concatenate([each.ids[:stop] for each in rankings])
    scores = np.concatenate([each.scores[:stop] for each in rankings])
    page = np.argsort(-scores, kind="stable")[offset:stop]
    return Ranking(ids[page], scores[page], sum(each.total for each in rankings))


def _places(sources: Sequence[Source], ids: Integers) -> tuple[list[Integers], Integers]:
    """Each source's rows for `ids`, and the order that sorts them all by id."""
    rows = [each.index.rows(ids) for each in sources]
    return rows, np.argsort(
        np.concatenate([each.index.ids[at] for each, at in zip(sources, rows, strict=True)])
    )


def _renumbered(descriptors: Floats, given: Concepts, wanted: Concepts) -> Floats:
    """`descriptors` (c, m), with a row for each `wanted` concept."""
    shared = [key for key in wanted if key in given]
    result = np.zeros((max(wanted.values(), default=-1) + 1, descriptors.shape[1]), np.float32)
    result[[wanted[key] for key in shared]] = descriptors[[given[key] for key in shared]]
    return result


def _fitted(known: Calibration, index: Index) -> Calibration:
    """`known`, with the radii of the images in `index`."""
    known = replace(known, colour_radii=radii(np.sqrt(index.layouts_at(slice(None))).T - known.colour_mean))
    if index.vectors is None:
        return known
    return replace(known, content_radii=radii(index.vectors - known.content_mean))
