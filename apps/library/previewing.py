"""What a metadata table would do, for the admin to see before it does."""

from dataclasses import dataclass

from apps.library import tables
from apps.library.decoding import read_sheet_safely
from apps.library.models import MetadataTable
from lookalike.errors import UserError
from lookalike.metadata import Role

SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Preview:
    columns: list[tuple[str, Role, list[str]]]  # a name, its role and its first cells
    fit: tables.Fit | None
    problem: str = ""


def preview_table(table: MetadataTable, roles: list[Role]) -> Preview:
    """`roles`, if there is one for each column, become the table's mapping, which is not saved."""
    columns = []
    try:
        sheet = read_sheet_safely(table.file.read_bytes(), table.name)
        if len(roles) == len(sheet.columns):
            table.mapping = dict(zip(sheet.columns, roles, strict=True))
        for at, (name, role) in enumerate(tables.mapping_of(table, sheet).items()):
            columns.append((name, role, [cells[at] for _, cells in sheet.records[:SAMPLE_ROWS]]))
        return Preview(columns, tables.fit(table, sheet, tables.names_of(table.collection)))
    except UserError as error:
        return Preview(columns, None, str(error))
