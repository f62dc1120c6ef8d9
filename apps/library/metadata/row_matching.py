"""Which picture each row of a metadata table describes. Once matched, a row stays with its picture."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from apps.library.batches import batches
from apps.library.metadata.path_matching import NOWHERE, Shift, match_paths, shift_of
from apps.library.metadata.precedence import Layer, layer
from apps.library.models import HAS_MOVED, HELD_OUT, Collection, MetadataTable, Presence
from apps.library.name_keys import name_key
from lookalike.errors import UserError
from lookalike.metadata import Role, Row, Sheet, guess_mapping, notes_on_dates, rows_of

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
    said: dict[str, Layer] = field(default_factory=dict)  # by path as written
    lines: dict[str, list[int]] = field(default_factory=dict)
    shift: Shift = None
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return edition(self.table.name, ())[0]

    def resembles(self, other: "Fit") -> bool:
        ours, theirs = (edition(each.table.name, each.sheet.columns) for each in (self, other))
        return ours[0] == theirs[0] or ours[1] == theirs[1]

    def covers(self, older: "Fit") -> bool:
        return covers(self.layers.keys(), older.layers.keys())


def edition(name: str, columns: Iterable[str]) -> tuple[str, frozenset[str]]:
    """What a table's versions share. A browser or an upload adds a number to a name that comes again."""
    stem = re.sub(r" ?\(\d+\)$", "", PurePosixPath(name).stem.casefold())
    return stem, frozenset(map(str.casefold, columns))


def matches_of(table: MetadataTable) -> Matches:
    rows = table.rows.values_list("path", "image_id", "checksum")
    return {path: [pk, checksum] for path, pk, checksum in rows.iterator() if pk is not None}


def covers(new: Set, old: Set) -> bool:
    """Whether two tables are about much the same pictures, as a corrected sheet and its original are."""
    shared = len(new & old)
    return 2 * shared >= len(old) and 2 * shared > len(new)


class Files:
    """The images that a table's `written` paths could mean, by their present and former names."""

    def __init__(self, collection: Collection, written: Iterable[str], matched: Iterable[int]) -> None:
        self.collection, images, keys = collection, collection.images.all(), set(map(name_key, written))
        self.ids: dict[str, int] = {}
        self.presence: dict[int, str] = {}
        moved = images.filter(HAS_MOVED).values_list("pk", "former_paths", "presence")
        for pk, formers, presence in moved.iterator():
            if formers := [former for former in formers if name_key(former) in keys]:
                self.ids |= dict.fromkeys(formers, pk)
                self.presence[pk] = presence
        for batch in batches(keys):
            for pk, path, presence in images.filter(name_key__in=batch).values_list("pk", "path", "presence"):
                self.ids[path], self.presence[pk] = pk, presence
        for pks in batches(set(matched) - self.presence.keys()):
            self.presence |= dict(images.filter(pk__in=pks).values_list("pk", "presence"))

    def below(self, base: str) -> list[str]:
        return [name.removeprefix(base) for name in self.ids if name.startswith(base)]

    def candidates(self, base: str, said: dict[str, Layer], shift: Shift) -> dict[str, set[int]]:
        """Of the pictures that a row could mean, those that are not removed, or have its words already."""
        names = match_paths(said, self.below(base), shift)
        found = {path: {self.ids[base + name] for name in names[path]} for path in said}
        disputed = {
            path: {pk for pk in pks if self.presence[pk] not in (Presence.REMOVED, Presence.PARTNER)} or pks
            for path, pks in found.items()
            if len(pks) > 1
        }
        given: dict[int, Layer] = {}
        for batch in batches(set().union(*disputed.values())):
            given |= dict(self.collection.images.filter(pk__in=batch).values_list("pk", "given"))
        for path, pks in disputed.items():
            known = {pk for pk in pks if said[path] and said[path].items() <= given.get(pk, {}).items()}
            found[path] = known if len(known) == 1 else pks
        return found


def mapping_of(table: MetadataTable, sheet: Sheet) -> dict[str, Role]:
    return {column: Role(table.mapping.get(column, role)) for column, role in guess_mapping(sheet).items()}


def fit(
    table: MetadataTable,
    sheet: Sheet,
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
    sums = {path: checksum_of(each) for path, each in said.items()}
    files = Files(table.collection, said, (pk for pk, _ in earlier.values()))
    try:
        shift = shift_of(said, files.below(table.base), (table.collection.root / table.base).name)
    except UserError:
        if earlier.keys().isdisjoint(said):
            raise
        shift = NOWHERE  # a new folder fits as well as the one that it was matched to
    candidates = files.candidates(table.base, said, shift)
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
                if files.presence.get(earlier[path][0]) not in Presence.of_files()
                and sums[path] != earlier[path][1]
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
            unmatched.append(fault_of(table, row.path, row.line, len(candidates[row.path])))
    if not by_image:
        first = f" Its first path is “{rows[0].path}”." if rows else ""
        if rows and len(candidates[rows[0].path]) > 1:
            first += f" {unmatched[0][1]}"
        raise NamesNoFileError(f"No row of {table} names a file of the collection.{first}")
    layers = {pk: said[rows[0].path] if len(rows) == 1 else _joined(rows) for pk, rows in by_image.items()}
    matches = {path: [pk, sums[path]] for path, pk in ids.items()}
    lines = {path: [row.line for row in rows] for path, rows in by_path.items()}
    return Fit(
        table, sheet, matches, layers, unmatched, said, lines, shift, sheet.notes + notes_on_dates(rows)
    )


def checksum_of(said: Layer) -> int:
    return zlib.crc32(json.dumps(said, sort_keys=True).encode())


def fault_of(table: MetadataTable, path: str, line: int, candidates: int) -> tuple[str, str]:
    fault = f"fits {candidates} files; give its folder too" if candidates > 1 else "matches no file"
    return path or "(no path)", f"Line {line} of {table} {fault}."


def fit_after(table: MetadataTable, sheet: Sheet, others: list[Fit]) -> Fit:
    """A new table. If it is a version of one of the `others`, its rows stay where that one's are."""
    blank = Fit(table, sheet, {}, {}, [])
    for older in reversed(others):
        if older.table.base == table.base and blank.resembles(older):
            revised, is_same_file = (
                sheet.records != older.sheet.records,
                table.source == older.table.source != "",
            )
            candidate = fit(table, sheet, older.matches, revised=revised, borrowed=not is_same_file)
            repeated = sum(candidate.matches.get(path) == match for path, match in older.matches.items())
            if candidate.covers(older) or 2 * repeated >= len(older.matches):  # or it has grown
                return candidate
    return fit(table, sheet, {})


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
        details={key: value for row in reversed(rows) for key, value in row.details.stored.items()},
    )
