"""Reading a metadata table as people and spreadsheets save one."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from itertools import islice

from charset_normalizer import from_bytes

from lookalike.errors import UserError

MAX_BYTES = 10**9
TITLE_LINES = 50
SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]

# Each role's headers, best first. A column that loses to a better header is kept as a field.
HEADERS = {
    "path": ("path", "filepath", "filename", "file", "image"),
    "label": ("label", "labels"),
    "caption": ("caption", "captions"),
    "split": ("split",),
}


@dataclass(frozen=True)
class Row:
    line: int
    path: str
    labels: tuple[str, ...]
    caption: str
    split: str
    fields: dict[str, str]


def read_table(data: bytes) -> list[Row]:
    decoded = from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    text = unicodedata.normalize("NFC", str(decoded)).lstrip("\ufeff")
    if decoded is None or "\0" in text:
        raise UserError("The metadata file is not a text table. Save it as “CSV UTF-8”.")
    lines = io.StringIO(text, newline=None)
    header_line, separator, header = _find_header(lines)
    roles = _roles(header)
    others = {column: name for column, name in enumerate(header) if column not in roles.values()}

    records = _records(lines, separator, header_line, len(header))
    cells = {role: [record[column] for _, record in records] for role, column in roles.items()}
    labels, captions, splits = (
        cells.get(role, [""] * len(records)) for role in ("label", "caption", "split")
    )
    # A comma belongs to a label ("Portrait, male") in a file that parts its labels with something else.
    between_labels = r"[;|\n]" if any(re.search("[;|]", cell) for cell in labels) else r"[,\n]"
    return [
        Row(
            line=line,
            path=path,
            labels=tuple(filter(None, map(str.strip, re.split(between_labels, label)))),
            caption=caption,
            split=split.casefold(),
            fields={name or f"column {at + 1}": record[at] for at, name in others.items() if record[at]},
        )
        for (line, record), path, label, caption, split in zip(
            records, cells["path"], labels, captions, splits, strict=True
        )
    ]


def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def _find_header(lines: io.StringIO) -> tuple[int, str, list[str]]:
    """The header's line number, separator and cells. Leaves `lines` just below it."""
    for number, line in enumerate(islice(lines, TITLE_LINES), 1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
            cells = [cell.strip().strip('"') for cell in cells]
            if sum(map(bool, cells)) > 1 and any(_key(cell) in HEADERS["path"] for cell in cells):
                return number, separator, cells
    raise UserError("The metadata file needs a header row with “path” and at least one more column.")


def _roles(header: list[str]) -> dict[str, int]:
    keys = [_key(name) for name in header]
    names = [name.casefold() for name in header if name]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise UserError(f"The metadata file has two columns called “{repeated}”.")
    return {
        role: keys.index(found[0])
        for role, spellings in HEADERS.items()
        if (found := [spelling for spelling in spellings if spelling in keys])
    }


def _records(lines: io.StringIO, separator: str, above: int, width: int) -> list[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers, each `width` cells wide."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    records, line = [], above + 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells[width:]):
                raise UserError(
                    f"Line {line} of the metadata file has more cells than the header. "
                    f"Put quotes around text that contains {separator!r}."
                )
            if any(cells):
                records.append((line, (cells + [""] * width)[:width]))
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"Line {line} of the metadata file has a stray or unclosed quote ({error})."
        ) from error
    return records
