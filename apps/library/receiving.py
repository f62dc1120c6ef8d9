"""Moving uploads and archives in among a collection's originals, without ever overwriting one."""

import errno
import filecmp
import os
import shutil
from collections import Counter
from itertools import count
from pathlib import Path, PurePosixPath

from apps.jobs.models import Report
from apps.library import archives, uploads
from apps.library.batches import batches
from apps.library.listing import NOT_A_PICTURE, file_digest, is_picture, list_folder
from apps.library.models import Collection, Upload
from apps.library.notices import Outcome, Remark, replace_notices
from lookalike.errors import UserError


def receive(collection: Collection, progress: Report) -> None:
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
            replace_notices(
                collection, f"archive {upload.path}", [Remark(Outcome.FAILED, upload.path, str(error))]
            )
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
    remarks += _move_in(collection, staging, _destination(collection, staging, "Upload"))
    replace_notices(collection, f"upload {files[0].pk}", remarks)
    for batch in batches(files):
        collection.uploads.filter(pk__in=[upload.pk for upload in batch]).delete()
    for upload in files:
        upload.file.unlink(missing_ok=True)


def _receive_archive(collection: Collection, upload: Upload, progress: Report) -> None:
    staging = _empty_staging(collection)
    remarks = archives.unpack(upload.file, staging, progress)
    if is_update := upload.destination is not None:
        destination = upload.destination or ""
    else:
        destination = _destination(collection, staging, PurePosixPath(upload.path).name.partition(".")[0])
        Upload.objects.filter(pk=upload.pk).update(destination=destination)
    repeated = _move_in(collection, staging, destination)
    replace_notices(collection, f"archive {upload.path}", remarks + ([] if is_update else repeated))


def _empty_staging(collection: Collection) -> Path:
    staging = collection.storage / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    return staging


def _destination(collection: Collection, staging: Path, name: str) -> str:
    """The root, unless that would put other files under taken names. Then the batch gets a folder, whole, so
    that its metadata still names its own pictures."""
    listing = list_folder(staging)
    if not listing.pictures:
        return ""  # metadata alone is a new version
    root = collection.root
    clashes = [path for path in (*listing.pictures, *listing.others) if _differs(staging / path, root / path)]
    # A batch that holds all the same pictures as before, and more, may bring a longer table.
    extends = any((root / path).exists() for path in listing.pictures)
    if not clashes or (extends and not any(map(is_picture, clashes))):
        return ""
    names = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(f"{free}/" for free in names if not (root / free).exists())


def _differs(new: Path, old: Path) -> bool:
    return (old.exists() and not filecmp.cmp(new, old, shallow=False)) or any(map(Path.is_file, old.parents))


def _move_in(collection: Collection, staging: Path, destination: str) -> list[Remark]:
    listing, remarks = list_folder(staging), []
    for path in (*listing.pictures, *listing.others):
        new, target = staging / path, collection.root / destination / path
        if target.exists():
            if not _differs(new, target):
                remarks.append(
                    Remark(Outcome.DUPLICATE, destination + path, "The collection has it already.")
                )
                continue
            # An earlier version may be the only copy there is.
            (kept := collection.storage / "replaced").mkdir(exist_ok=True)
            target.replace(kept / f"{file_digest(target)[:16]}-{target.name}"[-200:])
        target.parent.mkdir(parents=True, exist_ok=True)
        new.replace(target)
    shutil.rmtree(staging)
    return remarks
