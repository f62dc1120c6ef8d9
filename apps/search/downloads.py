"""Images, with their metadata and labels, as CSV, JSON and zip. All are streamed."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from apps.indexing.generations import Generation
from apps.library.batches import batches
from apps.library.models import Collection
from apps.library.spreadsheets import csv_download, csv_lines, in_chunks
from apps.search.finding import images_in_order
from apps.search.models import Shortlist
from apps.search.records import Record, records

COLUMNS = ["id", "path", "score", "width", "height", "date", "caption", "keywords", "split"]
COLUMNS += ["labels", "machine_labels", "machine_probabilities", "machine_model"]
CHUNK_BYTES = 2**20


def table(rows: Iterable[Record], field_names: list[str]) -> Iterator[list[object]]:
    yield [*COLUMNS, *(f"{name} (field)" if name in COLUMNS else name for name in field_names)]
    for row in rows:
        cells = (
            "; ".join(map(str, row[name])) if isinstance(row[name], list) else row[name] for name in COLUMNS
        )
        yield [*cells, *(row["fields"].get(name, "") for name in field_names)]


def records_download(
    name: str, kind: str, rows: Iterable[Record], field_names: list[str]
) -> StreamingHttpResponse:
    if kind == "csv":
        return csv_download(f"{name}.csv", table(rows, field_names))
    return _attachment(f"{name}.json", "application/json", in_chunks(_json_array(rows)))


def shortlist_download(
    shortlist: Shortlist, generation: Generation | None, kind: str
) -> StreamingHttpResponse:
    collection, ids = shortlist.collection, list(shortlist.images.values_list("pk", flat=True))
    # Its own fields only: those who have its link may know nothing of the rest of the collection.
    field_names = list(
        dict.fromkeys(name for each in shortlist.images.values_list("fields", flat=True) for name in each)
    )
    rows = records(collection, generation, ids)
    if kind != "zip":
        return records_download(shortlist.name, kind, rows, field_names)
    return _attachment(
        f"{shortlist.name}.zip", "application/zip", _zipped(collection, ids, table(rows, field_names))
    )


class _Pipe(io.RawIOBase):
    """What the zip has written since it was last drained."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def drained(self) -> bytes:
        data, self.parts = b"".join(self.parts), []
        return data


def _zipped(collection: Collection, ids: Sequence[int], rows: Iterable[list[object]]) -> Iterator[bytes]:
    pipe, unreadable = _Pipe(), []
    with zipfile.ZipFile(pipe, "w") as archive:
        for image in (image for batch in batches(ids) for image in images_in_order(collection, batch)):
            try:
                entry = zipfile.ZipInfo.from_file(image.file, image.path, strict_timestamps=False)
                source = image.file.open("rb")
            except OSError as error:
                unreadable.append(f"{image.path}: {error.strerror}\n")
                continue
            with source, archive.open(entry, "w") as sink:
                while chunk := source.read(CHUNK_BYTES):
                    sink.write(chunk)
                    yield pipe.drained()
        archive.writestr("metadata.csv", "".join(csv_lines(rows)))
        if unreadable:
            archive.writestr("not-included.txt", "".join(unreadable))
    yield pipe.drained()


def _json_array(rows: Iterable[Record]) -> Iterator[str]:
    yield "["
    yield from (
        f"{',' if number else ''}\n{json.dumps(row, ensure_ascii=False)}" for number, row in enumerate(rows)
    )
    yield "\n]\n"


def _attachment(name: str, content_type: str, content: Iterable[Any]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        content,
        content_type=content_type,
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )
