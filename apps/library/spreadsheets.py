"""CSV downloads in which people's text stays text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from lookalike.metadata.tables.exports import FORMULA


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield "\ufeff"  # without which Excel takes UTF-8 for a Windows encoding
    for row in rows:
        csv.writer(line := io.StringIO()).writerow(map(_inert, row))
        yield line.getvalue()


def csv_download(name: str, rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(
        in_chunks(csv_lines(rows)), content_type="text/csv; charset=utf-8", headers=headers
    )


def in_chunks(lines: Iterator[str]) -> Iterator[str]:
    """The server sends each piece of a response on its own, which costs more than making a line."""
    while chunk := "".join(islice(lines, 500)):
        yield chunk


def _inert(cell: object) -> object:
    if isinstance(cell, str) and FORMULA.match(cell):
        return f"'{cell}"
    return cell
