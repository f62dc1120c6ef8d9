"""Images, with their metadata and labels, as CSV, JSON and zip. All are streamed."""

import io
import json
import stat
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from django.contrib.auth.models import AnonymousUser, User
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from apps.indexing.generations import Generation, live_generation
from apps.library.batches import batches
from apps.library.files.location import open_download, sees_location, shown_field_names
from apps.library.models import Collection, Image
from apps.library.spreadsheets import csv_download, csv_lines, in_chunks
from apps.search.keeping.records import DETAILS, Record, records
from apps.search.models import Shortlist
from apps.search.query.finding import images_in_order

COLUMNS = ["id", "path", "score", "width", "height", "date", "caption", "keywords", "split"]
COLUMNS += ["labels", "machine_labels", "machine_probabilities", "machine_model"]
CHUNK_BYTES = 2**20
EARLIEST, LATEST = 315_619_200, 4_354_732_800  # a zip's dates lie between 1980 and 2107


def table(rows: Iterable[Record], field_names: list[str]) -> Iterator[list[object]]:
    """A field that is called like a detail stands for it."""
    details = [name for name in DETAILS if name not in field_names]
    yield [*COLUMNS, *(f"{name} (field)" if name in COLUMNS else name for name in field_names), *details]
    for row in rows:
        fields = (row["fields"].get(name, "") for name in field_names)
        yield [*(_cell(row[name]) for name in COLUMNS), *fields, *(_cell(row[name]) for name in details)]


def _cell(value: object) -> object:
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def records_download(
    name: str,
    kind: str,
    collection: Collection,
    generation: Generation | None,
    user: User | AnonymousUser,
    ids: Sequence[int],
    scores: Sequence[float | None] = (),
) -> StreamingHttpResponse:
    with_location = sees_location(user, collection)
    rows = records(collection, generation, ids, scores, with_location=with_location)
    return _listing(name, kind, rows, shown_field_names(collection.field_names, with_location=with_location))


def shortlist_download(shortlist: Shortlist, user: User | AnonymousUser, kind: str) -> StreamingHttpResponse:
    collection, ids = shortlist.collection, list(shortlist.images.values_list("pk", flat=True))
    with_location = sees_location(user, collection)
    # Its own fields only: those who have its link may know nothing of the rest of the collection.
    names = dict.fromkeys(name for each in shortlist.images.values_list("fields", flat=True) for name in each)
    field_names = shown_field_names(names, with_location=with_location)
    rows = records(collection, live_generation(collection), ids, with_location=with_location)
    if kind != "zip":
        return _listing(shortlist.name, kind, rows, field_names)
    content = _zipped(collection, ids, table(rows, field_names), with_location)
    return _attachment(f"{shortlist.name}.zip", "application/zip", content)


def _listing(name: str, kind: str, rows: Iterable[Record], field_names: list[str]) -> StreamingHttpResponse:
    if kind == "csv":
        return csv_download(f"{name}.csv", table(rows, field_names))
    return _attachment(f"{name}.json", "application/json", in_chunks(_json_array(rows)))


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


def _zipped(
    collection: Collection, ids: Sequence[int], rows: Iterable[list[object]], with_location: bool
) -> Iterator[bytes]:
    pipe, unreadable = _Pipe(), []
    with zipfile.ZipFile(pipe, "w") as archive:
        for image in (image for batch in batches(ids) for image in images_in_order(collection, batch)):
            try:
                source, path = open_download(image, with_location=with_location)
            except OSError as error:
                unreadable.append(f"{image.path}: {error.strerror}\n")
                continue
            with source, archive.open(_entry(image, path, source), "w") as sink:
                while chunk := source.read(CHUNK_BYTES):
                    sink.write(chunk)
                    yield pipe.drained()
        archive.writestr("metadata.csv", "".join(csv_lines(rows)))
        if unreadable:
            archive.writestr("not-included.txt", "".join(unreadable))
    yield pipe.drained()


def _entry(image: Image, path: str, source: BinaryIO) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(path, time.localtime(min(max(image.modified / 1e9, EARLIEST), LATEST))[:6])
    entry.external_attr = (stat.S_IFREG | 0o644) << 16
    entry.file_size = source.seek(0, io.SEEK_END)  # by which a large file gets wider fields
    source.seek(0)
    return entry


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
