"""What a metadata table would do, for the admin to see before it does."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction

from apps.library.files.decoding import read_sheet_safely
from apps.library.metadata import tables
from apps.library.metadata.row_matching import Fit, fit, fit_after, mapping_of, matches_of
from apps.library.metadata.table_rows import save_rows
from apps.library.metadata.tables import State
from apps.library.models import MetadataTable
from lookalike.errors import UserError
from lookalike.metadata import Role, Sheet

SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Preview:
    columns: list[tuple[str, Role, list[str]]]  # a name, its role and its first cells
    fit: Fit | None
    earlier_versions: list[MetadataTable]  # tables in use that this one seems to correct
    problem: str = ""


def preview_table(table: MetadataTable, roles: list[Role]) -> Preview:
    """`roles`, if there is one for each column, become the table's mapping, which is not saved."""
    columns = []
    try:
        sheet = _sheet(table)
        if len(roles) == len(sheet.columns):
            table.mapping = dict(zip(sheet.columns, roles, strict=True))
        for at, (name, role) in enumerate(mapping_of(table, sheet).items()):
            columns.append((name, role, [cells[at] for _, cells in sheet.records[:SAMPLE_ROWS]]))
        others = [] if table.state == State.ACTIVE else list(_in_use(table))
        matches = matches_of(table)
        new = fit(table, sheet, matches) if matches else fit_after(table, sheet, others)
    except UserError as error:
        return Preview(columns, None, [], str(error))
    return Preview(columns, new, [older.table for older in others if _seems_to_correct(new, older)])


@transaction.atomic
def use_table(preview: Preview, keeping: Collection[int]) -> None:
    """Earlier versions go out of use, except those whose ids are in `keeping`."""
    if preview.fit:
        table = preview.fit.table
        table.state, table.problem = State.ACTIVE, ""
        table.save()
        save_rows(preview.fit)
        table.collection.ask_for_full_scan()
        for older in preview.earlier_versions:
            if older.pk not in keeping:
                tables.set_aside(older)


def _seems_to_correct(new: Fit, older: Fit) -> bool:
    """Bolder than an import's guess, since the admin sees it and can say no."""
    if new.name == older.name:
        return not new.layers.keys().isdisjoint(older.layers)
    return new.resembles(older) and new.covers(older)


def _sheet(table: MetadataTable) -> Sheet:
    return read_sheet_safely(tables.read_copy(table), table.name)


def _in_use(table: MetadataTable) -> Iterator[Fit]:
    for other in table.collection.tables.filter(state=State.ACTIVE).order_by("pk"):
        with suppress(UserError):
            yield fit(other, _sheet(other), matches_of(other))
