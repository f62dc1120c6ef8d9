"""Choosing the reader for a metadata file."""

import re

from lookalike.errors import UserError
from lookalike.metadata.charsets import clean, decode
from lookalike.metadata.tables import exiftool
from lookalike.metadata.tables.delimited import read_delimited
from lookalike.metadata.tables.json_tables import read_json
from lookalike.metadata.tables.sheet import Sheet, check_bytes
from lookalike.metadata.tables.workbooks import is_workbook, read_workbook
from lookalike.metadata.voc import read_voc_sheet

# ASCII only: misread letters often turn into symbols.
_WORD_BREAK = re.compile(r"[^\w\x80-\U0010ffff]")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".xml", *_JSON_SUFFIXES})


def read_sheet(data: bytes, name: str) -> Sheet:
    """Content counts for more than `name`: many a program exports tab-separated text as ".xls"."""
    check_bytes(len(data))
    if is_workbook(data):
        return read_workbook(data)
    if name.lower().endswith(".xml") or re.match(rb"\s*<(\?xml|annotation)", data):
        return read_voc_sheet(data, name)
    text, encoding = decode(data)
    if encoding and text.startswith(f"{exiftool.PATH},"):
        text, encoding = exiftool.as_utf8(data).decode(), "a mix of encodings"
    if not text or text.isspace():
        raise UserError("The metadata file is empty or not a text table. Save it as “CSV UTF-8”.")
    is_json = name.lower().endswith(_JSON_SUFFIXES) or re.match(r'[\s\[]*\{\s*"', text)
    sheet = read_json(text) if is_json else read_delimited(text)
    if encoding and (mark := re.search(r"[^\0-\x7f]", text)):
        before = _WORD_BREAK.split(text[max(0, mark.start() - 20) : mark.start()])[-1]
        after = _WORD_BREAK.split(text[mark.end() : mark.end() + 20])[0]
        sheet.notes.append(
            f"The file was read as {encoding}. If “{clean(before + mark[0] + after)}” looks wrong, "
            "save it as “CSV UTF-8” and add it again."
        )
    return sheet
