"""Reading the index as one manifest lists it."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from apps.indexing.models import LiveIndex, index_folder
from apps.indexing.store.files import DAMAGE, ColumnFile, checked, shared
from apps.indexing.store.format import ENDS, SCAN, Column, Manifest, Ragged, SegmentEntry, spans
from apps.library.models import Collection
from lookalike.array_files import ArrayFile
from lookalike.arrays import Integers
from lookalike.rows import EVERY, Rows
from lookalike.stacks import Bins, Order, Stack, places_among

MANIFEST = TypeAdapter(Manifest)


class Segment:
    def __init__(self, folder: Path, entry: SegmentEntry) -> None:
        self.entry = entry
        self.layers = {layer: shared(folder / file, ColumnFile) for layer, file in entry.layers.items()}
        self.files = {name: file for file in self.layers.values() for name in file.mapped}
        self._tombstones = shared(folder / entry.tombstones, checked) if entry.tombstones else None
        self.deleted = self._tombstones.mapped["rows"] if self._tombstones else np.empty(0, np.int32)

    def mapped(self, name: str) -> NDArray:
        return self.files[name].mapped[name]

    def rows(self, name: str, rows: Rows) -> NDArray:
        """A copy, which leaves none of the file resident."""
        values = self.mapped(name)
        return Stack(Order.plain(len(values)), [values], [self.files[name].sources[name]])[rows]

    def read(self, name: str) -> Column:
        values = self.rows(name, EVERY)
        return Ragged(values, self.mapped(name + ENDS)) if name + ENDS in self.files else values

    def positions(self, ids: Integers) -> Integers:
        """Where those of `ids` lie that are here and live."""
        own = self.mapped("ids")
        found = np.searchsorted(own, ids).clip(max=len(own) - 1)
        found = found[own[found] == ids]
        return np.setdiff1d(found, self.deleted) if len(found) else found


class Snapshot:
    """All files are opened at once, so a snapshot stays usable after a newer one replaces it."""

    def __init__(self, folder: Path, manifest: Manifest, name: str = "") -> None:
        self.folder, self.manifest, self.name = folder, manifest, name
        self._images, self._bounds = manifest.images, dict[str, tuple[Integers, Integers]]()
        self.segments = [Segment(folder, entry) for entry in manifest.segments]
        self.models = {layer: shared(folder / part.file, checked) for layer, part in manifest.models.items()}
        self.links: dict[str, Any] = {
            link: shared(folder / part.file, ArrayFile if part.file.endswith(".npy") else ColumnFile)
            for link, part in manifest.links.items()
        }

    def __len__(self) -> int:
        return self._images

    def __contains__(self, column: str) -> bool:
        return column in self.segments[0].files

    @cached_property
    def order(self) -> Order:
        return Order.of(
            [each.mapped("ids") for each in self.segments], [each.deleted for each in self.segments]
        )

    def column(self, name: str, *, mapped: bool = False) -> Stack:
        """(n, ...). Only a narrow column that is read often is worth having `mapped`."""
        return self._stack(name, self.order, mapped=mapped)

    def _stack(self, name: str, order: Order, *, mapped: bool = False) -> Stack:
        sources = [] if mapped else [each.files[name].sources[name] for each in self.segments]
        return Stack(order, [each.mapped(name) for each in self.segments], sources, keeps=self.segments)

    def bins(self, name: str) -> Bins:
        return Bins(self.order, [each.mapped(SCAN + name) for each in self.segments])

    def read(self, name: str, rows: Integers) -> Column:
        """Any column at `rows`."""
        return self.ragged(name, rows) if name + ENDS in self else self.column(name)[rows]

    def ragged(self, name: str, rows: Integers) -> Ragged:
        if name not in self._bounds:
            starts = np.cumsum([0, *(len(each.mapped(name)) for each in self.segments)])
            stops = [each.mapped(name + ENDS) + at for each, at in zip(self.segments, starts, strict=False)]
            self._bounds[name] = starts, np.concatenate([[0], *stops])
        (starts, bounds), places = self._bounds[name], self.order.places[rows]
        wanted, ends = spans(bounds[places], bounds[places + 1])
        return Ragged(self._stack(name, Order(wanted, wanted, starts))[EVERY], ends)

    def places_in(self, link: str, by: str = "keys") -> Integers:
        """Each picture's row (n,) in a link, or -1 if it is newer."""
        if link not in self.links:
            return np.full(len(self), -1)
        known = self.links[link].mapped
        places = places_among(known["ids"], self.order.ids)
        return np.where(known[by][places] == self.column(by)[EVERY], places, -1)


# One for each collection: holding an older one would keep its deleted files on the disk.
_live: dict[int, Snapshot] = {}


def live_snapshot(collection: Collection) -> Snapshot | None:
    """None if there is no index, or it cannot be opened."""
    pointers, folder, tried = LiveIndex.objects.filter(collection=collection), index_folder(collection.pk), ""
    names = pointers.values_list("name", flat=True)
    if (known := _live.get(collection.pk)) and known.name == names.first() and folder.exists():
        return known
    while (pointer := pointers.first()) and pointer.name != tried and folder.exists():
        try:
            snapshot = _live[collection.pk] = Snapshot(
                folder, MANIFEST.validate_python(pointer.manifest), pointer.name
            )
            return snapshot
        except DAMAGE:  # or replaced since the pointer was read
            tried = pointer.name
    _live.pop(collection.pk, None)
    return None
