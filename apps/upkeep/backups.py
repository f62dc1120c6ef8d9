"""A backup is one moment of the database and the originals, with what is slow to derive.

Nothing under originals/ is moved or deleted while it is written, so it holds every file that its rows name.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from tqdm import tqdm

from apps.command import prepare_database
from apps.data_folder import FORMAT, FORMAT_FILE
from apps.durability import rename_durably, synced
from apps.jobs.models import Run, State
from apps.library.files.locks import originals_lock
from apps.library.files.originals import open_regular
from apps.library.models import Collection, Image, MetadataTable, Presence
from apps.snapshots import COPY, damage_in, opened, write_snapshot
from apps.upkeep.backup_file import (
    DATABASE,
    FOLDERS,
    LAST,
    ORIGIN,
    SECRET,
    BrokenBackupError,
    Origin,
    Writer,
    reading,
)
from apps.upkeep.models import Identity
from apps.upkeep.workspace import workspace
from lookalike.errors import UserError

TRANSIENT = re.compile(r"originals/\d+/incoming/appending\.lock|.*/\.[0-9a-f]{32}")  # a lock, or a draft
ERASED = Q(presence=Presence.REMOVED, removal=None)
FORGOTTEN = Q(presence=Presence.MISSING, removal__isnull=False)


def back_up(file: Path) -> list[str]:
    """Write a backup to `file`, and return what there is to say of files that it lacks."""
    if (file := file.resolve()).is_relative_to(settings.DATA_FOLDER):
        raise UserError("Write the backup outside the data folder.")
    prepare_database()
    identity = Identity.objects.get()
    draft = file.with_name(f".lookalike-{identity.token}.draft")
    with workspace(draft) as folder:
        _check_replaceable(file, identity)
        file.parent.mkdir(parents=True, exist_ok=True)
        unread = _write(draft, folder / DATABASE, identity)
        held = _read_back(draft)
        with opened(folder / DATABASE):
            if damage := damage_in(COPY):
                raise UserError(f"The database is damaged, so no backup was written: {damage[0]}")
            lost = dict(_lost(held))
        remarks = [f"Not included: {name} cannot be read: {reason}." for name, reason in unread.items()]
        for name in sorted(lost.keys() - unread.keys()):
            remarks.append(
                f"Damaged: {name} has changed." if name in held else f"Not included: {name} has gone."
            )
        _check_replaceable(file, identity)
        if (wanted := dict.fromkeys(unread, "") | lost) and _holds_any(file, wanted):
            aside = file.with_stem(f"{file.stem}-until-{time.strftime('%Y%m%d-%H%M%S')}")
            rename_durably(file, aside)
            remarks.append(f"The earlier backup holds what this one lacks, so it is kept as {aside}.")
        rename_durably(draft, file)
    return remarks


def _check_replaceable(file: Path, identity: Identity) -> None:
    """A site may replace its own backups, and those of its forebears up to the one that it came from."""
    if not file.exists():
        return
    head, origin = {}, None
    if file.is_file():
        with suppress(BrokenBackupError), reading(file) as members:
            if (first := next(members, None)) and first.name == DATABASE:
                head = {member.name: member.read() for member in islice(members, 2)}
                origin = Origin.model_validate_json(head[ORIGIN]) if ORIGIN in head else None
    if origin:
        is_ours = origin.site == identity.token or origin.taken <= identity.ancestors.get(origin.site, 0)
    else:
        is_ours = head.get(SECRET) == _secret()  # all that format 1 tells of its site
    if not is_ours:
        what = "is a backup of another site" if FORMAT_FILE in head else "exists and is not a backup"
        raise UserError(f"{file} {what}, so it is left alone. Choose another name.")


def _secret() -> bytes:
    file = settings.DATA_FOLDER / SECRET
    return file.read_bytes() if file.exists() else settings.SECRET_KEY.encode()


def _write(draft: Path, snapshot: Path, identity: Identity) -> dict[str, str]:
    """Returns the files that could not be read, with the reasons."""
    unread: dict[str, str] = {}
    with synced(draft) as stream, Writer(fileobj=stream, mode="w") as archive, originals_lock():
        began = timezone.now()
        write_snapshot(snapshot)
        runs = Run.objects.filter(Q(state=State.RUNNING) | Q(ended__gte=began), spare=False)
        busy = sorted(set(runs.values_list("subject", flat=True)))
        origin = Origin(site=identity.token, taken=began.timestamp(), ancestors=identity.ancestors, busy=busy)
        with snapshot.open("rb") as database:
            archive.add_file(DATABASE, database)
        archive.add_bytes(FORMAT_FILE, f"{FORMAT}\n".encode())
        archive.add_bytes(ORIGIN, origin.model_dump_json().encode())
        archive.add_bytes(SECRET, _secret())
        names = (name for top in FOLDERS for name in _files_below(top, unread))
        for name in tqdm(names, "Backing up", unit=" files", leave=False, disable=None):
            try:
                source = open_regular(settings.DATA_FOLDER / name)
            except OSError as error:
                unread[name] = str(error.strerror)
            else:
                with source:
                    archive.add_file(name, source)
        archive.add_bytes(LAST, b"")
    return unread


def _files_below(top: str, unread: dict[str, str]) -> Iterator[str]:
    def name_of(path: str) -> str:
        return Path(path).relative_to(settings.DATA_FOLDER).as_posix()

    def note(error: OSError) -> None:
        unread[name_of(error.filename)] = str(error.strerror)

    if (settings.DATA_FOLDER / top).exists():
        for parent, folders, files in os.walk(settings.DATA_FOLDER / top, onerror=note, followlinks=True):
            folders.sort()
            names = [f"{name_of(parent)}/{file}" for file in sorted(files)]
            yield from (name for name in names if not TRANSIENT.fullmatch(name))


def _read_back(draft: Path) -> dict[str, str]:
    """Check every member, and return the originals' checksums."""
    held = {}
    with reading(draft) as members:
        for member in tqdm(members, "Checking", unit=" files", leave=False, disable=None):
            if member.copy() != member.checksum:
                raise UserError(f"{member.name} does not read back as it was written, so no backup was made.")
            if member.name.startswith("originals/"):
                held[member.name] = member.checksum
    return held


def _lost(held: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The name, and the checksum if known, of each file that the snapshot names and the backup lacks."""

    def name_of(file: Path) -> str:
        return file.relative_to(settings.DATA_FOLDER).as_posix()

    replaced = {checksum for name, checksum in held.items() if name.split("/")[2:3] == ["replaced"]}
    for collection in Collection.with_trashed.using(COPY).filter(deleted=False):
        for table in MetadataTable.objects.using(COPY).filter(collection=collection):
            if name_of(table.file) not in held:
                yield name_of(table.file), ""
        if collection.folder:
            continue
        images = Image.objects.using(COPY).filter(collection=collection).exclude(ERASED | FORGOTTEN)
        root, columns = name_of(collection.root), ("path", "digest", "changed", "presence")
        for path, digest, changed, presence in images.values_list(*columns).iterator():
            name = f"{root}/{path}"
            if digest and not changed:
                is_safe = held.get(name) == digest
            else:
                is_safe = name in held or (presence == Presence.MISSING and not digest)
            if not (is_safe or digest in replaced):
                yield name, digest


def _holds_any(file: Path, wanted: dict[str, str]) -> bool:
    checksums = set(wanted.values()) - {""}
    with suppress(BrokenBackupError, FileNotFoundError), reading(file) as members:
        for member in members:
            is_named = member.name in wanted and not (member.checksum and wanted[member.name])
            if member.name.startswith("originals/") and (is_named or member.checksum in checksums):
                return True
    return False
