"""Which of a collection's tables are in use, and in which version."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from apps.library.files.decoding import read_sheet_safely
from apps.library.files.writing import write_whole
from apps.library.ingest.notices import Outcome, Remark, replace_notices
from apps.library.metadata import tables
from apps.library.metadata.row_matching import Fit, NamesNoFileError, fit, fit_after, matches_of
from apps.library.metadata.table_rows import UNMATCHED, save_rows
from apps.library.metadata.tables import State
from apps.library.models import Collection, MetadataTable
from lookalike.errors import UserError

ON_TABLES = "metadata"  # the origin of notices


def refit(collection: Collection, bundled: Iterable[str]) -> None:
    """Read every table, take up those that are offered or `bundled`, and match their rows to pictures."""
    remarks = _offer_bundled_tables(collection, bundled)
    fits = _fits(collection, remarks)
    remarks += [Remark(Outcome.NOTE, each.table.name, note) for each in fits for note in each.notes]
    replace_notices(collection, ON_TABLES, remarks)
    unmatched = (Remark(Outcome.NOTE, *row) for each in fits for row in each.unmatched)
    replace_notices(collection, UNMATCHED, unmatched)


def in_use(collection: Collection) -> list[MetadataTable]:
    """Those that came with the pictures are first, so that the admin's own override them."""
    active = collection.tables.filter(state=State.ACTIVE).order_by("pk")
    return sorted(active, key=lambda table: not (table.source == table.name and is_bundled(table.name)))


def is_outdated(table: MetadataTable) -> bool:
    """Whether its stored rows may differ from what its file says."""
    if table.columns is None or not table.file.exists():
        return True
    try:
        return bool(table.source) and not _is_as_stored(table)
    except (OSError, UserError) as error:
        return isinstance(error, UserError)


def offer_found_table(collection: Collection, path: str, state: State) -> MetadataTable:
    """Take up a table that lies among the collection's files."""
    # A table called "metadata" describes its own folder. Others often sit apart, as COCO's do.
    base = path[: path.rfind("/") + 1] if is_bundled(path) else ""
    data = tables.read_again(collection, path)
    return tables.add_table(collection, path, data, state, source=path, base=base)


def is_bundled(path: str) -> bool:
    return tables.is_table(path) and bool(
        re.fullmatch(r"metadata( \(\d+\))?", PurePosixPath(path).stem.lower())
    )


def _offer_bundled_tables(collection: Collection, paths: Iterable[str]) -> list[Remark]:
    known, remarks = {table.name: table for table in collection.tables.all()}, []
    for path in paths:
        try:
            if (table := known.get(path)) is None:
                offer_found_table(collection, path, State.OFFERED)
            elif table.problem and table.source == path and not _is_as_stored(table):  # since mended
                write_whole(table.file, tables.read_again(collection, path))
                collection.tables.filter(pk=table.pk).update(state=State.OFFERED)
        except UserError as error:
            remarks.append(Remark(Outcome.NOTE, path, f"It is not in use. {error}"))
    return remarks


def _is_as_stored(table: MetadataTable) -> bool:
    return table.file.exists() and table.file.read_bytes() == tables.read_again(
        table.collection, table.source
    )


def _fits(collection: Collection, remarks: list[Remark]) -> list[Fit]:
    """The tables in use that can be read."""
    fits: list[Fit] = []
    for table in collection.tables.exclude(state=State.UNUSED).order_by("pk"):
        try:
            if table.state == State.ACTIVE:
                fits.append(_renewed(table, remarks))
            else:
                fits = _adopted(table, fits)
        except UserError as error:
            if table.state == State.ACTIVE and not isinstance(error, NamesNoFileError):
                remarks.append(Remark(Outcome.NOTE, table.name, f"What it said before is kept. {error}"))
            else:
                remarks.append(Remark(Outcome.NOTE, table.name, f"It is not in use. {error}"))
                tables.set_aside(table, str(error))
    return fits


def _adopted(table: MetadataTable, others: list[Fit]) -> list[Fit]:
    """The tables in use once an offered one has joined them, and taken the place of its earlier versions."""
    new = fit_after(table, read_sheet_safely(tables.read_copy(table), table.name), others)
    kept = []
    for older in others:
        if table.replaces_others and older.table.replaces_others:
            tables.delete_table(older.table)
        elif new.name == older.name and new.covers(older) and table.source != table.name:
            tables.set_aside(older.table)
        else:
            kept.append(older)
    save_rows(new)
    MetadataTable.objects.filter(pk=table.pk).update(state=State.ACTIVE, problem="")
    return [*kept, new]


def _renewed(table: MetadataTable, remarks: list[Remark]) -> Fit:
    """A table in use, as its source now has it if that version works."""
    matches = matches_of(table)
    try:
        with suppress(OSError):  # the source has gone, and the copy serves
            if table.source and not _is_as_stored(table):
                latest = tables.read_again(table.collection, table.source)
                save_rows(renewed := fit(table, read_sheet_safely(latest, table.name), matches, revised=True))
                write_whole(table.file, latest)
                return renewed
    except UserError as error:
        remarks.append(Remark(Outcome.NOTE, table.name, f"Its earlier version stays in use. {error}"))
    save_rows(found := fit(table, read_sheet_safely(tables.read_copy(table), table.name), matches))
    return found
