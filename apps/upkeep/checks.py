"""What must hold of a collection: one function for each invariant, which yields what breaks it."""

import shutil
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS
from django.db.models import Q
from django.db.models.functions import Now
from tqdm import tqdm

from apps.indexing.deleting import clear_away, half_deleted
from apps.indexing.derive.checkpoints import checkpoint_folder
from apps.indexing.extract import backlog
from apps.indexing.extract.descriptors import kinds_for
from apps.indexing.generations import live_generation
from apps.indexing.models import LiveIndex, index_folder
from apps.indexing.store.files import damaged_files
from apps.jobs.models import Run, State
from apps.jobs.queue import LEASE
from apps.library.batches import batches
from apps.library.files.renditions import MAKERS, delete_renditions, rendition, rendition_path
from apps.library.id_arrays import ids_of
from apps.library.ingest.listing import file_digest
from apps.library.models import Collection, Image
from apps.library.removal import restorable
from apps.snapshots import damage_in
from apps.upkeep import embeddings
from lookalike import encoder

JPEG_END = b"\xff\xd9"


@dataclass(frozen=True)
class Fault:
    text: str
    mend: Callable[[], object] | None = None  # after which reindexing makes it whole; None if nothing can


def database_faults() -> Iterator[Fault]:
    for row in damage_in(DEFAULT_DB_ALIAS):
        yield Fault(f"The database is damaged: {row}")


def deletion_faults() -> Iterator[Fault]:
    for collection in half_deleted():
        text = f"A deleted collection still has {collection.images.count():,} pictures on record."
        yield Fault(text, partial(clear_away, collection))


def collection_faults(collection: Collection) -> Iterator[Fault]:
    ids, rows = (
        ids_of(collection.images.readable()).tolist(),
        collection.images.only("path", "digest", "collection"),
    )
    images = (image for pks in batches(ids) for image in rows.filter(pk__in=pks).order_by("pk"))
    for image in tqdm(images, str(collection), len(ids), unit=" pictures", leave=False, disable=None):
        yield from original_is_as_indexed(image)
        if not collection.trashed:
            yield from renditions_are_whole(image)
    yield from partners_are_as_indexed(collection)
    yield from uploads_are_there(collection)
    yield from tables_are_there(collection)
    if not collection.trashed:  # else what is derived is made when it comes back
        yield from models_are_whole(collection)
        yield from embeddings_are_true(collection)
        yield from index_is_whole(collection)
        yield from looks_are_whole(collection)


def original_is_as_indexed(image: Image) -> Iterator[Fault]:
    advice = "Rescan, if that is meant." if image.collection.folder else "Restore it from a backup."
    try:
        if file_digest(image.file) != image.digest:
            yield Fault(f"{image} has changed since it was indexed. {advice}")
    except OSError as error:
        yield Fault(f"{image} cannot be read: {error.strerror}. {advice}")


def partners_are_as_indexed(collection: Collection) -> Iterator[Fault]:
    for pks in batches(ids_of(collection.images.partners()).tolist()):
        for partner in collection.images.filter(pk__in=pks).only("path", "digest", "collection"):
            yield from original_is_as_indexed(partner)


def renditions_are_whole(image: Image) -> Iterator[Fault]:
    for kind in MAKERS:
        file = rendition_path(kind, image.digest)
        if not (file.exists() and file.read_bytes().endswith(JPEG_END)):
            yield Fault(f"The {kind} of {image} is missing or cut short.", partial(_redraw, image))


def uploads_are_there(collection: Collection) -> Iterator[Fault]:
    if not collection.folder:
        replaced = {file.stem for file in collection.replaced.glob("*")}
        for path, digest in collection.images.missing().values_list("path", "digest"):
            if digest and digest not in replaced:
                yield Fault(f"{path} has gone from the data folder. Restore it from a backup.")
        for image in (
            restorable(collection).exclude(digest="").only("path", "digest", "collection").iterator()
        ):
            if image.digest not in replaced:
                yield from original_is_as_indexed(image)


def tables_are_there(collection: Collection) -> Iterator[Fault]:
    for table in collection.tables.all():
        if not table.file.exists():
            yield Fault(f"The copy of {table} has gone. Give that metadata again.")


def models_are_whole(collection: Collection) -> Iterator[Fault]:
    for file in checkpoint_folder(collection).glob("*.npz"):
        if not _is_sound_zip(file):
            yield Fault(f"The stored model {file.name} is damaged.", file.unlink)


def embeddings_are_true(collection: Collection) -> Iterator[Fault]:
    if collection.features != Collection.Features.AUTO:
        return
    mend = partial(embeddings.forget_false, collection)
    if damaged := encoder.damaged_files(collection.model_name, settings.MODEL_CACHE):
        yield Fault(f"The model is damaged: {', '.join(map(str, damaged))}.", mend)
    if collapsed := embeddings.collapsed(collection):
        yield Fault(f"A damaged model gave {len(collapsed):,} different pictures the same embeddings.", mend)


def lacks_index(collection: Collection) -> bool:
    indexable = collection.images.present().filter(Q(changed=True) | ~Q(digest=""))
    return live_generation(collection) is None and indexable.exists()


def index_is_whole(collection: Collection) -> Iterator[Fault]:
    discard = partial(shutil.rmtree, index_folder(collection.pk), ignore_errors=True)
    if lacks_index(collection):
        yield Fault("The index is missing or cannot be opened.", discard)
    if (generation := live_generation(collection)) is None:
        return
    damaged = damaged_files(index_folder(collection.pk), generation.manifest.files)
    if damaged and LiveIndex.objects.filter(name=generation.name).exists():  # else it has just been replaced
        yield Fault(f"The index is damaged: {', '.join(damaged)}.", discard)
    if _is_being_indexed(collection):
        return
    images = collection.images.readable()
    if not damaged and not np.array_equal(generation.index.ids, ids_of(images)):
        yield Fault("The index does not hold the collection's pictures.", discard)
    for kind in kinds_for(generation.manifest.encoder).values():
        if lacking := images.exclude(kind.stored()).count():
            yield Fault(f"{lacking:,} pictures lack their descriptor {kind.name}.", discard)


def looks_are_whole(collection: Collection) -> Iterator[Fault]:
    """A picture that has yet to be looked at is no fault, but one that would never be again is."""
    if (generation := live_generation(collection)) and not _is_being_indexed(collection):
        identity = generation.manifest.encoder
        if count := backlog.overrated(collection, identity).count():
            text = f"{count:,} pictures have lost their regions or their written words."
            yield Fault(text, partial(backlog.reconsider, collection, identity))


def _is_being_indexed(collection: Collection) -> bool:
    """A run stays marked as running when its worker dies."""
    is_alive = Q(served__gt=Now() - LEASE) | Q(jobs__state=State.RUNNING, jobs__lease_ends__gt=Now())
    return Run.objects.filter(is_alive, subject=collection.subject, state=State.RUNNING, spare=False).exists()


def _redraw(image: Image) -> None:
    delete_renditions(image.digest)
    rendition("preview", image)


def _is_sound_zip(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.testzip() is None
    except zipfile.BadZipFile:
        return False
