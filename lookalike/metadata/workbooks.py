"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
import zipfile

from lookalike.errors import UserError
from lookalike.metadata.header import NO_HEADER, TOP_ROWS, find_header
from lookalike.metadata.sheet import Record, Sheet, check_bytes, check_shape, make_sheet
from lookalike.metadata.text import clean

_ZIP = b"PK\x03\x04"
_SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")

_CELL_ADDRESS = re.compile(rb""" r=["']([A-Z]{1,7})(\d{1,10})["'][^<>/]{0,200}>""")


def is_workbook(data: bytes) -> bool:
    return data.startswith(_SIGNATURES)


def read_workbook(data: bytes) -> Sheet:
    try:
        if data.startswith(_ZIP):
            _check_archive(data)
        tabs = _tabs(data)
    except (UserError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine's Rust is not an Exception.
        raise UserError(
            "The metadata file is damaged, locked with a password, or not a text table or workbook. "
            "Save it as “CSV UTF-8”."
        ) from error
    if not tabs:
        raise UserError("The workbook has no visible sheet with anything in it. Choose another file.")
    headers = {name: find_header(records[:TOP_ROWS]) for name, records in tabs.items()}
    name = max(tabs, key=lambda name: (headers[name].evidence[:4], len(tabs[name])))
    header = headers[name]
    start = header.line + bool(header.cells)
    sheet = make_sheet(header.cells, [record for record in tabs[name] if record[0] >= start])
    if len(tabs) > 1:
        sheet.notes.append(f"Of the workbook’s {len(tabs)} sheets, only “{clean(name)}” was read.")
    if not header.cells:
        sheet.notes.append(NO_HEADER)
    return sheet


def _check_archive(data: bytes) -> None:
    """Calamine allocates the whole rectangle up to the farthest cell, and aborts the process if it cannot."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(entry.file_size for entry in archive.infolist()))
        for name in archive.namelist():
            if "worksheets/" not in name:
                continue
            rows = columns = 0
            with archive.open(name) as part:
                while chunk := part.read(1 << 22):
                    # Only cells with a value count: formatting often runs to the edge of the sheet.
                    for letters, row in _CELL_ADDRESS.findall(chunk):
                        rows, columns = max(rows, int(row)), max(columns, _column_number(letters))
            check_shape(rows, columns)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _tabs(data: bytes) -> dict[str, list[Record]]:
    """The filled rows of each visible sheet that has any."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    tabs = {}
    for tab in book.sheets_metadata:
        if tab.visible == SheetVisibleEnum.Visible and tab.typ == SheetTypeEnum.WorkSheet:
            grid = book.get_sheet_by_name(tab.name, load_merged_cells=False)
            check_shape(grid.total_height + 1, grid.total_width + 1)
            rows = enumerate(grid.to_python(skip_empty_area=False), 1)
            records = ((line, [_text(value) for value in row]) for line, row in rows)
            if filled := [record for record in records if any(record[1])]:
                tabs[tab.name] = filled
    return tabs


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Excel shows 15 significant digits; the rest is rounding noise.
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return clean(str(value))
