"""Where a batch of uploaded files goes. It repeats nothing, and displaces only what it corrects."""

import filecmp
import os
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, takewhile
from pathlib import Path, PurePosixPath

from apps.library.batches import batches
from apps.library.files.decoding import read_sheet_safely
from apps.library.ingest.listing import is_picture
from apps.library.metadata.row_matching import covers, mapping_of, matches_of
from apps.library.metadata.tables import is_table, read_stream
from apps.library.models import Collection, MetadataTable
from lookalike.errors import UserError
from lookalike.metadata import rows_of

Arrivals = dict[str, Path]  # the file that has come for each path


def is_same(new: Path, old: Path) -> bool:
    return os.path.isfile(old) and filecmp.cmp(new, old, shallow=False)  # noqa: PTH113 (Path's may raise)


@dataclass(frozen=True)
class Placer:
    collection: Collection
    arrivals: Arrivals

    @cached_property
    def _pictures(self) -> list[str]:
        return list(filter(is_picture, self.arrivals))

    @cached_property
    def _broken(self) -> set[str]:
        return set(self.collection.images.unreadable().values_list("path", flat=True))

    def destination(self, name: str) -> str:
        """The folder that holds this batch already, or else the root, unless that would put other pictures
        under taken names. Then it gets a folder of its own, so that its metadata still names its own."""
        root = self.collection.root
        own = (f"{name}/" if number == 1 else f"{name} {number}/" for number in count(1))
        used = ["", *takewhile(lambda folder: (root / folder).exists(), own)]
        tallies = {folder: self._tally(folder) for folder in used}
        best = max(used, key=lambda folder: tallies[folder][0] - tallies[folder][1])
        repeats, clashes = tallies[best]
        if repeats and repeats >= clashes:
            return best
        return "" if not tallies[""][1] else f"{name}/" if len(used) == 1 else f"{name} {len(used)}/"

    def places(self, destination: str) -> dict[str, str]:
        """Each one's path below `destination`. Pictures move last, since sidecars' places follow theirs."""
        pictures = {
            path: self._beside(destination, path) if self._clashes(destination, path) else path
            for path in self._pictures
        }
        renamed = {_stem(path): _stem(place) for path, place in pictures.items() if place != path}
        for path in (path for path in pictures if _stem(path) in renamed):  # a RAW and its JPEG keep one name
            place = renamed[_stem(path)] + path.removeprefix(_stem(path))
            is_there = is_same(self.arrivals[path], self.collection.root / destination / path)
            if pictures[path] == path and not (
                is_there or place in self.arrivals or self._clashes_at(destination, place, path)
            ):
                pictures[path] = place
        others = {}
        for path in self.arrivals.keys() - pictures.keys():
            if is_table(path):
                others[path] = path if self._corrects(destination, path) else self._beside(destination, path)
            else:
                stem = _stem(_stem(path)) if is_picture(_stem(path)) else _stem(path)  # a.jpg.xmp or a.xmp
                others[path] = renamed.get(stem, stem) + path.removeprefix(stem)
        return others | pictures

    def _tally(self, folder: str) -> tuple[int, int]:
        """How many of the pictures are in `folder` already, and how many would take another's name."""
        root = self.collection.root / folder
        repeats = {path for path in self._pictures if is_same(self.arrivals[path], root / path)}
        fresh = set(self._pictures) - repeats
        clashing = {_stem(path) for path in fresh if self._clashes(folder, path)}
        # Nor may a new picture's sidecar take the place of another picture's.
        strangers = {_stem(path) for path in fresh if folder + path not in self._broken}
        sidecars = (path for path in self.arrivals if _stem(path) in strangers and not is_table(path))
        return len(repeats), len(clashing | {_stem(path) for path in sidecars if self._clashes(folder, path)})

    def _clashes(self, folder: str, path: str) -> bool:
        """A file that could not be read gives way to its repaired version."""
        old = self.collection.root / folder / path
        if not os.path.exists(old):  # noqa: PTH110
            return any(map(os.path.isfile, old.parents))
        return folder + path not in self._broken and not is_same(self.arrivals[path], old)

    def _clashes_at(self, folder: str, place: str, path: str) -> bool:
        old = self.collection.root / folder / place
        return os.path.exists(old) and not is_same(self.arrivals[path], old)  # noqa: PTH110

    def _beside(self, folder: str, path: str) -> str:
        """The first numbered name that is free, or that has these very bytes."""
        wish = PurePosixPath(path)
        numbered = (str(wish.with_stem(f"{wish.stem} ({number})")) for number in count(2))
        return next(
            name
            for name in chain([path], (name for name in numbered if name not in self.arrivals))
            if not self._clashes_at(folder, name, path)
        )

    def _corrects(self, folder: str, path: str) -> bool:
        """Whether a table is a new version of the one at its path, which may describe other pictures."""
        if (table := self._tables.get(folder + path)) is None:
            return False
        if table.problem or not (matches := matches_of(table)):
            return bool(table.problem)
        if self._pictures:  # then it does if all that the old one describes is here again
            present = self.collection.images.present().values_list("path", flat=True)
            return all(
                each.removeprefix(folder) in self.arrivals
                for pks in batches(pk for pk, _ in matches.values())
                for each in present.filter(pk__in=pks)
            )
        try:
            with self.arrivals[path].open("rb") as stream:
                sheet = read_sheet_safely(read_stream(stream), path)
            return covers({row.path for row in rows_of(sheet, mapping_of(table, sheet))}, matches.keys())
        except UserError:
            return False

    @cached_property
    def _tables(self) -> dict[str, MetadataTable]:
        return {table.source: table for table in self.collection.tables.order_by("pk")}


def _stem(path: str) -> str:
    return path.rpartition(".")[0]
