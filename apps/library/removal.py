"""Taking images out of a collection, and putting them back. Files stay put until the trash is emptied."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.library.batches import batches
from apps.library.files.outlines import stored_outline
from apps.library.id_arrays import ids_of
from apps.library.ingest.listing import file_digest
from apps.library.metadata.precedence import disinherit
from apps.library.models import Collection, Image, ImageQuerySet, Presence, Removal, Sidecar

DELETED_AT_ONCE = 2000
PAUSE_SECONDS = 0.1  # SQLite keeps no queue: whoever waits for its lock looks again this often


def remove_images(collection: Collection, ids: Sequence[int], keeper: Image | None = None) -> None:
    """`keeper` is the copy that takes their place, if there is one."""
    for pks in batches(ids):
        images = list(collection.images.present().filter(pk__in=pks))
        for image in images:
            image.presence, image.outline = Presence.REMOVED, stored_outline(image.digest)
        with transaction.atomic():
            Image.objects.bulk_update(images, ["presence", "outline"])
            _put_in_trash([image.pk for image in images], keeper)


def forget_missing(collection: Collection) -> None:
    for pks in batches(ids_of(collection.images.missing()).tolist()):
        _put_in_trash(pks, None)


def restorable(collection: Collection) -> ImageQuerySet:
    """Removed images whose files are still there: a folder's always are."""
    has_file = Q() if collection.folder else Q(removal__isnull=False)
    return collection.images.filter(has_file, presence=Presence.REMOVED)


def restore_images(collection: Collection, ids: Sequence[int]) -> None:
    """Each gets back what its keeper took over. An import must follow, to look at their files."""
    for pks in batches(ids):
        with transaction.atomic():
            removals = Removal.with_trashed.filter(image__collection=collection, image__in=pks)
            for removal in removals.exclude(keeper=None).select_related("image", "keeper"):
                if removal.keeper:
                    disinherit(removal.keeper, removal.image)
            removals.delete()
            for image in collection.images.filter(pk__in=pks, presence=Presence.REMOVED):
                image.presence = Presence.PRESENT if image.file.is_file() else Presence.MISSING
                image.changed = True  # its descriptors may be gone
                image.save(update_fields=["presence", "changed"])


def erase_image(removal: Removal) -> None:
    """A removed image's row stays, so that neither a rescan nor an archive's new version brings it back."""
    image = removal.image
    if image.presence == Presence.MISSING:
        image.delete()
        return
    if image.presence == Presence.REMOVED and not image.collection.folder:
        # The copy that was kept is no reason to destroy the only RAW.
        files = [image] if removal.keeper_id else image.files
        for file in reversed(files):
            Image.objects.filter(pk=file.pk).update(presence=Presence.REMOVED)
            with suppress(FileNotFoundError):
                if file_digest(file.file) == file.digest:  # and not one that has just arrived in its place
                    _erase_sidecars(file)
                    file.file.unlink()
            Image.objects.filter(pk=file.pk).update(picture=None)
    removal.delete()


def delete_rows(images: ImageQuerySet) -> Iterator[list[str]]:
    """Delete `images` in short transactions, and yield the digests of each."""
    for number, pks in enumerate(batches(ids_of(images).tolist(), DELETED_AT_ONCE)):
        time.sleep(PAUSE_SECONDS if number else 0)
        batch = images.filter(pk__range=(pks[0], pks[-1]))
        digests = list(batch.values_list("digest", flat=True))
        batch.only("collection").delete()
        yield digests


def _erase_sidecars(image: Image) -> None:
    """Or they would describe the next picture of that name."""
    paths = set(image.sidecars.values_list("path", flat=True))
    shared = Sidecar.objects.filter(path__in=paths, image__collection=image.collection).exclude(image=image)
    shared = shared.exclude(image__presence=Presence.REMOVED, image__removal=None)
    for path in paths.difference(shared.values_list("path", flat=True)):
        (image.collection.root / path).unlink(missing_ok=True)


def _put_in_trash(ids: Sequence[int], keeper: Image | None) -> None:
    rows = [Removal(image_id=pk, keeper=keeper, trashed=timezone.now()) for pk in ids]
    Removal.objects.bulk_create(rows, ignore_conflicts=True)
