"""CSV and TSV as spreadsheets, scripts and people write them.

The csv module either refuses `"Mona Lisa" by Leonardo` or drops its quotes, so cells are matched here:
a cell is quoted only if its closing quote ends it.
"""

import re
from collections.abc import Iterator
from itertools import islice

from lookalike.errors import UserError
from lookalike.metadata.charsets import clean
from lookalike.metadata.tables import exiftool
from lookalike.metadata.tables.header import NO_HEADER, TOP_ROWS, find_header, names_a_picture
from lookalike.metadata.tables.origins import sheet_of
from lookalike.metadata.tables.sheet import (
    MAX_CELLS,
    MAX_COLUMNS,
    Record,
    Sheet,
    check_shape,
    extent,
    make_sheet,
)

_SEPARATORS = ",;\t|"
_TOP_CHARACTERS = 500_000
_DECLARED = re.compile(r'"?sep=([^\w\n"])"?[,;\t]*\n', re.IGNORECASE)
_CELL = r' *+(?:=?"((?:[^"]++|"")*+)" *+|([^{0}\n]*+))({0}|\n)'
_BREAK = re.compile(r"\r\n?|\n")
# Near enough to count by. Its group matches unless only blanks are left.
_FILLED_ROW = r'(?:[{0}\s]++|""(?!"))*+((?:[^"\r\n]++|"[^"]*+"|")++)?'


def read_delimited(text: str) -> Sheet:
    if text.startswith(f"{exiftool.PATH},") and exiftool.is_listing(names := _names_in(text)):
        return _read_listing(_with_newlines(text), names)
    top = _with_newlines(text[:_TOP_CHARACTERS])
    declared = _DECLARED.match(top)
    tops = {
        mark: _top(top[declared.end() - 1 :] if declared else top, mark)
        for mark in (declared[1] if declared else _SEPARATORS)
    }
    headers = {mark: find_header(records) for mark, records in tops.items()}
    separator = max(headers, key=lambda mark: headers[mark].evidence)
    header = headers[separator]
    start = max((each.end() for each in islice(_BREAK.finditer(text), header.line - 1)), default=0)
    widest = max((extent(cells) for _, cells in tops[separator]), default=0)
    _check_size(text, start, separator, extent(header.cells) or widest)
    table = _with_newlines(text[start:])
    records = list(_filled(_records(table, separator, header.line, strict=True)))
    if not header.cells:
        sheet = make_sheet([], records)
        sheet.notes.append(NO_HEADER)
        return sheet
    (_, names), *records = records
    for line, cells in records:
        if extent(cells) > len(names) > 1:
            raise UserError(
                f"Line {line} of the metadata file has more cells than the header. "
                f"Put quotes around text that contains {separator!r}."
            )
    return sheet_of(names, records if len(names) > 1 else [])


def _names_in(text: str) -> list[str]:
    return _BREAK.split(text[:_TOP_CHARACTERS], maxsplit=1)[0].split(",")


def _read_listing(text: str, names: list[str]) -> Sheet:
    """ExifTool's own CSV, which has more columns than a table may. Most are dropped as they are read."""
    wanted = [at for at, name in enumerate(names) if exiftool.is_wanted(name)]
    rows = _records(text, ",", 1, strict=True, widest=len(names))
    narrowed = ((line, [cells[at] for at in wanted if at < len(cells)]) for line, cells in rows)
    (_, header), *records = _filled(narrowed)
    return sheet_of(header, records)


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") + "\n"


def _check_size(text: str, start: int, separator: str, columns: int) -> None:
    """Counting rows takes a fraction of the time that making their cells does, and no memory."""
    if (text.count("\n") + text.count("\r")) * columns > MAX_CELLS:
        rows = re.compile(_FILLED_ROW.format(re.escape(separator))).finditer(text, start)
        check_shape(sum(1 for row in rows if row.lastindex) - 1, columns)


def _filled(records: Iterator[Record]) -> Iterator[Record]:
    """The rows that are not blank. Too many are refused as they come, before they fill the memory."""
    for count, (line, cells) in enumerate(record for record in records if any(record[1])):
        check_shape(count, extent(cells))
        yield line, cells


def _top(text: str, separator: str) -> list[Record]:
    records = _records(text, separator, 1, strict=False)
    return list(islice(((line, cells[:MAX_COLUMNS]) for line, cells in records if any(cells)), TOP_ROWS))


def _records(
    text: str, separator: str, line: int, *, strict: bool, widest: int = MAX_COLUMNS
) -> Iterator[Record]:
    """The rows of `text`, which starts on `line` and ends in a line break."""
    cells: list[str] = []
    breaks = 0
    for match in re.finditer(_CELL.format(re.escape(separator)), text):
        quoted, bare, end = match.groups()
        if strict and _is_unclosed(quoted, bare, separator):
            raise UserError(
                f"Line {line + breaks} of the metadata file has a stray or unclosed quote. "
                "Close it, and double any quote inside quoted text."
            )
        if quoted is None:
            cells.append(clean(bare))
        else:
            cells.append(clean(quoted.replace('""', '"')))
            breaks += quoted.count("\n")
        if strict and len(cells) > widest and cells.pop():  # empty ones may run to the sheet's edge
            raise UserError(f"Line {line} of the metadata file has more than {widest:,} columns.")
        if end == "\n":
            yield line, cells
            line, cells, breaks = line + breaks + 1, [], 0


def _is_unclosed(quoted: str | None, bare: str, separator: str) -> bool:
    if quoted is None:
        # Text has no tabs in it, so between tabs a lone quote cannot hide where the cell ends.
        return separator != "\t" and bare.startswith('"') and bare.count('"') % 2 == 1
    # A stray quote that a later one happens to close swallows the rows between them.
    swallowed = (row.split(separator) for row in quoted.split("\n")[1:])
    return "\n" in quoted and any(len(row) > 1 and any(map(names_a_picture, row)) for row in swallowed)
