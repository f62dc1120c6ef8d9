"""A simulated collector, who wants every picture of a kind and marks each page without error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lookalike.arrays import Flags
from lookalike.evaluation.rivals import System, systems_for
from lookalike.ranking.index import Index
from lookalike.ranking.query import Mark, Query, Round

PATIENCE = 2  # the collector looks at this many pictures for each one that there is to find


@dataclass(frozen=True)
class Haul:
    system: str
    unfound: list[int]  # for each kind


def collect(
    index: Index,
    kinds: Sequence[tuple[Query, Flags]],
    *,
    rejecting: bool = False,
    systems: Mapping[str, System] | None = None,
) -> list[Haul]:
    """How many members (n,) of each of `kinds` each system leaves unseen, starting from the kind's query.

    The collector likes every member. The others are marked only if `rejecting`. The last page is cut short,
    so that exactly PATIENCE times the kind's size is seen.
    """
    return [
        Haul(name, [_unfound(index, system, query, members, rejecting) for query, members in kinds])
        for name, system in (systems or systems_for(index)).items()
    ]


def _unfound(index: Index, system: System, query: Query, members: Flags, rejecting: bool) -> int:
    wanted = set(index.ids[members].tolist())
    patience = PATIENCE * len(wanted)
    while wanted and patience and (shown := system(index, query).ids[:patience].tolist()):
        marks = {
            image: Mark.LIKE if image in wanted else Mark.UNLIKE
            for image in shown
            if rejecting or image in wanted
        }
        query = replace(query, rounds=[*query.rounds, Round(shown, marks)])
        wanted.difference_update(shown)
        patience -= len(shown)
    return len(wanted)
