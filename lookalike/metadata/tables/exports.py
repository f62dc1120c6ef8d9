"""Reading back what Lookalike exports: only what people said, and their text as it was."""

import re
from dataclasses import replace

from lookalike.metadata.charsets import clean
from lookalike.metadata.lists import as_cell
from lookalike.metadata.tables.column_roles import Role
from lookalike.metadata.tables.sheet import Record, Sheet, make_sheet

# An export puts an apostrophe before such text, lest a spreadsheet run it.
FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[-=+@＝＋－＠])")

_SAID = {
    "path": Role.path,
    "date": Role.date,
    "caption": Role.caption,
    "keywords": Role.keywords,
    "split": Role.split,
    "labels": Role.label,
    "label": Role.label,  # which someone has added
}
_DETAILS = ("title", "camera", "lens", "rating", "place", "people")
_MORE_DETAILS = ("creators", "colour_label", "position")
_DATE_LENGTHS = {"year": 4, "month": 7}
_BY_MACHINE = ("id", "score", "width", "height", "machine_labels", "machine_probabilities", "machine_model")
WRITTEN = "machine_text"  # the last column. "text" would be taken for a caption, or for someone's field
COLUMNS = (*_SAID, *_DETAILS, *_BY_MACHINE, WRITTEN)
_LISTS = ("keywords", "labels", "people")


def is_export(header: list[str]) -> bool:
    return {"path", "machine_labels"} <= set(header)


def sheet_of_spreadsheet(header: list[str], records: list[Record]) -> Sheet:
    lists = [at for at, name in enumerate(header) if name in _LISTS]
    for _, cells in records:
        cells[:] = map(_as_typed, cells)
        for at in lists:
            cells[at : at + 1] = [as_cell(cell.split("; ")) for cell in cells[at : at + 1]]
    own, end = {*_SAID, *_BY_MACHINE}, list(header)
    for name in reversed((*_DETAILS, WRITTEN)):  # they come after the fields, which may have their names
        if end[-1] == name:
            own.add(end.pop())
    fields = {name: _as_typed(name).removesuffix(" (field)") for name in header if name and name not in own}
    return _sheet(header, records, fields)


def sheet_of_json(header: list[str], records: list[Record]) -> Sheet:
    if {"date", "time", "precision"} <= set(header):
        date, time, precision = map(header.index, ("date", "time", "precision"))
        for _, cells in records:
            cells[date] = f"{cells[date][: _DATE_LENGTHS.get(cells[precision])]} {cells[time]}".strip()
    fields = {name: name.removeprefix("fields.") for name in header if name.startswith("fields.")}
    return _sheet(header, records, fields)


def _sheet(header: list[str], records: list[Record], fields: dict[str, str]) -> Sheet:
    """A field stays one whatever it is called, and only fields become fields."""
    names = [f"{fields[name]} (field)" if name in fields else name for name in header]
    sheet = make_sheet(names, records)
    kept = {
        column: field[1] if (field := re.fullmatch(r"(.*) \(field\)(?: \(\d+\))?", column)) else ""
        for column in sheet.columns
    }
    roles = {
        column: Role.field if name or column in _DETAILS + _MORE_DETAILS else _SAID.get(column, Role.ignore)
        for column, name in kept.items()
    }
    names_of_fields = {column: name for column, name in kept.items() if roles[column] != Role.ignore}
    return replace(sheet, roles=roles, field_names=names_of_fields)


def _as_typed(cell: str) -> str:
    return clean(cell[1:]) if cell.startswith("'") and FORMULA.match(cell) else cell
