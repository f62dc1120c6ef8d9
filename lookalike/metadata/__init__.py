"""What people have written about their pictures: in tables, in files beside them, and inside them."""

from lookalike.metadata.embedded.reading import read_embedded
from lookalike.metadata.properties import Embedded, read_caption
from lookalike.metadata.tables.column_roles import Role
from lookalike.metadata.tables.mapping import ANY_ENDING, Row, guess_mapping, notes_on_dates, rows_of
from lookalike.metadata.tables.reading import TABLE_SUFFIXES, read_sheet
from lookalike.metadata.tables.sheet import MAX_BYTES, Sheet
from lookalike.metadata.tables.workbooks import is_workbook
from lookalike.metadata.voc import read_voc, voc_folder_as_json_lines
from lookalike.metadata.xmp import read_xmp

__all__ = [
    "ANY_ENDING",
    "MAX_BYTES",
    "TABLE_SUFFIXES",
    "Embedded",
    "Role",
    "Row",
    "Sheet",
    "guess_mapping",
    "is_workbook",
    "notes_on_dates",
    "read_caption",
    "read_embedded",
    "read_sheet",
    "read_voc",
    "read_xmp",
    "rows_of",
    "voc_folder_as_json_lines",
]
