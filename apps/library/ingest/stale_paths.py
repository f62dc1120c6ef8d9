"""How a collection's folder differs from what the database has on record, in a few bytes for each file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from django.db.models import QuerySet

from apps.library.batches import batches, by_pages
from apps.library.folders import below
from apps.library.ingest.exclusions import Exclusions
from apps.library.ingest.listing import Listing, Paths, Stamp, is_picture
from apps.library.ingest.litter import folders_of
from apps.library.ingest.notices import noted_disks, printable
from apps.library.metadata.sidecars import is_sidecar
from apps.library.metadata.tables import is_table
from apps.library.models import FOLDER, Collection, Presence


class Records:
    """Rows, each with a hash of its file's path and stamp, to be ticked off as files are met."""

    def __init__(self, rows: Iterable[tuple[int, int]]) -> None:
        pairs = np.fromiter(rows, np.dtype((np.int64, 2)))
        order = np.argsort(pairs[:, 1])
        self.ids, self._hashes = pairs[order, 0], pairs[order, 1]
        self._is_met = np.zeros(len(order), bool)

    @classmethod
    def of_pictures(cls, collection: Collection, paths: Paths) -> "Records":
        rows = within(collection, collection.images.all(), paths, "size", "modified", "touched", "presence")
        gone = Presence.of_gone_files()
        return cls(
            (pk, 0 if presence in gone else hash((path, hash((size, modified, touched)))))
            for pk, path, size, modified, touched, presence in rows
        )

    @classmethod
    def of_others(cls, collection: Collection, paths: Paths) -> "Records":
        rows = within(collection, collection.notices.filter(origin=FOLDER), paths, "stamp")
        return cls((pk, hash((path, stamp))) for pk, path, stamp in rows)

    def tick_off(self, files: Mapping[str, int | None]) -> list[str]:
        """Given the hashes of their stamps, returns those that are not on record as they are now."""
        paths = list(files)
        if not len(self.ids):
            return paths
        hashes = np.fromiter(map(hash, files.items()), np.int64)
        places = np.searchsorted(self._hashes, hashes).clip(max=len(self.ids) - 1)
        is_known = self._hashes[places] == hashes
        self._is_met[places[is_known]] = True
        return [paths[at] for at in np.flatnonzero(~is_known)]

    def unmet(self) -> Iterator[list[int]]:
        return batches(map(int, np.sort(self.ids[~self._is_met])))


def mark_of(path: str, stamp: Stamp | None) -> int:
    """What is kept of the stamp of a file that is no picture. A change to one that is never read is none."""
    return hash(stamp) if is_sidecar(path) or is_table(path) else 0


def within(collection: Collection, rows: QuerySet, paths: Paths, *columns: str) -> Iterator[tuple[Any, ...]]:
    """The primary key, path and `columns` of those of `rows` that lie at or below `paths`, once each."""
    if paths is None:
        yield from by_pages(rows, "path", *columns)
        return
    rows, named = rows.values_list("pk", "path", *columns), set(paths)
    for batch in batches([path for path in named if named.isdisjoint(folders_of(path))]):
        found = list(rows.filter(path__in=batch))
        yield from found
        files = {row[1] for row in found}
        for path in batch:
            place = collection.root / path
            if os.path.isdir(place) or not (path in files or os.path.isfile(place)):  # noqa: PTH112, PTH113
                yield from rows.filter(below(path)).iterator()


def differing_paths(collection: Collection, paths: Paths) -> Iterator[str]:
    """The files at or below `paths` that are new, changed or gone, perhaps twice. This writes nothing.

    Files have not gone from a disk that may be unmounted, unless `paths` names them.
    """
    listing = Listing(
        collection.root,
        doubts_empty_folders=True,
        disks=noted_disks(collection),
        exclusions=Exclusions(collection.exclusions),
    )
    named = set(paths or ())
    pictures, others = Records.of_pictures(collection, paths), Records.of_others(collection, paths)
    for files in batches(listing.files(paths)):
        unknown = others.tick_off(
            {path: mark_of(path, stamp) for path, stamp in files if not is_picture(path)}
        )
        yield from unknown + pictures.tick_off(
            {path: hash(stamp) for path, stamp in files if is_picture(path)}
        )
    failed = set(map(printable, listing.failures))
    others.tick_off(dict.fromkeys(listing.left_out))
    for rows, records in ((collection.images.with_partners(), pictures), (collection.notices.all(), others)):
        for pks in records.unmet():
            for path in rows.filter(pk__in=pks).values_list("path", flat=True):
                if path not in failed and (path in named or not listing.is_out_of_reach(path)):
                    yield path.rstrip("/")
