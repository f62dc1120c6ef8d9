"""A metadata table as text, whatever kind of file it comes from."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import count

from lookalike.errors import UserError
from lookalike.metadata.charsets import clean
from lookalike.metadata.tables.column_roles import Role, recognise

MAX_BYTES = 500_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 20_000_000  # a cell costs about 90 bytes

Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    """Unique, non-empty column names, and for each row its line number and one cell per column."""

    columns: list[str]
    records: list[Record]
    notes: list[str] = field(default_factory=list)
    roles: dict[str, Role] = field(default_factory=dict)  # of all columns, where they need no guess
    field_names: dict[str, str] = field(default_factory=dict)  # if not the column's own; blank for no field


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"The metadata file holds more than {MAX_BYTES // 10**6} MB. Remove columns or split it up."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise UserError(
            f"The metadata file spans at least {rows:,} rows and {columns:,} columns; the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. "
            "Delete what is not needed, and stray cells outside the table."
        )


def extent(cells: list[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1]), 0)


def make_sheet(header: list[str], records: list[Record]) -> Sheet:
    """Square up cleaned cells, dropping empty rows, repeats of the header and unnamed empty columns."""
    records = [(line, cells) for line, cells in records if any(cells) and cells != header]
    width = max(extent(header), max((extent(cells) for _, cells in records), default=0))
    check_shape(len(records), width)
    header = [" ".join(clean(name).split()) for name in header[:width]] + [""] * (width - len(header))
    used = [at for at in range(width) if header[at] or any(any(cells[at : at + 1]) for _, cells in records)]
    if len(used) < 2:
        raise UserError("The metadata file needs a header row with “path” and at least one more column.")
    names = [header[at] or f"column {at + 1}" for at in used]
    notes = []
    for name, times in Counter(map(str.casefold, names)).items():
        if times > 1 and recognise(name)[0] in (Role.path, Role.split):
            raise UserError(f"The metadata file has two columns called “{name}”. Rename or delete one.")
        if times > 1:
            notes.append(f"{times} columns are called “{name}”, so the later ones are numbered.")
    for _, cells in records:
        cells += [""] * (width - len(cells))
        cells[:] = [cells[at] for at in used]
    return Sheet(_numbered(names), records, notes)


def _numbered(names: list[str]) -> list[str]:
    unique: dict[str, str] = {}
    for name in names:
        spellings = (f"{name} ({number})" if number > 1 else name for number in count(1))
        free = next(spelling for spelling in spellings if spelling.casefold() not in unique)
        unique[free.casefold()] = free
    return list(unique.values())
