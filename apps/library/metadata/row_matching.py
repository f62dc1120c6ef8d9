"""Which picture each row of a metadata table describes. Once matched, a row stays with its picture."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from apps.library.batches import by_pages
from apps.library.metadata.path_matching import match_paths
from apps.library.metadata.precedence import Layer, layer
from apps.library.models import HELD_OUT, Collection, MetadataTable, Presence
from lookalike.errors import UserError
from lookalike.metadata import Role, Row, Sheet, guess_mapping, rows_of

# For each path as a table writes it: the image's id, and a checksum of what the table says under that path.
Matches = dict[str, list[int]]


class NamesNoFileError(UserError):
    pass


@dataclass(frozen=True)
class Fit:
    """How a table fits a collection's files."""

    table: MetadataTable
    sheet: Sheet
    matches: Matches
    layers: dict[int, Layer]  # by image
    unmatched: list[tuple[str, str]]  # a path as written, and what is wrong

    @cached_property
    def name(self) -> str:
        """Without the number that a browser or an upload gives a file that comes again."""
        return re.sub(r" ?\(\d+\)$", "", PurePosixPath(self.table.name).stem.casefold())

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(map(str.casefold, self.sheet.columns))

    def resembles(self, other: "Fit") -> bool:
        return self.name == other.name or self.columns == other.columns

    def covers(self, older: "Fit") -> bool:
        return covers(self.layers.keys(), older.layers.keys())


def covers(new: Set, old: Set) -> bool:
    """Whether two tables are about much the same pictures, as a corrected sheet and its original are."""
    shared = len(new & old)
    return 2 * shared >= len(old) and 2 * shared > len(new)


class Files:
    """The names by which tables may know a collection's images."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection

    @cached_property
    def _rows(self) -> list[tuple]:
        return list(by_pages(self.collection.images.all(), "path", "former_paths", "presence"))

    @cached_property
    def ids(self) -> dict[str, int]:
        formers = {former: pk for pk, _, formers, _ in self._rows for former in formers}
        return formers | {path: pk for pk, path, *_ in self._rows}

    @cached_property
    def presence(self) -> dict[int, str]:
        return {pk: presence for pk, *_, presence in self._rows}

    def single_out(self, namesakes: set[int], said: Layer) -> set[int]:
        """Of pictures that one row could mean, those that are not removed, or that have its words already."""
        if len(kept := {pk for pk in namesakes if self.presence[pk] != Presence.REMOVED}) <= 1:
            return kept or namesakes
        known = {pk for pk in kept if said and said.items() <= self._given.get(pk, {}).items()}
        return known if len(known) == 1 else kept

    @cached_property
    def _given(self) -> dict[int, Layer]:
        return dict(by_pages(self.collection.images.exclude(given={}), "given"))


def mapping_of(table: MetadataTable, sheet: Sheet) -> dict[str, Role]:
    return {column: Role(table.mapping.get(column, role)) for column, role in guess_mapping(sheet).items()}


def fit(
    table: MetadataTable,
    sheet: Sheet,
    files: Files,
    earlier: Matches,
    *,
    revised: bool = False,
    borrowed: bool = False,
) -> Fit:
    """`earlier` are the table's matches so far, or if it is `revised`, those of its last version.

    If they are `borrowed` from another file, that may as well be about other pictures of the same names.
    """
    rows, by_path = rows_of(sheet, mapping_of(table, sheet)), defaultdict(list)
    for row in rows:
        by_path[row.path].append(row)
    said = {path: _joined(rows) for path, rows in by_path.items()}
    sums = {path: zlib.crc32(json.dumps(each, sort_keys=True).encode()) for path, each in said.items()}
    candidates = _candidates(table, files, said, is_known=not earlier.keys().isdisjoint(said))
    shared = said.keys() & earlier.keys()
    if borrowed and 2 * sum(sums[path] == earlier[path][1] for path in shared) < len(shared):
        earlier = {path: match for path, match in earlier.items() if len(candidates.get(path, ())) <= 1}
    named = {path: min(found) for path, found in candidates.items() if len(found) == 1}
    ids = named | {path: earlier[path][0] for path in said.keys() & earlier.keys()}
    if disputed := {path: pk for path, pk in named.items() if ids[path] != pk}:
        if revised and _follows_new_names(disputed, named, sums, earlier):
            claimed = set(disputed.values())
            ids = {path: pk for path, pk in ids.items() if pk not in claimed} | disputed
        if revised:  # a row that is written anew is not about a picture that is no longer there
            ids |= {
                path: pk
                for path, pk in disputed.items()
                if files.presence.get(earlier[path][0]) != Presence.PRESENT and sums[path] != earlier[path][1]
            }
        # A picture that has been forgotten leaves its row only to one that has the very same path.
        ids |= {
            path: pk
            for path, pk in disputed.items()
            if ids.get(path) not in files.presence and files.ids.get(table.base + path) == pk
        }

    by_image, unmatched = defaultdict(list), []
    for row in rows:
        if ids.get(row.path) in files.presence:
            by_image[ids[row.path]].append(row)
        else:
            count = len(candidates[row.path])
            fault = f"fits {count} files; give its folder too" if count > 1 else "matches no file"
            unmatched.append((row.path or "(no path)", f"Line {row.line} of {table} {fault}."))
    if not by_image:
        first = f" Its first path is “{rows[0].path}”." if rows else ""
        if rows and len(candidates[rows[0].path]) > 1:
            first += f" {unmatched[0][1]}"
        raise NamesNoFileError(f"No row of {table} names a file of the collection.{first}")
    layers = {pk: said[rows[0].path] if len(rows) == 1 else _joined(rows) for pk, rows in by_image.items()}
    return Fit(table, sheet, {path: [pk, sums[path]] for path, pk in ids.items()}, layers, unmatched)


def fit_after(table: MetadataTable, sheet: Sheet, files: Files, others: list[Fit]) -> Fit:
    """A new table. If it is a version of one of the `others`, its rows stay where that one's are."""
    blank = Fit(table, sheet, {}, {}, [])
    for older in reversed(others):
        if older.table.base == table.base and blank.resembles(older):
            revised, is_same_file = (
                sheet.records != older.sheet.records,
                table.source == older.table.source != "",
            )
            candidate = fit(table, sheet, files, older.matches, revised=revised, borrowed=not is_same_file)
            repeated = sum(candidate.matches.get(path) == match for path, match in older.matches.items())
            if candidate.covers(older) or 2 * repeated >= len(older.matches):  # or it has grown
                return candidate
    return fit(table, sheet, files, {})


def _candidates(
    table: MetadataTable, files: Files, said: dict[str, Layer], *, is_known: bool
) -> dict[str, set[int]]:
    below = [name.removeprefix(table.base) for name in files.ids if name.startswith(table.base)]
    try:
        names = match_paths(said, below, (table.collection.root / table.base).name)
    except UserError:
        if not is_known:
            raise
        names = {path: [] for path in said}  # a new folder fits as well as the one that it was matched to
    found = {path: {files.ids[table.base + name] for name in names[path]} for path in said}
    return {path: files.single_out(ids, said[path]) if len(ids) > 1 else ids for path, ids in found.items()}


def _follows_new_names(
    disputed: dict[str, int], named: dict[str, int], sums: dict[str, int], earlier: Matches
) -> bool:
    """Other files now have the `disputed` names. Was the table revised to say so, or only corrected?"""
    sum_of = {match[0]: match[1] for match in earlier.values()}
    unchanged = sum(sums[path] == earlier[path][1] for path in disputed)
    moved_along = sum(
        sums[path] == sum_of.get(pk) for path, pk in named.items() if path in disputed or path not in earlier
    )
    # One that is rewritten throughout goes by today's names, if those give each of its pictures a row.
    is_rewritten = not unchanged and {earlier[path][0] for path in disputed} <= set(named.values())
    return moved_along > unchanged or is_rewritten


def _joined(rows: list[Row]) -> Layer:
    """Several rows for one file add up, as in a table with one label or caption to a row."""
    splits = [row.split for row in rows if row.split]
    return layer(
        labels=tuple(dict.fromkeys(label for row in rows for label in row.labels)),
        caption=" ".join(dict.fromkeys(row.caption for row in rows if row.caption)),
        keywords=tuple(dict.fromkeys(keyword for row in rows for keyword in row.keywords)),
        date=next((row.date for row in rows if row.date), None),
        split=HELD_OUT if HELD_OUT in splits else "".join(splits[:1]),
        fields={name: value for row in rows for name, value in row.fields.items()},
    )
