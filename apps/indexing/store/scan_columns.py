"""Columns laid out again for passes over a whole segment. Merging makes them anew from the others."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from apps.indexing.store.facet_columns import inverted
from apps.indexing.store.format import SCAN
from apps.indexing.store.reader import Segment
from lookalike.arrays import Floats, Integers
from lookalike.ranking.ann.codes import packed
from lookalike.ranking.ann.levels import levels_of
from lookalike.ranking.presence import LIKELY, WITNESSES
from lookalike.ranking.sketch import region_names
from lookalike.writing.matching import sorted_suffixes


class Summary(NamedTuple):
    """For each concept, how many pictures are `likely` (c,), and the surest ones (c, w)."""

    likely: Integers
    chances: Floats
    ids: Integers


_summaries: WeakKeyDictionary[object, tuple[str, Summary]] = WeakKeyDictionary()


def scan_columns(columns: Mapping[str, Any]) -> Iterator[tuple[str, NDArray]]:
    for name, values in columns.items():
        if name == "terms":
            yield from inverted(columns)
        if name == "writing":
            yield "suffixes", sorted_suffixes(values.values)
        if name.endswith("-codes"):
            yield name, packed(values)
        if name == "layouts":
            yield "layouts-levels", levels_of(region_names(np.ascontiguousarray(values.T)))
        if name in ("content", "colour"):
            yield name, (by_bin := np.ascontiguousarray(values.T))
            yield f"{name}-levels", levels_of(by_bin)
        if name == "content":
            count = min(WITNESSES, len(values))
            leaders = np.array([_leaders(row, count) for row in by_bin], np.int32).reshape(-1, count)
            yield "leaders", leaders
            yield "leading", np.take_along_axis(by_bin, leaders, axis=1)
            yield "likely", np.count_nonzero(by_bin > LIKELY, axis=1)


def summary_of(segment: Segment) -> Summary:
    """Of its live rows. It costs what the deleted ones do, once."""
    file, deleted = segment.files["content"], segment.deleted
    if (known := _summaries.get(file)) and known[0] == segment.entry.tombstones:
        return known[1]
    leaders, chances, likely = (file.mapped[SCAN + name].copy() for name in ("leaders", "leading", "likely"))
    for concept in np.flatnonzero(np.isin(leaders, deleted).any(axis=1)):
        own = file.mapped[SCAN + "content"][concept].copy()
        own[deleted] = -1
        leaders[concept] = _leaders(own, leaders.shape[1])
        chances[concept] = own[leaders[concept]]
    likely -= np.count_nonzero(segment.rows("content", deleted) > LIKELY, axis=0)
    summary = Summary(likely, chances, segment.mapped("ids")[leaders])
    _summaries[file] = segment.entry.tombstones, summary
    return summary


def _leaders(chances: Floats, count: int) -> Integers:
    return np.argpartition(-chances, count - 1)[:count].copy()  # or it would keep the whole order
