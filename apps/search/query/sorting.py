"""A search's matches by date. Pictures without one come last, by id."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from apps.indexing.facets import NO_MONTH, month_number, month_of
from apps.indexing.store.facet_columns import UNDATED
from apps.search.query.corpus import Member
from apps.search.query.federating import Group
from lookalike.arrays import Flags, Integers
from lookalike.ranking.ann.top_k import leading, nearest
from lookalike.ranking.query import Query
from lookalike.ranking.rank import Ranking

CLOSEST = 100  # count as the matches where no words draw the line
LAST, NEVER = np.iinfo(np.int64).max, np.float32(-1e9)  # where pictures without a date sort


class Sort(StrEnum):
    BEST = "best"
    NEWEST = "newest"
    OLDEST = "oldest"


def is_steered(query: Query) -> bool:
    """Whether pictures or colours have a say in the ranking."""
    return bool(query.latest_marks() or query.examples or query.palette or query.canvas)


def is_ranked(query: Query) -> bool:
    return is_steered(query) or query.phrase is not None or bool(query.excluded)


@dataclass(frozen=True, eq=False)
class ByDate:
    groups: Sequence[Group]
    matches: Mapping[Member, Flags]
    newest_first: bool
    start: datetime.date | None  # what sorts before its month is skipped
    closest_only: bool

    @classmethod
    def of(
        cls,
        groups: Sequence[Group],
        strong: Mapping[Member, Flags | None],
        rank: Callable[[int, int], Ranking],
        sort: Sort,
        start: datetime.date | None,
    ) -> "ByDate":
        """The matches are all that pass the filters, or the words' strong matches, or else the CLOSEST."""
        queries = dict(_queries(groups))
        matches = {member: member.generation.index.remaining(query) for member, query in queries.items()}
        query = next(iter(queries.values()))
        if by_words := query.phrase is not None:
            matches = {member: own & np.asarray(strong[member]) for member, own in matches.items()}
        if closest_only := is_steered(query) or (by_words and not any(own.any() for own in matches.values())):
            closest = rank(0, CLOSEST).ids
            matches = {member: member.generation.flagged(closest) for member in matches}
        order = cls(groups, matches, sort == Sort.NEWEST, start and start.replace(day=1), closest_only)
        is_past_the_end = start and all(order.is_skipped(month) for month, _ in order.months)
        return replace(order, start=None) if is_past_the_end else order

    @cached_property
    def months(self) -> list[tuple[datetime.date | None, int]]:
        """In the order of the results, each with its number of matches. None stands for no date."""
        parts = [np.bincount(member.generation.facets.months[own]) for member, own in self.matches.items()]
        counts = np.zeros(max(1, *map(len, parts)), int)
        for part in parts:
            counts[: len(part)] += part
        numbers = [number for number in np.flatnonzero(counts).tolist() if number != NO_MONTH]
        dated = [
            (month_of(number), int(counts[number])) for number in sorted(numbers, reverse=self.newest_first)
        ]
        return [*dated, *([(None, int(counts[NO_MONTH]))] if counts[NO_MONTH] else [])]

    def is_skipped(self, month: datetime.date | None) -> bool:
        if month is None or self.start is None:
            return False
        return month > self.start if self.newest_first else month < self.start

    def rank(self, offset: int, limit: int) -> Ranking:
        """The pictures keep their own scores."""
        parts = [self._first(member, own, offset + limit) for member, own in self.matches.items()]
        keys, ids = (np.concatenate([part[at] for part in parts]) for at in (0, 1))
        page = ids[np.lexsort((ids, keys))][offset : offset + limit]
        scores = self._scores(page)
        return Ranking(
            page, np.array([scores.get(pk, 0.0) for pk in page.tolist()]), sum(part[2] for part in parts)
        )

    def _first(self, member: Member, flags: Flags, count: int) -> tuple[Integers, Integers, int]:
        """The sort keys and ids of a collection's first `count` matches, and how many it has."""
        facets, sign = member.generation.facets, 1 if self.newest_first else -1
        months = facets.months.astype(np.float32)
        precedence = np.where(months == NO_MONTH, NEVER, sign * months)
        if self.start:
            flags = flags & (precedence <= sign * month_number(self.start))
        # Whole months are chosen first, which spares sorting the rest.
        if (
            len(rows := leading(precedence, min(count, len(flags)), flags))
            and (last := precedence[rows].min()) > NEVER
        ):
            rows = np.flatnonzero(flags & (precedence >= last))
        moments = facets.moments[rows]
        keys = np.where(moments == UNDATED, LAST, -sign * moments)
        first = nearest(keys, count)
        return keys[first], member.generation.index.ids[rows[first]], int(np.count_nonzero(flags))

    def _scores(self, ids: Integers) -> dict[int, float]:
        scores: dict[int, float] = {}
        for group in self.groups:
            if len(ids) and is_ranked(group.federation.queries[0]):
                only = [
                    replace(query, allowed=each.generation.flagged(ids)) for each, query in _queries([group])
                ]
                own = replace(group.federation, queries=only).rank(limit=len(ids))
                scores.update(zip(own.ids.tolist(), own.scores.tolist(), strict=True))
        return scores


def _queries(groups: Sequence[Group]) -> Iterator[tuple[Member, Query]]:
    for group in groups:
        yield from zip(group.corpus, group.federation.queries, strict=True)
