"""The indexed collections that a search covers, with their rows end to end, so that words are read once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

from apps.indexing.derive.columns import concept_key
from apps.indexing.generations import Generation
from apps.library.models import Collection
from lookalike.arrays import Flags, Integers
from lookalike.errors import UserError
from lookalike.ranking.ann.estimates import Estimate, roughly
from lookalike.ranking.federated import Source
from lookalike.rows import Rows, numbered

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Member:
    collection: Collection
    generation: Generation
    with_location: bool = False  # whether words and filters may look at where its pictures were taken

    @property
    def source(self) -> Source:
        return Source(self.generation.index, self.generation.concept_numbers)

    @property
    def concepts(self) -> list[str]:
        return self.generation.concepts

    @property
    def space(self) -> str | int:
        """What two collections share if their vectors compare. The papers' features are each one's own."""
        return self.generation.manifest.encoder if self.generation.manifest.model else self.collection.pk


class RefusedError(Exception):
    """Some collections cannot take part in a search, each for its own reason."""

    def __init__(self, reasons: dict[Member, UserError]) -> None:
        self.reasons = reasons


class Corpus:
    def __init__(self, members: Iterable[Member]) -> None:
        self.rows: dict[Member, slice] = {}
        self.size = 0
        for member in members:
            self.rows[member] = slice(self.size, self.size + len(member.generation))
            self.size += len(member.generation)

    def __iter__(self) -> Iterator[Member]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def concepts(self) -> dict[str, str]:
        """Each concept's name by its key, as the first collection that has it spells it."""
        names: dict[str, str] = {}
        for name in dict.fromkeys(name for member in self for name in member.concepts):
            names.setdefault(concept_key(name), name)
        return names

    def each(self, work: Callable[[Member], T]) -> list[T]:
        results, reasons = [], {}
        for member in self:
            try:
                results.append(work(member))
            except UserError as error:
                reasons[member] = error
        if reasons:
            raise RefusedError(reasons)
        return results

    def holders(self, ids: Iterable[int]) -> dict[int, Member]:
        """The collection of each of `ids` that is here."""
        wanted = np.fromiter(ids, np.int64)
        indexes = ((member, member.generation.index) for member in self)
        return {pk: member for member, index in indexes for pk in index.ids[index.rows(wanted)].tolist()}

    def flagged(self, look_up: Callable[[bool], Iterable[int]]) -> Flags:
        """True at the ids that `look_up` gives, which is told whether a collection's locations count."""
        found = cache(look_up)
        return joined([member.generation.flagged(found(member.with_location)) for member in self])

    def ids(self, flags: Flags, *, with_location: bool | None = None) -> Integers:
        """Of all collections, or of those whose locations do or do not count."""
        members = (member for member in self if with_location in (None, member.with_location))
        return np.concatenate([each.generation.index.ids[flags[self.rows[each]]] for each in members])

    def part(self, values: Any, member: Member) -> Any:
        """One collection's share of an array or an estimate, if there is one."""
        if values is None or len(self) == 1:
            return values
        own, count = self.rows[member], len(member.generation)
        if isinstance(values, Estimate):
            return Estimate(values.rough[own], lambda rows: values[own.start + numbered(rows, count)])
        return values[own]


def joined(parts: Sequence[Any]) -> Any:
    """Each collection's array or estimate, end to end."""
    if len(parts) == 1:
        return parts[0]
    rough = [roughly(part) for part in parts]
    if not any(isinstance(part, Estimate) for part in parts):
        return np.concatenate(rough)
    starts = np.cumsum([0, *map(len, rough)])

    def exact(rows: Rows) -> Any:
        wanted = numbered(rows, starts[-1])
        owners, values = np.searchsorted(starts, wanted, "right") - 1, np.empty(len(wanted))
        for owner in np.unique(owners):
            values[owners == owner] = parts[owner][wanted[owners == owner] - starts[owner]]
        return values

    return Estimate(np.concatenate(rough, dtype=np.float32), exact)
