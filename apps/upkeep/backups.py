"""A backup is a tar of a database snapshot, the secret key, the originals and what is slow to derive.

Restoring rebuilds each index from the descriptors in the snapshot, without reading a picture again.
"""

import shutil
import sqlite3
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import DatabaseError
from tqdm import tqdm

from apps.command import FORMAT_FILE, check_format
from apps.library.models import Collection
from apps.library.writing import replacing
from apps.snapshots import load_snapshot, write_snapshot
from lookalike.errors import UserError

DATABASE = "database.sqlite3"
KEPT = (FORMAT_FILE, "secret.key", "originals", "derived/models", "derived/thumbnails", "derived/previews")
LAST = "complete"  # a tar that is cut short between members reads without an error


def back_up(file: Path) -> None:
    if file.resolve().is_relative_to(settings.DATA_FOLDER):
        raise UserError("Write the backup outside the data folder.")
    if file.exists() and not (file.is_file() and _is_backup(file)):
        raise UserError(f"{file} exists and is not a backup, so it is left alone.")
    with (
        tempfile.TemporaryDirectory(dir=settings.SCRATCH_FOLDER) as scratch,
        replacing(file, private=True) as stream,
    ):
        write_snapshot(snapshot := Path(scratch, DATABASE))
        with tarfile.open(fileobj=stream, mode="w", dereference=True) as archive:
            archive.add(snapshot, DATABASE)
            for path in tqdm(list(_kept_files()), "Backing up", unit=" files", leave=False, disable=None):
                with suppress(FileNotFoundError):  # removed since the snapshot
                    archive.add(path, path.relative_to(settings.DATA_FOLDER).as_posix())
            archive.addfile(tarfile.TarInfo(LAST))


def restore(file: Path) -> None:
    if Collection.objects.exists() or User.objects.exists():
        raise UserError(
            "This data folder or database is in use. Restore into empty ones: see LOOKALIKE_DATA."
        )
    with tempfile.TemporaryDirectory(dir=settings.SCRATCH_FOLDER) as scratch:
        folder = Path(scratch)
        try:
            with tarfile.open(file) as archive:
                archive.extractall(
                    folder,
                    tqdm(archive, "Unpacking", unit=" files", leave=False, disable=None),
                    filter="data",
                )
        except (tarfile.TarError, EOFError) as error:
            raise UserError(f"{file} is not a whole Lookalike backup.") from error
        if not all((folder / name).exists() for name in (DATABASE, LAST)):
            raise UserError(f"{file} is not a whole Lookalike backup.")
        check_format(folder)
        # Files first and rows last, in one transaction, so that an interrupted restore can be run again.
        for name in KEPT[1:]:
            if (folder / name).exists():
                shutil.rmtree(target := settings.DATA_FOLDER / name, ignore_errors=True)
                target.parent.mkdir(exist_ok=True)
                (folder / name).replace(target)
        try:
            load_snapshot(folder / DATABASE)
        except (DatabaseError, sqlite3.DatabaseError) as error:
            raise UserError(f"The database in {file} cannot be loaded: {error}") from error


def _is_backup(file: Path) -> bool:
    with suppress(tarfile.TarError), tarfile.open(file) as archive:
        return getattr(archive.next(), "name", "") == DATABASE
    return False


def _kept_files() -> Iterator[Path]:
    for name in KEPT:
        top = settings.DATA_FOLDER / name
        yield from (path for path in [top, *sorted(top.rglob("*"))] if path.is_file())
