"""Making a sheet of cells with regard to the program that wrote them."""

from lookalike.metadata.tables import exiftool, exports
from lookalike.metadata.tables.column_roles import header_key
from lookalike.metadata.tables.sheet import Record, Sheet, make_sheet


def sheet_of(header: list[str], records: list[Record], *, is_json: bool = False) -> Sheet:
    header = _respelled(header, "machine_labels", exports.COLUMNS) or header
    if tags := _respelled(header, "ExifToolVersion", exiftool.TAGS):
        header = [name if name in exiftool.TAGS else "Other" for name in tags]
    if exports.is_export(header):
        return (exports.sheet_of_json if is_json else exports.sheet_of_spreadsheet)(header, records)
    if not exiftool.is_listing(header):
        return make_sheet(header, records)
    sheet = make_sheet(*exiftool.condensed(header, records))
    sheet.notes.append(exiftool.NOTE)
    return sheet


def _respelled(header: list[str], mark: str, names: tuple[str, ...]) -> list[str]:
    """The header with a program's `names`, the path's first, if its `mark` shows that they were rewritten."""
    keys = set(map(header_key, header))
    if any(name.endswith(mark) for name in header) or not {header_key(mark), header_key(names[0])} <= keys:
        return []
    unused = {header_key(name): name for name in names}
    return [unused.pop(header_key(name), name) for name in header]
