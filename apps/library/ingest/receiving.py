"""Moving uploads and archives in among a collection's originals, without ever losing one."""

import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from django.db import transaction

from apps.library.batches import batches
from apps.library.files.locks import originals_lock
from apps.library.ingest import archives, uploads
from apps.library.ingest.garbled_names import correct_names
from apps.library.ingest.listing import NOT_A_PICTURE, Listing, file_digest
from apps.library.ingest.litter import Sieve
from apps.library.ingest.notices import Outcome, Remark, replace_notices
from apps.library.ingest.placing import Arrivals, Placer, is_same
from apps.library.models import Collection, Presence, Upload
from apps.library.removal import restore_images
from lookalike.errors import UserError
from lookalike.progress import OnProgress


def receive(collection: Collection, progress: OnProgress) -> None:
    whole = _ready(collection)
    sieve = Sieve(upload.path for upload in whole if not upload.source)
    loose = [
        upload
        for upload in whole
        if not (upload.source or (uploads.is_archive(upload.path) and sieve.keeps(upload.path)))
    ]
    for files in _apart(loose):
        with originals_lock():
            _receive_files(collection, files, sieve)
    refusals = []
    for upload in sorted(set(whole) - set(loose), key=lambda upload: upload.pk):
        with originals_lock():
            try:
                _receive_archive(collection, upload, progress)
            except archives.BadArchiveError as error:
                remark = Remark(Outcome.FAILED, upload.path, str(error))
                replace_notices(collection, f"archive {upload.pk}", [remark])
                refusals.append(f"{upload.path}: {error}")
                uploads.discard([upload])
            else:
                uploads.mark_delivered([upload])
    if refusals and len(refusals) == len(whole):
        raise UserError(refusals[0])


def _ready(collection: Collection) -> list[Upload]:
    """Whole uploads. A folder with names that are in use waits for all its files, to stay together."""
    waiting = list(collection.uploads.filter(waiting=True).order_by("pk"))
    whole = [upload for upload in waiting if upload.is_whole]

    def top(upload: Upload) -> str:
        return upload.path.partition("/")[0] if "/" in upload.path else ""

    unfinished = set(map(top, set(waiting) - set(whole)))
    held = {
        top(each)
        for each in waiting
        if top(each) in unfinished and os.access(collection.root / each.path, os.F_OK)
    }
    return [each for each in whole if top(each) not in held or each.source or each.destination is not None]


def _apart(files: list[Upload]) -> Iterator[list[Upload]]:
    """Batches in which no path is repeated, even on a disk that ignores letter case.

    What an interrupted job had settled stays together, and goes where it was to go.
    """
    batch: dict[str, Upload] = {}
    for upload in files:
        last = next(reversed(batch.values()), upload)
        if upload.path.casefold() in batch or upload.destination != last.destination:
            yield list(batch.values())
            batch = {}
        batch[upload.path.casefold()] = upload
    if batch:
        yield list(batch.values())


def _receive_files(collection: Collection, files: list[Upload], sieve: Sieve) -> None:
    kept = [upload for upload in files if sieve.keeps(upload.path)]
    useful = [upload for upload in kept if archives.is_useful(upload.path)]
    for upload in useful:
        if not upload.size and upload.destination is None:
            upload.file.parent.mkdir(parents=True, exist_ok=True)
            upload.file.touch()
    arrivals = {upload.path: upload.file for upload in useful if upload.file.exists()}
    remarks = [Remark(Outcome.SKIPPED, each.path, NOT_A_PICTURE) for each in set(kept) - set(useful)]
    left_out = dict(filter(None, (sieve.left_out(upload.path) for upload in files)))
    remarks += [Remark(Outcome.LEFT_OUT, *each) for each in left_out.items()]
    places = _take_in(collection, files, arrivals, "Upload", f"upload {files[0].pk}", remarks)
    unused = set(files) - set(useful)
    for upload in files:
        if upload.path in places or upload in unused:  # or an interrupted job has moved it
            upload.members = [places.get(upload.path, upload.path)]
    Upload.objects.bulk_update(files, ["members"], batch_size=500)
    uploads.mark_delivered(files)


def _receive_archive(collection: Collection, upload: Upload, progress: OnProgress) -> None:
    shutil.rmtree(staging := collection.storage / "staging", ignore_errors=True)
    staging.mkdir(parents=True)
    remarks, origin = archives.unpack(upload.file, staging, progress), f"archive {upload.pk}"
    arrivals = {path: staging / path for path, _ in sorted(Listing(staging).files())}
    if upload.destination is None or not upload.members:
        correct_names(collection, upload.file, arrivals)
        name = PurePosixPath(upload.path).name.partition(".")[0]
        members = list(_take_in(collection, [upload], arrivals, name, origin, remarks).values())
    else:  # a new version of an archive on the server, which the collection follows as it would a folder
        folder, members = collection.root / upload.destination, list(arrivals)
        for path in set(upload.members) - set(arrivals):
            _set_aside(collection, folder / path)
        for path, file in arrivals.items():
            _move(collection, file, folder / path)
        replace_notices(collection, origin, remarks)
    row = Upload.objects.filter(pk=upload.pk)
    row.update(members=members) if members else row.update(members=[], destination=None)
    if upload.source:
        collection.ask_for_full_scan()
    shutil.rmtree(staging)


def _take_in(
    collection: Collection,
    senders: list[Upload],
    arrivals: Arrivals,
    name: str,
    origin: str,
    remarks: list[Remark],
) -> dict[str, str]:
    """Move a batch in, and return its places below its destination, which is called `name` if it is new."""
    placer, destination = Placer(collection, arrivals), senders[0].destination
    is_settled = destination is not None
    destination = placer.destination(name) if destination is None else destination
    places = placer.places(destination)
    if not is_settled:
        # This comes before any file moves: a second attempt would take the files of the first for older ones.
        returning = {} if senders[0].source else _removed_among(collection, arrivals)
        remarks += [
            Remark(Outcome.DUPLICATE, destination + place, "The collection has it already.")
            for path, place in places.items()
            if path not in returning and is_same(arrivals[path], collection.root / destination / place)
        ]
        with transaction.atomic():
            replace_notices(collection, origin, remarks)
            restore_images(collection, list(returning.values()))
            for batch in batches(senders):
                Upload.objects.filter(pk__in=[each.pk for each in batch]).update(destination=destination)
    failures = []
    for path, place in places.items():
        try:
            _move(collection, arrivals[path], collection.root / destination / place)
        except OSError as error:
            if error.errno not in (errno.ENAMETOOLONG, errno.EEXIST, errno.ENOTDIR):
                raise
            failures.append(Remark(Outcome.FAILED, path, f"It cannot be stored: {error.strerror}."))
    replace_notices(collection, f"storing {origin}", failures)
    return places


def _removed_among(collection: Collection, arrivals: Arrivals) -> dict[str, int]:
    """The removed images that are being uploaded again, by their paths in the batch."""
    removed = list(
        collection.images.filter(presence=Presence.REMOVED).values_list("size", "digest", "path", "pk")
    )
    sizes, by_digest = {row[0] for row in removed}, {digest: pk for _, digest, _, pk in removed}
    by_place = {(digest, path): pk for _, digest, path, pk in removed}
    returning = {}
    for path, file in arrivals.items():
        digest = file_digest(file) if file.stat().st_size in sizes else "none"
        if (digest, path) in by_place:
            returning[path] = by_place[digest, path]
        # Of files with the same bytes, the one that stayed does not bring back the others.
        elif digest in by_digest and not collection.images.present().filter(digest=digest).exists():
            returning[path] = by_digest[digest]
    return returning


def _move(collection: Collection, new: Path, target: Path) -> None:
    if not is_same(new, target):
        _set_aside(collection, target)
        target.parent.mkdir(parents=True, exist_ok=True)
        new.replace(target)


def _set_aside(collection: Collection, file: Path) -> None:
    """An earlier version may be the only copy there is."""
    if file.is_file():
        collection.replaced.mkdir(exist_ok=True)
        file.replace(collection.replaced / (file_digest(file) + file.suffix))
