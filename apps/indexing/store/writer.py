"""Changing the index. New files count for nothing until `commit`, so a kill at any step loses nothing."""

import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import transaction
from filelock import FileLock

from apps.durability import sync_folder
from apps.indexing.models import LiveIndex, index_folder
from apps.indexing.store.files import write_columns
from apps.indexing.store.format import SCAN, Columns, Manifest, Part, SegmentEntry
from apps.indexing.store.reader import MANIFEST, Segment, Snapshot, live_snapshot
from apps.indexing.store.scan_columns import scan_columns
from apps.library import changes
from apps.library.models import Collection
from lookalike.arrays import Integers


def write_lock(collection: Collection) -> FileLock:
    """Held from reading the live manifest to committing the next."""
    return FileLock(settings.SCRATCH_FOLDER / f"{collection.subject}.lock")


@contextmanager
def drafting(collection: Collection, timeout: float = -1) -> Iterator[None]:
    """The lock of whoever writes files while others commit. It is taken before `write_lock`.

    However the block ends, what killed, failed or outrun writers have left is deleted.
    """
    with FileLock(settings.SCRATCH_FOLDER / f"{collection.subject}.drafting.lock", timeout):
        try:
            yield
        finally:
            _sweep(collection)


def empty(collection: Collection, model: str, encoder: str) -> Snapshot:
    return Snapshot(index_folder(collection.pk), Manifest(uuid.uuid4().hex, model, encoder))


def write_layer(folder: Path, name: str, columns: Columns) -> str:
    forms = {SCAN + column: values for column, values in scan_columns(columns)}
    return write_columns(folder, name, columns | forms)


def without(folder: Path, segments: Iterable[Segment], ids: Integers) -> list[SegmentEntry]:
    """`segments`, with tombstones for `ids`. One that has nothing left is dropped."""
    entries = []
    for segment in segments:
        entry, positions = segment.entry, segment.positions(ids)
        if 0 < len(positions) < entry.live:
            deleted = np.union1d(segment.deleted, positions).astype(np.int32)
            file = write_columns(folder, "tombstones", {"rows": deleted})
            entries.append(replace(entry, deleted=len(deleted), tombstones=file))
        elif not len(positions):
            entries.append(entry)
    return entries


def commit(collection: Collection, manifest: Manifest, applied: Sequence[int] = ()) -> Snapshot | None:
    """Make `manifest` live, and strike what it has `applied` off the change log, in one transaction."""
    folder, pointers = index_folder(collection.pk), LiveIndex.objects.filter(collection=collection)
    before, sources = live_snapshot(collection), {"", *manifest.files}
    links = {link: part for link, part in manifest.links.items() if part.file and part.source in sources}
    manifest = replace(manifest, links=links)
    if manifest.segments:
        sync_folder(folder)
    with transaction.atomic(durable=True):
        is_wanted = Collection.with_trashed.filter(pk=collection.pk, deleted=False).exists()
        if manifest.segments and is_wanted:
            pointer = {"name": uuid.uuid4().hex, "manifest": asdict(manifest)}
            LiveIndex.objects.update_or_create(collection=collection, defaults=pointer)
        else:
            pointers.delete()
        changes.strike(applied)
    after = live_snapshot(collection)
    if not is_wanted:
        _delete([folder])
    elif before:
        _delete(folder / name for name in before.manifest.files - (after.manifest.files if after else set()))
    return after


def commit_links(
    collection: Collection, made_of: Snapshot, version: str, files: dict[str, str], source: str = ""
) -> None:
    """A blank file drops its link."""
    parts = {link: Part(file, version, made_of.manifest.changes, source) for link, file in files.items()}
    with write_lock(collection):
        if (live := live_snapshot(collection)) and live.manifest.lineage == made_of.manifest.lineage:
            commit(collection, replace(live.manifest, links=live.manifest.links | parts))


def _sweep(collection: Collection) -> None:
    with write_lock(collection):
        pointer = LiveIndex.objects.filter(collection=collection).first()
        wanted = MANIFEST.validate_python(pointer.manifest).files if pointer else set()
        _delete(file for file in index_folder(collection.pk).glob("*") if file.name not in wanted)


def _delete(files: Iterable[Path]) -> None:
    """Readers keep the files that they have open, and so finish undisturbed."""
    for file in files:
        with suppress(OSError):
            shutil.rmtree(file) if file.is_dir() else file.unlink()
