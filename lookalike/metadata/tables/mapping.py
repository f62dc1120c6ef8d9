"""From a sheet's columns to what they say about each picture."""

import datetime
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain

from lookalike.errors import UserError
from lookalike.metadata.dates import Doubt, read_dates
from lookalike.metadata.details import Details
from lookalike.metadata.lists import listed, split_column
from lookalike.metadata.moments import Moment
from lookalike.metadata.tables.column_roles import SHARED, Role, recognise
from lookalike.metadata.tables.detail_columns import details_of
from lookalike.metadata.tables.exiftool import PATH
from lookalike.metadata.tables.header import names_a_picture
from lookalike.metadata.tables.sheet import Sheet

ANY_ENDING = ".*"  # added to a path that is written without one
_ENDING = re.compile(r"(^|\.(\*|(?=\d?[a-z])[a-z\d]{3,4})|[/\\])\Z", re.IGNORECASE)
_NO_PICTURE = re.compile(r"((grand )?totals?|sum|summe|gesamt|average):?|", re.IGNORECASE)
_SAMPLE_ROWS = 1_000
_SPLIT = re.compile(
    r"(?:(test)(?:ing)?|(train)(?:ing)?|(val)(?:id|idation)?)(?:[-_ ]?(?:set|data|split|\d+))?"
)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    path: str
    labels: tuple[str, ...]
    caption: str
    keywords: tuple[str, ...]
    date: datetime.date | None
    split: str
    fields: dict[str, str]
    details: Details
    doubt: tuple[Doubt, str] | None  # about its date, and the cell


def guess_mapping(sheet: Sheet) -> dict[str, Role]:
    """A role for every column. No column is the path if neither headers nor cells point to one."""
    if sheet.roles:
        return dict(sheet.roles)
    sample = {
        column: [cells[at] for _, cells in sheet.records[:_SAMPLE_ROWS] if cells[at]]
        for at, column in enumerate(sheet.columns)
    }
    mapping = dict.fromkeys(sheet.columns, Role.field)
    named: dict[Role, dict[str, int]] = {role: {} for role in Role}
    for column in sheet.columns:
        role, rank = recognise(_meaning(sheet, column))
        # "Set" is as often an album as a part of a data set.
        if role != Role.split or rank == 0 or any(_SPLIT.fullmatch(cell.lower()) for cell in sample[column]):
            named[role][column] = rank
    paths = named.pop(Role.path)
    if PATH in paths:  # unlike ExifTool's FileName, it has the folder
        paths[PATH] = 1
    for role, ranks in named.items():
        ranked = sorted(ranks, key=ranks.__getitem__)
        exact = [column for column in ranked if ranks[column] == 0]
        mapping |= dict.fromkeys(exact or ranked if role in SHARED else ranked[:1], role)

    def path_evidence(column: str) -> tuple[bool, bool, bool, int]:
        pictures = 2 * sum(map(names_a_picture, sample[column])) > len(sample[column])
        taken = mapping[column] != Role.field and recognise(column)[1] == 0
        return paths.get(column) == 0, pictures and not taken, column in paths, -paths.get(column, 0)

    path = max(sheet.columns, key=path_evidence)
    return mapping | {path: Role.path} if any(path_evidence(path)) else mapping


def rows_of(sheet: Sheet, mapping: Mapping[str, Role]) -> list[Row]:
    """One row per record, also where its path is empty. Columns that `mapping` omits are fields."""
    columns: dict[Role, dict[str, list[str]]] = {role: {} for role in Role}
    for at, name in enumerate(sheet.columns):
        columns[mapping.get(name, Role.field)][name] = [cells[at] for _, cells in sheet.records]
    if not columns[Role.path]:
        raise UserError(
            "No column of the metadata file names the pictures. Call that column “path” in the header row."
        )

    def only(role: Role) -> list[str]:
        if len(columns[role]) > 1:
            first, second, *_ = columns[role]
            raise UserError(f"Both “{first}” and “{second}” are marked as the {role}. Choose one.")
        return next(iter(columns[role].values()), [""] * len(sheet.records))

    paths, splits = only(Role.path), only(Role.split)
    sums = {at for at, path in enumerate(paths) if _NO_PICTURE.fullmatch(path)}

    def of_pictures(cells: list[str]) -> list[str]:
        """A row of totals must not count when a column's form is judged."""
        return ["" if at in sums else cell for at, cell in enumerate(cells)] if sums else cells

    days = of_pictures(only(Role.date))
    moments, doubts = zip(*read_dates(days), strict=True) if days else ((), ())
    labels = [split_column(cells) for cells in columns[Role.label].values()]
    keywords = [split_column(cells) for cells in columns[Role.keywords].values()]
    captions = [list(map(_sentences, cells)) for cells in columns[Role.caption].values()]
    kept = columns[Role.field] | columns[Role.date]
    named = ((sheet.field_names.get(column, column), column) for column in sheet.columns if column in kept)
    fields = [(name, kept[column]) for name, column in named if name]
    telling = columns[Role.path] | columns[Role.caption] | columns[Role.field]
    details = details_of(
        [(_meaning(sheet, column), of_pictures(cells)) for column, cells in telling.items()], len(paths)
    )
    return [
        Row(
            line=line,
            path=_with_ending(paths[at]),
            labels=_merged(labels, at),
            caption="\n".join(_merged(captions, at)),
            keywords=_merged(keywords, at),
            date=moment.date if (moment := moments[at]) else None,
            split=_split(splits[at]),
            fields={name: cells[at] for name, cells in fields if cells[at]},
            details=_dated(details[at], moment),
            doubt=(doubt, days[at]) if (doubt := doubts[at]) else None,
        )
        for at, (line, _) in enumerate(sheet.records)
    ]


def notes_on_dates(rows: list[Row]) -> list[str]:
    """One for each cause by which dates are unread or may be misread."""
    by_cause: dict[Doubt, list[tuple[Row, str]]] = defaultdict(list)
    for row in rows:
        if row.doubt:
            by_cause[row.doubt[0]].append((row, row.doubt[1]))
    notes = []
    for cause, ((row, cell), *others) in by_cause.items():
        outcome = f"It was read as {row.date}" if row.date else "It was not read as a date"
        alike = f", and {len(others):,} more likewise" if others else ""
        advice = "If that is wrong, write" if row.date else "Write"
        notes.append(
            f"“{cell[:60]}” in line {row.line} {cause}. {outcome}{alike}. "
            f"{advice} dates as 2019-03-21, 2019-03 or 2019."
        )
    return notes


def _meaning(sheet: Sheet, column: str) -> str:
    """The header by which to recognise a column. To ExifTool, a label is a colour."""
    if sheet.columns[0] == PATH and re.fullmatch(r"(XMP[\w-]*:)*Label", column):
        return "colour label"
    return sheet.field_names.get(column) or column


def _with_ending(path: str) -> str:
    return path if names_a_picture(path) or _ENDING.search(path) else path + ANY_ENDING


def _dated(details: Details, moment: Moment | None) -> Details:
    if moment and (moment.time or moment.precision != "day"):
        return replace(details, time=moment.time, precision=moment.precision)
    return details


def _merged(columns: list[list[tuple[str, ...]]], at: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(column[at] for column in columns)))


def _sentences(cell: str) -> tuple[str, ...]:
    # Cataloguers put a title of their own making in brackets, so only quoted items make a list.
    if cell.startswith(("['", '["')) and (sentences := listed(cell)):
        return sentences
    return (cell,) if cell else ()


def _split(cell: str) -> str:
    match = _SPLIT.fullmatch(cell.casefold())
    return "".join(match.groups("")) if match else cell.casefold()
