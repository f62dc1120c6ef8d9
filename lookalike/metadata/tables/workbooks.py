"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator

from lookalike.errors import UserError
from lookalike.metadata.charsets import clean
from lookalike.metadata.tables.header import NO_HEADER, TOP_ROWS, find_header
from lookalike.metadata.tables.origins import sheet_of
from lookalike.metadata.tables.sheet import Record, Sheet, check_bytes, check_shape

_ZIP = b"PK\x03\x04"
_SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")

_CELL_ADDRESS = re.compile(rb""" r=["']([A-Z]{1,7})(\d{1,10})["'][^<>/]{0,200}>""")
_TABLE_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)([\s/][^>]*|)>")
_REPEATED = re.compile(rb"""-repeated=["'](\d+)""")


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
    sheet = sheet_of(header.cells, [record for record in tabs[name] if record[0] >= start])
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
            if "worksheets/" in name:
                _check_excel(_chunks(archive, name))
            elif name == "content.xml":
                _check_open_document(_chunks(archive, name))


def _chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """The XML in pieces that cut no tag."""
    rest = b""
    with archive.open(name) as part:
        while chunk := part.read(1 << 22):
            whole, end, rest = (rest + chunk).rpartition(b">")
            yield whole + end


def _check_excel(chunks: Iterator[bytes]) -> None:
    """Only cells with a value count: formatting often runs to the edge of the sheet."""
    rows = columns = cells = 0
    for chunk in chunks:
        if addresses := _CELL_ADDRESS.findall(chunk):
            letters, numbers = map(set, zip(*addresses, strict=True))
            rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column_number, letters))
        cells += chunk.count(b"</c>")  # which need have no address
        check_shape(rows, columns)
        check_shape(cells, 1)


def _check_open_document(chunks: Iterator[bytes]) -> None:
    """Here one tag can stand for any number of equal rows or cells."""
    rows = column = columns = 0
    for chunk in chunks:
        for kind, attributes in _TABLE_TAG.findall(chunk):
            times = int(repeated[1]) if (repeated := _REPEATED.search(attributes)) else 1
            if not kind:
                rows = columns = 0
            elif kind == b"-row":
                rows, column = rows + times, 0
            else:
                column += times
                if b"value-type" in attributes:
                    check_shape(rows, columns := max(columns, column))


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
