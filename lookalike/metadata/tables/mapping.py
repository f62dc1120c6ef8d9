"""From a sheet's columns to what they say about each picture."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from lookalike.errors import UserError
from lookalike.metadata.dates import read_dates
from lookalike.metadata.lists import listed, split_column
from lookalike.metadata.tables.column_roles import SHARED, Role, recognise
from lookalike.metadata.tables.header import names_a_picture
from lookalike.metadata.tables.sheet import Sheet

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


def guess_mapping(sheet: Sheet) -> dict[str, Role]:
    """A role for every column. No column is the path if neither headers nor cells point to one."""
    sample = {
        column: [cells[at] for _, cells in sheet.records[:_SAMPLE_ROWS] if cells[at]]
        for at, column in enumerate(sheet.columns)
    }
    mapping = dict.fromkeys(sheet.columns, Role.field)
    named: dict[Role, dict[str, int]] = {role: {} for role in Role}
    for column in sheet.columns:
        role, rank = recognise(column)
        # "Set" is as often an album as a part of a data set.
        if role != Role.split or rank == 0 or any(_SPLIT.fullmatch(cell.lower()) for cell in sample[column]):
            named[role][column] = rank
    paths = named.pop(Role.path)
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

    paths, dates, splits = only(Role.path), read_dates(only(Role.date)), only(Role.split)
    labels = [split_column(cells) for cells in columns[Role.label].values()]
    keywords = [split_column(cells) for cells in columns[Role.keywords].values()]
    captions = [list(map(_sentences, cells)) for cells in columns[Role.caption].values()]
    kept = columns[Role.field] | columns[Role.date]
    fields = [(name, kept[name]) for name in sheet.columns if name in kept]
    return [
        Row(
            line=line,
            path=paths[at],
            labels=_merged(labels, at),
            caption="\n".join(_merged(captions, at)),
            keywords=_merged(keywords, at),
            date=dates[at],
            split=_split(splits[at]),
            fields={name: cells[at] for name, cells in fields if cells[at]},
        )
        for at, (line, _) in enumerate(sheet.records)
    ]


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
