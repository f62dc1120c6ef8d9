"""Uploads that carry on after a dropped connection: announce the files, then append chunks to each."""

import shutil
import uuid
from collections.abc import Iterator, Sequence

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from filelock import FileLock
from pydantic import BaseModel, Field

from apps.library.batches import batches
from apps.library.files.writing import check_space, replacing
from apps.library.ingest import archives
from apps.library.ingest.litter import MARKERS, Sieve
from apps.library.models import Collection, Upload
from lookalike.errors import UserError

MAX_ANNOUNCED = 500  # files in one request


class Announced(BaseModel):
    path: str = Field(max_length=1000)
    size: int = Field(ge=0)
    stamp: str = Field(default="", max_length=100, pattern=r"^[\w.:+-]*$")


class Announcement(BaseModel):
    files: list[Announced] = Field(max_length=MAX_ANNOUNCED)


class Arrival(BaseModel):
    id: int
    size: int = Field(description="How much to send: nothing, of a file that is only listed as skipped")
    received: int

    @classmethod
    def of(cls, upload: Upload) -> "Arrival":
        return cls(id=upload.pk, size=upload.size, received=upload.received)


class Begun(BaseModel):
    files: list[Arrival | None] = Field(description="In the order announced, with null for litter")

    @classmethod
    def of(cls, begun: Sequence[Upload | None]) -> "Begun":
        return cls(files=[Arrival.of(upload) if upload else None for upload in begun])


def is_archive(path: str) -> bool:
    return path.lower().endswith(archives.SUFFIXES)


def announce(collection: Collection, files: Sequence[Announced]) -> list[Upload | None]:
    """Each file's upload, as far as it came before if it has been announced already. None for litter."""
    if collection.folder:
        raise UserError("This collection is a folder on the server. Put new pictures there.")
    if large := next((file for file in files if file.size > settings.MAX_UPLOAD), None):
        raise UserError(f"{large.path} is larger than {settings.MAX_UPLOAD // 10**9:,} GB.")
    keys = [_key(file) for file in files]
    earlier = _on_their_way(collection).filter(path__in=[key[0] for key in keys if key])
    uploads = {(upload.path, upload.size, upload.stamp): upload for upload in earlier}
    fresh = {
        key: Upload(collection=collection, path=key[0], size=key[1], stamp=key[2])
        for key in keys
        if key and key not in uploads
    }
    check_space(sum(upload.size for upload in fresh.values()))
    Upload.objects.bulk_create(fresh.values())
    uploads |= fresh
    return [uploads[key] if key else None for key in keys]


def take_chunk(request: HttpRequest, collection: Collection, pk: int, offset: int) -> Arrival:
    """Append the request's body if it starts where the file now ends. The answer tells the new end."""
    upload = get_object_or_404(_on_their_way(collection), pk=pk)
    if offset + int(request.headers.get("Content-Length") or 0) > upload.size:
        raise UserError(f"That is more than the {upload.size:,} bytes announced for {upload.path}.")
    upload.file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(upload.file.parent / "appending.lock"), upload.file.open("ab") as stream:
        if stream.tell() == offset:
            shutil.copyfileobj(request, stream)
    return Arrival.of(upload)


def keep_whole(collection: Collection, file: UploadedFile) -> None:
    """Take a file that came in one piece, from a browser without JavaScript."""
    # Its name and size do not tell it from another file, so it must not be taken to carry on an upload.
    announced = Announced(path=str(file.name), size=file.size or 0, stamp=uuid.uuid4().hex)
    for upload in filter(None, announce(collection, [announced])):
        with replacing(upload.file) as stream:
            stream.writelines(file.chunks() if upload.size else [])


def unfinished(collection: Collection) -> list[Upload]:
    return [upload for upload in _on_their_way(collection) if not upload.is_whole]


def unindexed(collection: Collection) -> QuerySet[Upload]:
    """Whole or not."""
    return collection.uploads.filter(source="")


def mark_delivered(uploads: Sequence[Upload]) -> None:
    for batch in batches(uploads):
        Upload.objects.filter(pk__in=[upload.pk for upload in batch]).update(waiting=False)
    for upload in uploads:
        if not upload.source:
            upload.file.unlink(missing_ok=True)


def delivered_paths(collection: Collection) -> Iterator[str]:
    """Where the files lie that no scan has seen yet, or failing that their folder."""
    delivered = unindexed(collection).filter(waiting=False).exclude(destination=None)
    for destination, members in delivered.values_list("destination", "members").iterator():
        yield from (destination + member for member in members or [""])


def forget_delivered(collection: Collection) -> None:
    """Image rows and notices now speak for them."""
    unindexed(collection).filter(waiting=False).delete()


def discard(uploads: Sequence[Upload]) -> None:
    for upload in uploads:
        if upload.source:
            Upload.objects.filter(pk=upload.pk).update(waiting=False)
        else:
            file = upload.file
            upload.delete()
            file.unlink(missing_ok=True)


def _on_their_way(collection: Collection) -> QuerySet[Upload]:
    return collection.uploads.filter(source="", waiting=True, destination=None)


def _key(file: Announced) -> tuple[str, int, str] | None:
    parts = archives.safe_parts(file.path)
    path, sieve = "/".join(parts), Sieve()
    if not sieve.keeps(path):
        is_told = sieve.left_out(path) or path.rpartition("/")[2] in MARKERS
        return (path, 0, file.stamp) if is_told else None
    # Of a video, only the name is needed: to list it as skipped.
    return path, file.size if archives.is_useful(path) or is_archive(path) else 0, file.stamp
