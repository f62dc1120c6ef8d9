"""Moving uploads and archives in among a collection's originals, without ever overwriting one."""

import errno
import filecmp
import os
import shutil
from collections import Counter
from itertools import chain, count
from pathlib import Path, PurePosixPath

from django.db import transaction

from apps.library import archives, uploads
from apps.library.batches import batches
from apps.library.listing import NOT_A_PICTURE, file_digest, list_folder
from apps.library.models import Collection, Upload
from apps.library.notices import Outcome, Remark, replace_notices
from apps.library.tables import is_table
from lookalike.errors import UserError
from lookalike.progress import OnProgress


def receive(collection: Collection, progress: OnProgress) -> None:
    waiting = collection.uploads.filter(waiting=True).order_by("pk")
    whole = [upload for upload in waiting if upload.source or upload.received == upload.size]
    loose = [upload for upload in whole if not (upload.source or uploads.is_archive(upload.path))]
    if loose:
        _receive_files(collection, loose)
    refusals = []
    for upload in sorted(set(whole) - set(loose), key=lambda upload: upload.pk):
        try:
            _receive_archive(collection, upload, progress)
        except archives.BadArchiveError as error:
            remark = Remark(Outcome.FAILED, upload.path, str(error))
            replace_notices(collection, f"archive {upload.pk}", [remark])
            refusals.append(f"{upload.path}: {error}")
        uploads.discard([upload])
    if refusals and len(refusals) == len(whole):
        raise UserError(refusals[0])


def _receive_files(collection: Collection, files: list[Upload]) -> None:
    staging, remarks = _empty_staging(collection), []
    taken: Counter[str] = Counter()
    for upload in files:
        if not archives.is_useful(upload.path):
            remarks.append(Remark(Outcome.SKIPPED, upload.path, NOT_A_PICTURE))
            continue
        try:
            target = staging / archives.free_path(upload.path, taken)
            target.parent.mkdir(parents=True, exist_ok=True)
            # A link, so that the upload is still there if this job has to run again.
            os.link(upload.file, target) if upload.size else target.touch()
        except OSError as error:
            if error.errno not in (errno.ENAMETOOLONG, errno.EEXIST, errno.ENOTDIR):
                raise
            remarks.append(Remark(Outcome.FAILED, upload.path, f"It cannot be stored: {error.strerror}."))
    destination = _settle(collection, files, staging, "Upload", f"upload {files[0].pk}", remarks)
    _move_in(collection, staging, destination)
    for batch in batches(files):
        collection.uploads.filter(pk__in=[upload.pk for upload in batch]).delete()
    for upload in files:
        upload.file.unlink(missing_ok=True)


def _receive_archive(collection: Collection, upload: Upload, progress: OnProgress) -> None:
    staging = _empty_staging(collection)
    remarks = archives.unpack(upload.file, staging, progress)
    members = _files_in(staging)
    origin = f"archive {upload.pk}"
    if upload.destination is None or not upload.members:
        name = PurePosixPath(upload.path).name.partition(".")[0]
        destination = _settle(collection, [upload], staging, name, origin, remarks)
        _move_in(collection, staging, destination)
    else:  # a new version of an archive on the server, which the collection follows as it would a folder
        destination = upload.destination
        for path in set(upload.members) - set(members):
            _set_aside(collection, collection.root / destination / path)
        _move_in(collection, staging, destination, replace_tables=True)
        replace_notices(collection, origin, remarks)
    Upload.objects.filter(pk=upload.pk).update(destination=destination if members else None, members=members)


def _settle(
    collection: Collection,
    arrivals: list[Upload],
    staging: Path,
    name: str,
    origin: str,
    remarks: list[Remark],
) -> str:
    """Record where a batch goes and what it repeats, and return that destination.

    This comes before any file moves: a second attempt would take the files of the first for older ones.
    """
    settled = {upload.destination for upload in arrivals}
    if len(settled) == 1 and (destination := settled.pop()) is not None:
        return destination
    destination = _destination(collection, staging, name)
    repeats = [
        Remark(Outcome.DUPLICATE, destination + path, "The collection has it already.")
        for path in _files_in(staging)
        if _same(staging / path, _place(staging / path, collection.root / destination / path))
    ]
    with transaction.atomic():
        replace_notices(collection, origin, remarks + repeats)
        for batch in batches(arrivals):
            Upload.objects.filter(pk__in=[upload.pk for upload in batch]).update(destination=destination)
    return destination


def _empty_staging(collection: Collection) -> Path:
    staging = collection.storage / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    return staging


def _files_in(folder: Path) -> list[str]:
    listing = list_folder(folder)
    return [*listing.pictures, *listing.others]


def _destination(collection: Collection, staging: Path, name: str) -> str:
    """The root, unless that would put other pictures under taken names. Then the batch gets a folder of its
    own, so that its metadata still names its own pictures."""
    root = collection.root
    if not any(_differs(staging / path, root / path) for path in list_folder(staging).pictures):
        return ""
    names = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(f"{free}/" for free in names if not (root / free).exists())


def _differs(new: Path, old: Path) -> bool:
    return (old.exists() and not filecmp.cmp(new, old, shallow=False)) or any(map(Path.is_file, old.parents))


def _same(new: Path, old: Path) -> bool:
    return old.exists() and not _differs(new, old)


def _place(new: Path, target: Path) -> Path:
    """A table joins one of the same name instead of replacing it, since that may describe other pictures."""
    if not is_table(target.name):
        return target
    numbered = (target.with_stem(f"{target.stem} ({number})") for number in count(2))
    return next(each for each in chain([target], numbered) if not (each.exists() and _differs(new, each)))


def _move_in(
    collection: Collection, staging: Path, destination: str, *, replace_tables: bool = False
) -> None:
    for path in _files_in(staging):
        new, target = staging / path, collection.root / destination / path
        if not replace_tables:
            target = _place(new, target)
        if not _same(new, target):
            _set_aside(collection, target)
            target.parent.mkdir(parents=True, exist_ok=True)
            new.replace(target)
    shutil.rmtree(staging)


def _set_aside(collection: Collection, file: Path) -> None:
    """An earlier version may be the only copy there is."""
    if file.is_file():
        collection.replaced.mkdir(exist_ok=True)
        file.replace(collection.replaced / (file_digest(file) + file.suffix))
