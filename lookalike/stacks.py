"""Arrays whose rows lie in several segments, some of them deleted, read as if they were one array.

Ranking numbers the live images 0 to n - 1 by ascending id, wherever they lie. So no result, and no tie,
depends on how a collection happens to be cut into segments.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numba import types
from numpy.typing import DTypeLike, NDArray

from lookalike.arrays import Flags, Floats, Integers, frozen
from lookalike.halves import in_halves
from lookalike.rows import EVERY, Rows, blocks

_pread: Any = types.ExternalFunction("pread", types.intp(types.intc, types.uintp, types.intp, types.int64))
_memcpy: Any = types.ExternalFunction("memcpy", types.uintp(types.uintp, types.uintp, types.intp))


@dataclass(frozen=True, eq=False)
class Order:
    """The live images' ascending `ids` (n,), and their `places` (n,) when the segments are laid end to end.

    `starts` (s + 1,) is the first place of each segment, and then the number of places.
    """

    ids: Integers
    places: Integers
    starts: Integers

    @classmethod
    def of(cls, ids: Sequence[Integers], deleted: Sequence[Integers]) -> "Order":
        """From each segment's ascending `ids`, and the positions among them that are `deleted`."""
        starts = np.cumsum([0, *map(len, ids)])
        live = np.ones(starts[-1], bool)
        for start, positions in zip(starts, deleted, strict=False):
            live[start + positions] = False
        return cls(*_merged(np.concatenate([np.empty(0, np.int64), *ids]), live, starts), starts)

    @classmethod
    def plain(cls, images: int) -> "Order":
        """Of one segment with nothing deleted."""
        rows = np.arange(images, dtype=np.int32)
        return cls(rows, rows, np.array([0, images]))

    def scan(self, work: Callable[[int, NDArray], object], dtype: DTypeLike) -> NDArray:
        """A value for every place, which `work(segment, values)` fills in a segment at a time."""
        values, starts = np.empty(self.starts[-1], dtype), self.starts.tolist()

        def fill(half: slice) -> None:
            for segment in range(*np.searchsorted(starts, [half.start, half.stop])):
                work(segment, values[starts[segment] : starts[segment + 1]])

        in_halves(fill, len(values), worth_it_from=1 << 16)
        return values


class Stack:
    """An array (n, ...) made of one contiguous part for each segment.

    Touching one row of a memory map makes up to 2 MB around it resident, so a few searches would hold a
    whole column. Given each part's file descriptor and offset in `files`, rows are copied from the system's
    cache instead. Threads may read at once.
    """

    def __init__(
        self,
        order: Order,
        parts: Sequence[NDArray],
        files: Sequence[tuple[int, int]] = (),
        keeps: object = None,
    ) -> None:
        self._keeps = keeps  # whatever holds `files` open
        if [len(part) for part in parts] != np.diff(order.starts).tolist():
            raise ValueError("The parts of a column do not fit its segments.")
        if len({(part.shape[1:], part.dtype) for part in parts}) != 1:
            raise ValueError("The parts of a column differ in shape.")
        self._order, self._parts = order, [np.ascontiguousarray(part) for part in parts]
        self.shape, self.dtype = (len(order.ids), *parts[0].shape[1:]), parts[0].dtype
        in_memory = [(-1, part.ctypes.data) for part in self._parts]
        self._sources = np.array(files if files and hasattr(os, "pread") else in_memory, np.int64)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: int | Rows) -> NDArray:
        places = self._order.places[rows]
        wanted = frozen(places).ravel()
        values = np.empty((len(wanted), int(np.prod(self.shape[1:]))), self.dtype)

        def fill(half: slice) -> None:
            if not _gather(wanted[half], self._order.starts, self._sources, values[half].view(np.uint8)):
                raise OSError("Cannot read a column of the index.")

        if values.size:
            in_halves(fill, len(wanted), worth_it_from=256 if self._sources[0, 0] >= 0 else 1 << 16)
        return values.reshape(np.shape(places) + self.shape[1:])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self[EVERY], dtype)

    def __matmul__(self, direction: Floats) -> Floats:
        return np.concatenate([self[block] @ direction for block in blocks(len(self), 1 << 14)])


@dataclass(frozen=True, eq=False)
class Bins:
    """An array (d, n), whose `parts` (d, k) keep each bin in one run, for a scan to read only some."""

    order: Order
    parts: Sequence[NDArray]

    def __len__(self) -> int:
        return len(self.parts[0])

    def __getitem__(self, key: int | tuple[int, Rows]) -> NDArray:
        number, rows = key if isinstance(key, tuple) else (key, EVERY)
        return Stack(self.order, [part[number] for part in self.parts])[rows]


def places_among(known: Integers, wanted: Integers) -> Integers:
    """The position of each of `wanted` among the distinct numbers `known`, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    order = np.argsort(known, kind="stable")
    places = order[np.searchsorted(known, wanted, sorter=order).clip(max=len(known) - 1)]
    return np.where(known[places] == wanted, places, -1)


@numba.njit(cache=True, nogil=True)
def _merged(ids: Integers, live: Flags, starts: Integers) -> tuple[Integers, Integers]:
    """Takes from the segment with the least id for as long as no other has a lesser one."""
    ascending, places = np.empty(len(ids), np.int64), np.empty(len(ids), np.int32)
    heads, count, beyond = starts[:-1].copy(), 0, np.iinfo(np.int64).max
    while True:
        chosen, least, second = -1, beyond, beyond
        for segment, head in enumerate(heads):
            if head < starts[segment + 1]:
                second = min(second, max(ids[head], least))
                if ids[head] < least:
                    chosen, least = segment, ids[head]
        if chosen < 0:
            return ascending[:count], places[:count]
        place, stop = heads[chosen], starts[chosen + 1]
        while place < stop and ids[place] <= second:
            ascending[count], places[count] = ids[place], place
            count += live[place]
            place += 1
        heads[chosen] = place


@numba.njit(cache=True, nogil=True)
def _gather(places: Integers, starts: Integers, sources: Integers, values: NDArray[np.uint8]) -> bool:
    """Rows that follow each other in a part are copied together, up to what one read is sure to give."""
    size, first, part = values.shape[1], 0, 0
    while first < len(places):
        place, end = places[first], first + 1
        if not starts[part] <= place < starts[part + 1]:
            part = int(np.searchsorted(starts, place, side="right")) - 1
        last = min(len(places), first + min(starts[part + 1] - place, 1 + (1 << 26) // size))
        while end < last and places[end] == place + end - first:
            end += 1
        source, length = sources[part, 1] + (place - starts[part]) * size, (end - first) * size
        if sources[part, 0] < 0:
            _memcpy(values[first].ctypes.data, source, length)
        elif _pread(sources[part, 0], values[first].ctypes.data, length, source) != length:
            return False
        first = end
    return True
