"""Images, with their metadata and labels, as CSV, JSON and zip. All are streamed."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from apps.indexing.generations import Generation, concept_key
from apps.indexing.labellers import Labeller
from apps.library.batches import batches
from apps.library.models import HELD_OUT, Collection
from apps.library.spreadsheets import csv_download, csv_lines, in_chunks
from apps.search.filters import LIKELY
from apps.search.finding import images_in_order
from apps.search.models import Shortlist

COLUMNS = ["id", "path", "score", "width", "height", "date", "caption", "keywords", "split"]
COLUMNS += ["labels", "machine_labels", "machine_probabilities", "machine_model"]
STORED = ("id", "path", "width", "height", "caption", "keywords", "split", "fields", "date", "labels")
CHUNK_BYTES = 2**20

Record = dict[str, Any]


def records(
    collection: Collection,
    generation: Generation | None,
    ids: Sequence[int],
    scores: Sequence[float | None] = (),
) -> Iterator[Record]:
    """`labels` are people's. `machine_labels` are the other concepts that `machine_model` finds likely."""
    score_of = dict(zip(ids, scores, strict=False))
    taught = [(each.name, set(each.positives)) for each in collection.taught.all()]
    model = _model_of(generation) if generation else ""
    for batch in batches(ids):
        stored = {row["id"]: row for row in collection.images.readable().filter(pk__in=batch).values(*STORED)}
        likely = _likely_concepts(generation, batch) if generation else {}
        for pk in filter(stored.__contains__, batch):
            row, marked = stored[pk], [name for name, positives in taught if pk in positives]
            given = set(map(concept_key, marked if row["split"] == HELD_OUT else row["labels"] + marked))
            guesses = [
                guess for guess in likely.get(pk, ()) if not given or concept_key(guess[0]) not in given
            ]
            yield {
                **row,
                "score": score_of.get(pk),
                "date": row["date"] and row["date"].isoformat(),
                "labels": row["labels"] + marked,
                "machine_labels": [name for name, _ in guesses],
                "machine_probabilities": [chance for _, chance in guesses],
                "machine_model": model if guesses else "",
            }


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


def _likely_concepts(generation: Generation, ids: Sequence[int]) -> dict[int, list[tuple[str, float]]]:
    """Each image's likely concepts with their probabilities, likeliest first."""
    rows, likely = generation.index.rows(ids), defaultdict(list)
    probabilities = generation.index.content.at(rows)
    numbers, places = np.nonzero(probabilities > LIKELY)
    chances, pks = probabilities[numbers, places].tolist(), generation.index.ids[rows[places]].tolist()
    for chance, number, pk in sorted(
        zip(chances, numbers.tolist(), pks, strict=True), key=lambda each: -each[0]
    ):
        likely[pk].append((generation.manifest.concepts[number], round(chance, 3)))
    return likely


def _model_of(generation: Generation) -> str:
    manifest = generation.manifest
    name = (
        "portmanteau"
        if manifest.labeller == Labeller.PORTMANTEAU
        else f"{manifest.labeller} on {manifest.model}"
    )
    return name + (", with captions" if manifest.uses_captions else "")
