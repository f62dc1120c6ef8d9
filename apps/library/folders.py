"""Keeping a collection's rows in step with its folder, which is only ever read."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from django.conf import settings
from django.db import transaction

from apps.library.batches import batches
from apps.library.models import Collection, Image, Notice
from apps.library.notices import Problem, printable, replace_notices
from lookalike.errors import UserError
from lookalike.imaging import SUFFIXES

LITTER = {"__macosx", "@eadir", "$recycle.bin", "#recycle", "system volume information"}
READABLE = "JPEG, PNG, WebP, TIFF, GIF, BMP, AVIF and HEIC"

Stamp = tuple[int, int]  # size and time of last change


@dataclass
class Listing:
    files: dict[str, Stamp] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, or the bookkeeping of an operating system."""
    return name.startswith(".") or name.lower() in LITTER


def is_picture(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in SUFFIXES


def file_digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def list_pictures(root: Path) -> Listing:
    """The pictures below `root`. Links are followed, and each folder is visited once."""
    listing = Listing()
    visited = {settings.DATA_FOLDER}
    # Linked folders wait until last, so that a folder reached both ways goes by its real name.
    pending, linked = [""], list[str]()
    while pending or linked:
        prefix = (pending or linked).pop()
        folder = (root / prefix).resolve()
        if folder in visited:
            continue
        visited.add(folder)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            listing.problems.append((prefix, f"The folder cannot be opened: {error.strerror}."))
            continue
        for entry in entries:
            path = prefix + entry.name
            try:
                if is_litter(entry.name) or not (entry.is_dir() or is_picture(entry.name)):
                    continue
                if printable(path) != path:
                    listing.problems.append((path, "The name is not valid UTF-8. Rename it."))
                elif entry.is_dir():
                    (linked if entry.is_symlink() else pending).append(f"{path}/")
                elif (status := entry.stat()) and entry.is_file():
                    listing.files[path] = (status.st_size, status.st_mtime_ns)
            except OSError as error:
                listing.problems.append((path, f"It cannot be opened: {error.strerror}."))
    return listing


def scan(collection: Collection) -> None:
    """Add, flag and remove rows to match the folder. A moved file keeps its row."""
    listing = list_pictures(collection.root)
    if not listing.files:
        where = collection.folder or "the archive"
        cause = listing.problems[0][1] if listing.problems else f"Lookalike reads {READABLE}."
        raise UserError(f"No pictures were found in {where}, so nothing was changed. {cause}")

    rows = collection.images.values_list("path", "pk", "size", "modified", "digest")
    known = {path: (pk, (size, modified), digest) for path, pk, size, modified, digest in rows}
    out_of_reach = tuple(path for path, _ in listing.problems)
    gone: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for path, (pk, (size, _), digest) in known.items():
        if path not in listing.files and not path.startswith(out_of_reach):
            gone[size][digest].append(pk)

    added: list[Image] = []
    updated: list[Image] = []
    for path, (size, modified) in sorted(listing.files.items()):
        if path in known and known[path][1] == (size, modified):
            continue
        image = Image(collection=collection, path=path, size=size, modified=modified)
        if path in known:
            image.pk = known[path][0]
        elif size in gone:
            with suppress(OSError):  # indexing meets the same error, and lists it
                if twins := gone[size].get(file_digest(image.file)):
                    image.pk = twins.pop()
        (updated if image.pk else added).append(image)
    removed = [pk for by_digest in gone.values() for pks in by_digest.values() for pk in pks]

    with transaction.atomic():
        for pks in batches(removed):
            collection.images.filter(pk__in=pks).delete()
        for image in updated:
            image.save(update_fields=["path", "size", "modified", "changed", "error"])
    for images in batches(added):
        Image.objects.bulk_create(images, ignore_conflicts=True)
    replace_notices(collection, Notice.Origin.FOLDER, listing.problems)
