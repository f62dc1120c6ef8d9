"""Images, with their metadata and labels, as CSV, JSON and zip. All are streamed."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Literal

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from apps.indexing.generations import Generation, live_generation
from apps.library.batches import batches
from apps.library.files.location import sees_location, shown_field_names
from apps.library.models import Collection, fetch_files
from apps.library.spreadsheets import csv_download, csv_lines, in_chunks
from apps.search.keeping.originals_zip import Packer
from apps.search.keeping.paths import paths_response
from apps.search.keeping.records import DETAILS, Record, records
from apps.search.keeping.xmp_export import XmpExport
from apps.search.keeping.zips import Member, zipped
from apps.search.models import Shortlist
from apps.search.query.finding import images_in_order
from apps.search.query.scope import Scope
from lookalike.metadata.tables.exports import WRITTEN

COLUMNS = ["id", "path", "score", "width", "height", "date", "caption", "keywords", "split"]
COLUMNS += ["labels", "machine_labels", "machine_probabilities", "machine_model"]
ShortlistKind = Literal["zip", "csv", "json", "xmp", "paths"]


def table(rows: Iterable[Record], field_names: list[str]) -> Iterator[list[object]]:
    """A field that is called like a detail stands for it."""
    details = [name for name in DETAILS if name not in field_names]
    titles = (f"{name} (field)" if name in (*COLUMNS, WRITTEN) else name for name in field_names)
    yield [*COLUMNS, *titles, *details, WRITTEN]
    for row in rows:
        fields = (row["fields"].get(name, "") for name in field_names)
        yield [
            *(_cell(row[name]) for name in COLUMNS),
            *fields,
            *(_cell(row[name]) for name in details),
            row["text"],
        ]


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


def shortlist_download(
    shortlist: Shortlist, user: User | AnonymousUser, kind: str, *, machine_labels: bool = False
) -> HttpResponseBase:
    collection, ids = shortlist.collection, list(shortlist.images.values_list("pk", flat=True))
    if kind == "paths":
        return paths_response(Scope(user, collection), ids)
    if kind == "xmp":
        return xmp_download(shortlist.name, collection, user, ids, machine_labels=machine_labels)
    with_location = sees_location(user, collection)
    # Its own fields only: those who have its link may know nothing of the rest of the collection.
    names = dict.fromkeys(name for each in shortlist.images.values_list("fields", flat=True) for name in each)
    field_names = shown_field_names(names, with_location=with_location)
    rows = records(collection, live_generation(collection), ids, with_location=with_location)
    if kind != "zip":
        return _listing(shortlist.name, kind, rows, field_names)
    packer = Packer(collection, with_location=with_location)

    def members() -> Iterator[Member]:
        for batch in batches(ids):
            fetch_files(images := images_in_order(collection, batch))
            yield from chain.from_iterable(map(packer.members, images))
        named = (row | {"path": packer.names.get(row["id"], row["path"])} for row in rows)
        yield Member.new("metadata.csv", "".join(csv_lines(table(named, field_names))).encode())

    return _attachment(f"{shortlist.name}.zip", "application/zip", zipped(members(), packer.left_out))


def xmp_download(
    name: str, collection: Collection, user: User | AnonymousUser, ids: Sequence[int], *, machine_labels: bool
) -> StreamingHttpResponse:
    with_location = sees_location(user, collection)
    export = XmpExport(collection, ids, with_location=with_location, machine_labels=machine_labels)
    return _attachment(f"{name} sidecars.zip", "application/zip", export.content())


def _listing(name: str, kind: str, rows: Iterable[Record], field_names: list[str]) -> StreamingHttpResponse:
    if kind == "csv":
        return csv_download(f"{name}.csv", table(rows, field_names))
    return _attachment(f"{name}.json", "application/json", in_chunks(_json_array(rows)))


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
