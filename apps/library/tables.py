"""A collection's metadata tables. One takes effect only once it is known to name some of the files."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from apps.library.descriptions import Layer, layer
from apps.library.listing import suffix_of
from apps.library.matching import match_paths
from apps.library.models import HELD_OUT, Collection, MetadataTable
from apps.library.notices import printable
from apps.library.writing import write_whole
from lookalike.errors import UserError
from lookalike.metadata import (
    MAX_BYTES,
    TABLE_SUFFIXES,
    Role,
    Row,
    Sheet,
    guess_mapping,
    rows_of,
    voc_folder_as_json_lines,
)

State = MetadataTable.State


@dataclass(frozen=True)
class Fit:
    """How a table fits a collection's files."""

    sheet: Sheet
    layers: dict[str, Layer]  # by path
    unmatched: list[tuple[str, str]]  # a path as written, and what is wrong


def is_table(path: str) -> bool:
    return suffix_of(path) in TABLE_SUFFIXES - {".txt", ".xml"}


def read_source(source: Path) -> bytes:
    if source.is_dir():
        return voc_folder_as_json_lines(source)
    with source.open("rb") as stream:
        return read_stream(stream)


def read_stream(stream: IO[bytes]) -> bytes:
    return stream.read(MAX_BYTES + 1)  # enough for the reader to refuse it


def add_table(
    collection: Collection, name: str, data: bytes, state: State, **fields: object
) -> MetadataTable:
    table = collection.tables.create(name=printable(name), state=state, **fields)
    write_whole(table.file, data)
    return table


def delete_table(table: MetadataTable) -> None:
    file = table.file
    table.delete()
    file.unlink(missing_ok=True)


def mapping_of(table: MetadataTable, sheet: Sheet) -> dict[str, Role]:
    return {column: Role(table.mapping.get(column, role)) for column, role in guess_mapping(sheet).items()}


def names_of(collection: Collection) -> dict[str, str]:
    """Each path by which a table may name a file, with the file's path of today."""
    rows = list(collection.images.values_list("path", "former_paths"))
    return {former: path for path, formers in rows for former in formers} | {path: path for path, _ in rows}


def fit(table: MetadataTable, sheet: Sheet, names: Mapping[str, str]) -> Fit:
    rows = rows_of(sheet, mapping_of(table, sheet))
    below = [name.removeprefix(table.base) for name in names if name.startswith(table.base)]
    matches = match_paths((row.path for row in rows), below, (table.collection.root / table.base).name)
    by_file, unmatched = defaultdict(list), []
    for row in rows:
        if len(found := {names[table.base + name] for name in matches[row.path]}) == 1:
            by_file[found.pop()].append(row)
        else:
            fault = f"fits {len(found)} files; give its folder too" if found else "matches no file"
            unmatched.append((row.path or "(no path)", f"Line {row.line} of {table} {fault}."))
    if not by_file:
        first = f" Its first path is “{rows[0].path}”." if rows else ""
        raise UserError(f"No row of {table} names a file of the collection.{first}")
    return Fit(sheet, {path: _joined(rows) for path, rows in by_file.items()}, unmatched)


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
