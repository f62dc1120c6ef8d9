"""Making a sheet of cells with regard to the program that wrote them."""

from lookalike.metadata.tables import exiftool, exports
from lookalike.metadata.tables.sheet import Record, Sheet, make_sheet


def sheet_of(header: list[str], records: list[Record], *, is_json: bool = False) -> Sheet:
    if exports.is_export(header):
        return (exports.sheet_of_json if is_json else exports.sheet_of_spreadsheet)(header, records)
    if not exiftool.is_listing(header):
        return make_sheet(header, records)
    sheet = make_sheet(*exiftool.condensed(header, records))
    sheet.notes.append(exiftool.NOTE)
    return sheet
