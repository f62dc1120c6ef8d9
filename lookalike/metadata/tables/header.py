"""Finding a table's header below whatever titles stand above it."""

from dataclasses import dataclass

from lookalike.imaging.formats import SUFFIXES
from lookalike.metadata.tables.column_roles import Role, recognise
from lookalike.metadata.tables.sheet import Record, extent

# How many rows that are not empty are searched.
TOP_ROWS = 60
NO_HEADER = "The table has no header row, so its columns are numbered."

_PICTURE_SUFFIXES = tuple(SUFFIXES)


@dataclass(frozen=True)
class Header:
    """`cells` is empty where the data starts on `line` itself. Higher `evidence` is more convincing."""

    line: int
    cells: list[str]
    evidence: tuple[int, ...]


def names_a_picture(cell: str) -> bool:
    return cell.lower().endswith(_PICTURE_SUFFIXES) and not any(mark in cell for mark in ";\t|")


def find_header(top: list[Record]) -> Header:
    """The likeliest header among a table's first rows, none of which is empty."""
    # A title may name a picture too, so the data starts no higher than an unmistakable header.
    start = next((row for row, (_, cells) in enumerate(top) if _is_unmistakable(cells)), 0)
    pictures = (
        (row, column)
        for row, (_, cells) in enumerate(top[start:], start)
        for column, cell in enumerate(cells)
        if names_a_picture(cell) and (row > 0 or extent(cells) > 1)
    )
    first, column = next(pictures, (len(top), None))
    candidates = [
        Header(line, cells, _evidence(cells, column, [below for _, below in top[row + 1 : row + 6]]))
        for row, (line, cells) in enumerate(top[:first])
    ]
    if column is None:
        return max(candidates, key=lambda header: header.evidence, default=Header(1, [], ()))
    # Titles end where the pictures start, so of equally good rows the lowest is the header.
    line, cells = top[first]
    headless = Header(line, [], (extent(cells) > 1, False, False, True))
    return max([*reversed(candidates), headless], key=lambda header: header.evidence)


def _is_unmistakable(cells: list[str]) -> bool:
    roles = {recognise(cell)[0] for cell in cells} - {Role.field}
    return Role.path in roles and len(roles) > 1 and not any(map(names_a_picture, cells))


def _evidence(cells: list[str], pictures: int | None, below: list[list[str]]) -> tuple[int, ...]:
    roles = [recognise(cell)[0] for cell in cells]
    known = len(set(roles) - {Role.field})
    wordy = not any(cell[:1].isdigit() for cell in cells)
    # A title can have "file" right above the pictures, but its date and its width give it away.
    plausible = wordy or any(extent(cells) == extent(row) for row in below)
    return (
        extent(cells) > 1,
        plausible and pictures is not None and roles[pictures : pictures + 1] == [Role.path],
        known > 1,
        pictures is not None,
        bool(below) and extent(cells) >= min(map(extent, below)),
        wordy,
        pictures is None and Role.path in roles,
        any(len(cells) == len(row) for row in below),
        known,
        sum(map(bool, cells)),
    )
