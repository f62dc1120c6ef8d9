"""Finding the pictures of a generation in which a term is written. None of it reads the database."""

from functools import lru_cache, partial

import numpy as np

from apps.indexing.store.format import ENDS, SCAN
from apps.indexing.store.reader import Snapshot
from lookalike.arrays import Flags, Integers
from lookalike.writing.matching import Texts, cheapest
from lookalike.writing.terms import Term

TERMS_KEPT = 64  # they stay the same through a search's rounds


class WritingIndex:
    """`find(term, is_optional)` gives the rows that have it, and each one's cost: see `matching.cheapest`."""

    def __init__(self, snapshot: Snapshot) -> None:
        names = "writing", "writing" + ENDS, SCAN + "suffixes"
        texts = {at: Texts(*map(segment.mapped, names)) for at, segment in enumerate(snapshot.segments)}
        self._texts = {at: own for at, own in texts.items() if len(own.letters)}
        self.find = lru_cache(TERMS_KEPT)(partial(_find, snapshot, self._texts))

    def __bool__(self) -> bool:
        return bool(self._texts)


def has_text(snapshot: Snapshot) -> Flags:
    """(n,)."""
    lengths = [np.diff(each.mapped("writing" + ENDS), prepend=0) for each in snapshot.segments]
    return np.concatenate(lengths)[snapshot.order.places] > 0


def _find(
    snapshot: Snapshot, texts: dict[int, Texts], term: Term, is_optional: bool
) -> tuple[Integers, Integers]:
    nothing: Integers = np.zeros(0, np.uint8)
    ids, places, costs = [nothing], [nothing], [nothing]
    found = cheapest(term.letters, term.most, list(texts.values()), is_optional=is_optional)
    for at, (positions, own) in zip(texts, found, strict=True):
        if len(positions):
            ids.append(snapshot.segments[at].mapped("ids")[positions])
            places.append(snapshot.order.starts[at] + positions)
            costs.append(own)
    rows = np.searchsorted(snapshot.order.ids, np.concatenate(ids)).clip(max=len(snapshot) - 1)
    is_live = snapshot.order.places[rows] == np.concatenate(places)
    return rows[is_live], np.concatenate(costs)[is_live]
