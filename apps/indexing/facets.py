"""A generation's dates, ratings, sizes and names, as masks and counts. None of it reads the database.

What a segment holds is worked out once and kept, so a new generation pays only for the segments that changed.
"""

import datetime
import json
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from apps.indexing.store.facet_columns import DAY, NAME_BITS, UNDATED, Facet, moment_of, term_key, term_number
from apps.indexing.store.format import FACETS, SCAN
from apps.indexing.store.reader import Segment, Snapshot
from lookalike.arrays import Flags, Integers
from lookalike.rows import EVERY

__all__ = ["Facet", "Facets", "Term"]

SQUARE = 1.05  # sides within this ratio
NO_MONTH = 0  # others are counted from 1, which is January of the year 0
_EPOCH = datetime.date(1970, 1, 1)


class Term(NamedTuple):
    name: str
    pictures: int
    cover: int  # an image's id


class _Dictionary:
    """One segment's terms, with the `counts` of their live pictures."""

    def __init__(self, segment: Segment) -> None:
        self.tombstones, self._ids = segment.entry.tombstones, segment.mapped("ids")
        self.numbers, self._names, self._name_starts, self.postings, self.starts = (
            segment.mapped(SCAN + name)
            for name in ("term-numbers", "term-names", "term-name-starts", "postings", "posting-starts")
        )
        self._deleted, self._spellings = segment.deleted, dict[Facet, list[list[str]]]()
        self._moments = segment.mapped("moments")

    def span(self, facet: Facet) -> slice:
        return slice(*np.searchsorted(self.numbers, [facet << NAME_BITS, (facet + 1) << NAME_BITS]).tolist())

    def find(self, number: int) -> int | None:
        at = int(self.numbers.searchsorted(number))
        return at if at < len(self.numbers) and self.numbers[at] == number else None

    def spellings(self, facet: Facet) -> list[list[str]]:
        """The key and the name of each term in the facet's span."""
        if facet not in self._spellings:
            span = self.span(facet)
            listed = self._names[self._name_starts[span.start] : self._name_starts[span.stop]]
            self._spellings[facet] = json.loads(b"[%s]" % listed[:-1].tobytes())
        return self._spellings[facet]

    @cached_property
    def _live(self) -> tuple[Integers, Integers]:
        """Each term's count of live pictures, and the id of its first."""
        if not len(self._deleted):
            return np.diff(self.starts), self._ids[self.postings[self.starts[:-1]]]
        is_live = np.ones(len(self._ids), bool)
        is_live[self._deleted] = False
        live = np.append(np.flatnonzero(is_live[self.postings]), len(self.postings))
        firsts = np.searchsorted(live, self.starts)
        return np.diff(firsts), self._ids[self.postings.take(live[firsts[:-1]], mode="clip")]

    @property
    def counts(self) -> Integers:
        return self._live[0]

    @property
    def covers(self) -> Integers:
        return self._live[1]

    @cached_property
    def months(self) -> NDArray[np.int32]:
        days = (self._moments // DAY - _EPOCH.toordinal()).astype("datetime64[D]")
        months = days.astype("datetime64[M]").astype(np.int32) + month_number(_EPOCH)
        return np.where(self._moments == UNDATED, np.int32(NO_MONTH), months)


_dictionaries: WeakKeyDictionary[object, _Dictionary] = WeakKeyDictionary()


def _dictionary_of(segment: Segment) -> _Dictionary:
    file = segment.layers[FACETS]
    if (known := _dictionaries.get(file)) is None or known.tombstones != segment.entry.tombstones:
        known = _dictionaries[file] = _Dictionary(segment)
    return known


def month_number(date: datetime.date) -> int:
    return 12 * date.year + date.month


def month_of(number: int) -> datetime.date:
    year, month = divmod(number - 1, 12)
    return datetime.date(year, month + 1, 1)


class Facets:
    """Arrays are (n,). The caller decides who may ask for the facets of LOCATION."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._terms = snapshot, dict[Facet, dict[str, Term]]()
        self._having_any: dict[Facet, Flags] = {}
        self._dictionaries = [_dictionary_of(segment) for segment in snapshot.segments]

    def column(self, name: str) -> NDArray:
        return self._snapshot.column(name, mapped=True)[EVERY]

    @cached_property
    def moments(self) -> Integers:
        return self.column("moments")

    @cached_property
    def ratings(self) -> NDArray[np.int8]:
        return self.column("ratings")

    @cached_property
    def sides(self) -> tuple[Integers, Integers]:
        width, height = np.ascontiguousarray(self.column("sides").T)
        return width, height

    @cached_property
    def orientations(self) -> dict[str, Flags]:
        width, height = self.sides
        wide, tall = width > height * SQUARE, height > width * SQUARE
        return {"landscape": wide, "portrait": tall, "square": ~(wide | tall)}

    @cached_property
    def monochrome(self) -> Flags:
        return self.column("monochrome")

    @cached_property
    def months(self) -> NDArray[np.int32]:
        """Each picture's `month_number`, or NO_MONTH."""
        return np.concatenate([each.months for each in self._dictionaries]).take(self._snapshot.order.places)

    @property
    def years(self) -> list[int]:
        return sorted(map(int, self.terms(Facet.YEAR)))

    def taken_between(self, first: datetime.date | None, last: datetime.date | None) -> Flags:
        """Both days included. None leaves that end open, but a picture must have a date."""
        since = self.moments >= moment_of(first or datetime.date.min)
        return since & (self.moments < moment_of(last) + DAY) if last else since

    @cached_property
    def periods(self) -> tuple[Integers, Integers, Integers]:
        """The rows that are dated only to a month or a year, and the ordinals of its first and last day."""
        found = [np.zeros((3, 0), np.int64)]
        for precision, unit in (("month", "datetime64[M]"), ("year", "datetime64[Y]")):
            if self.knows(Facet.PRECISION, precision):
                rows = np.flatnonzero(self.having(Facet.PRECISION, precision))
                first = self.moments[rows] // DAY
                after = (first - _EPOCH.toordinal()).astype("datetime64[D]").astype(unit) + 1
                last = after.astype("datetime64[D]").astype(np.int64) + _EPOCH.toordinal() - 1
                found.append(np.array([rows, first, last]))
        return tuple(np.hstack(found))

    def knows(self, facet: Facet, name: str) -> bool:
        return any(each.counts[at] for _, each, at in self._found(facet, name))

    def having(self, facet: Facet, *names: str) -> Flags:
        """The pictures that have any of `names`."""
        order = self._snapshot.order
        flags = np.zeros(order.starts[-1], bool)
        for name in names:
            for start, each, at in self._found(facet, name):
                flags[start:][each.postings[each.starts[at] : each.starts[at + 1]]] = True
        return flags.take(order.places)

    def having_any(self, facet: Facet) -> Flags:
        if facet not in self._having_any:
            order = self._snapshot.order
            flags = np.zeros(order.starts[-1], bool)
            for start, each in zip(order.starts.tolist(), self._dictionaries, strict=False):
                span = each.span(facet)
                flags[start:][each.postings[each.starts[span.start] : each.starts[span.stop]]] = True
            self._having_any[facet] = flags.take(order.places)
        return self._having_any[facet]

    def terms(self, facet: Facet) -> dict[str, Term]:
        """By key, commonest first."""
        if facet not in self._terms:
            self._terms[facet] = dict(self._counted(facet))
        return self._terms[facet]

    def surplus(self, facet: Facet, groups: Integers, rows: Integers) -> dict[str, int]:
        """For each key, how many of its pictures repeat another of them, if `rows` lie in these `groups`."""
        if not len(rows):
            return {}
        order, numbers, own_groups = self._snapshot.order, [], []
        group_at = np.full(order.starts[-1], -1, np.int32)
        group_at[order.places[rows]] = groups
        for start, each in zip(order.starts, self._dictionaries, strict=False):
            span = each.span(facet)
            first = each.starts[span.start]
            found = group_at[start:].take(each.postings[first : each.starts[span.stop]])
            copies = np.flatnonzero(found >= 0)
            numbers.append(each.numbers[np.searchsorted(each.starts, first + copies, "right") - 1])
            own_groups.append(found[copies])
        distinct, terms = np.unique(np.concatenate(numbers), return_inverse=True)
        once = np.unique(terms * len(group_at) + np.concatenate(own_groups)) // len(group_at)
        repeats = dict(zip(distinct.tolist(), (np.bincount(terms) - np.bincount(once)).tolist(), strict=True))
        return {key: repeats.get(term_number(facet, key), 0) for key in self.terms(facet)}

    def _found(self, facet: Facet, name: str) -> Iterator[tuple[int, _Dictionary, int]]:
        """Each segment that has the term: its first place, its dictionary, and the term's place in that."""
        number = term_number(facet, term_key(name))
        for start, each in zip(self._snapshot.order.starts.tolist(), self._dictionaries, strict=False):
            if (at := each.find(number)) is not None:
                yield start, each, at

    def _counted(self, facet: Facet) -> list[tuple[str, Term]]:
        """A term takes its spelling and its cover from the segment that has most of it."""
        spans = [(each, each.span(facet)) for each in self._dictionaries]
        numbers, counts, covers = (
            np.concatenate([getattr(each, name)[span] for each, span in spans])
            for name in ("numbers", "counts", "covers")
        )
        spellings = [pair for each in self._dictionaries for pair in each.spellings(facet)]
        order = np.lexsort((-counts, numbers))
        firsts = np.flatnonzero(np.diff(numbers[order], prepend=0))
        totals, leading = np.add.reduceat(counts[order], firsts), order[firsts]
        found = zip(leading.tolist(), totals.tolist(), covers[leading].tolist(), strict=True)
        terms = [
            (spellings[at][0], Term(spellings[at][1], total, cover)) for at, total, cover in found if total
        ]
        return sorted(terms, key=lambda each: (-each[1].pictures, each[0]))
