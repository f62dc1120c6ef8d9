"""Restoring a backup: first its files, then all its rows in one transaction, and then the indexes.

`Identity` records how far it has come, so that a restore that is killed can be run again.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS, DatabaseError, transaction
from tqdm import tqdm

from apps.command import prepare_database
from apps.data_folder import FORMAT_FILE, check_format
from apps.durability import write_durably
from apps.indexing.deleting import clear_away
from apps.indexing.pipeline import start_import
from apps.library.models import Collection
from apps.snapshots import COPY, copy_rows, damage_in, opened, upgrade_copy
from apps.upkeep.backup_file import (
    DATABASE,
    FOLDERS,
    ORIGIN,
    SECRET,
    BrokenBackupError,
    Member,
    Origin,
    reading,
)
from apps.upkeep.models import Identity
from apps.upkeep.numbering import NUMBERED, skip_taken_ids
from apps.upkeep.rebuilding import reindex_everything
from apps.upkeep.workspace import workspace
from lookalike.errors import UserError

IN_USE = (
    "This data folder or database is in use. Restore into empty ones: see LOOKALIKE_DATA and DATABASE_URL."
)


def restore(file: Path) -> list[str]:
    """Load a backup and queue the jobs that index it. Returns the names of its damaged originals."""
    prepare_database(restoring=True)
    damaged: list[str] = []
    with workspace() as folder, reading(file) as members:
        identity = Identity.objects.get()
        if not (identity.rebuilding or _is_empty(identity)):
            raise UserError(IN_USE)
        checksum = _take_database(file, members, snapshot := folder / DATABASE)
        if not identity.rebuilding:
            Identity.objects.update(unpacking=True)
            try:
                _delete_files()
                origin, damaged = _unpack(file, members)
                _load(file, snapshot, checksum, origin)
            except BaseException:
                if Identity.objects.get().unpacking:
                    _delete_files()
                    Identity.objects.update(unpacking=False)
                raise
        elif identity.rebuilding != checksum:
            raise UserError(IN_USE)
    for deleted in Collection.with_trashed.filter(deleted=True):
        clear_away(deleted)
    return damaged


def is_loaded() -> bool:
    return Identity.objects.exclude(rebuilding="").exists()


def finish_restore() -> None:
    Identity.objects.update(rebuilding="")


def _is_empty(identity: Identity) -> bool:
    """Whether there is nothing but what an interrupted restore has left."""
    if Collection.with_trashed.exists() or User.objects.exists():
        return False
    return identity.unpacking or not any(map(Path.is_file, settings.DATA_FOLDER.glob("originals/**/*")))


def _delete_files() -> None:
    for name in FOLDERS:
        for path in (settings.DATA_FOLDER / name).glob("*"):  # the folder itself may be a disk of its own
            shutil.rmtree(path, ignore_errors=True)


def _take_database(file: Path, members: Iterator[Member], snapshot: Path) -> str:
    """Returns its checksum."""
    with snapshot.open("wb") as stream:
        if not (member := next(members, None)) or member.name != DATABASE:
            raise BrokenBackupError(file)
        if not member.matches(checksum := member.copy(stream)):
            raise UserError(f"The database in {file} is damaged.")
    return checksum


def _unpack(file: Path, members: Iterator[Member]) -> tuple[Origin | None, list[str]]:
    origin, secret, damaged = None, b"", []
    for member in tqdm(members, "Unpacking", unit=" files", leave=False, disable=None):
        if member.name == FORMAT_FILE and (text := member.read().strip()).isdigit():
            check_format(int(text))
        elif member.name == ORIGIN:
            origin = Origin.model_validate_json(member.read())
        elif member.name == SECRET:
            secret = member.read()
        elif not _unpack_file(member, target := _place_of(file, member.name)):
            if member.name.startswith("derived/"):
                target.unlink()  # and it is made again when it is needed
            else:
                damaged.append(member.name)
    if secret:
        write_durably(settings.DATA_FOLDER / SECRET, secret)
    return origin, damaged


def _place_of(file: Path, name: str) -> Path:
    target = settings.DATA_FOLDER / name
    is_below = any(settings.DATA_FOLDER / top in target.parents for top in FOLDERS)
    if not is_below or ".." in target.parts:
        raise UserError(f"{file} holds {name!r}, which is no part of a Lookalike backup.")
    return target


def _unpack_file(member: Member, target: Path) -> bool:
    """Returns whether it is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as stream:
        checksum = member.copy(stream)
        if member.name.startswith("originals/"):
            stream.flush()
            os.fsync(stream.fileno())
    os.utime(target, ns=(member.modified, member.modified))
    return member.matches(checksum)


def _load(file: Path, snapshot: Path, checksum: str, origin: Origin | None) -> None:
    ancestors = origin.ancestors | {origin.site: origin.taken} if origin else {}
    try:
        with opened(snapshot):
            if damage := damage_in(COPY):
                raise UserError(f"The database in {file} is damaged: {damage[0]}")
            upgrade_copy()
            with transaction.atomic():
                copy_rows(COPY, DEFAULT_DB_ALIAS)
                skip_taken_ids(*NUMBERED)
                Identity.objects.update(ancestors=ancestors, unpacking=False, rebuilding=checksum)
                _queue_jobs(origin.busy if origin else [])
    except (DatabaseError, sqlite3.DatabaseError) as error:
        raise UserError(f"The database in {file} cannot be loaded: {error}") from error


def _queue_jobs(busy: list[str]) -> None:
    """A backup holds no jobs. Indexing comes first, since it works even where an import fails."""
    reindex_everything()
    for collection in Collection.objects.order_by("name"):
        if collection.folder:
            is_due = collection.subject in busy and collection.root.is_dir()
        else:
            is_due = collection.subject in busy or _has_files_to_import(collection)
        if is_due:
            collection.ask_for_full_scan()  # files may have come while the backup was made
            start_import(collection)


def _has_files_to_import(collection: Collection) -> bool:
    return collection.uploads.filter(waiting=True).exists() or any(collection.root.glob("*"))
