"""Taking images out of a collection."""

import time
from collections.abc import Iterator

from apps.library.batches import batches
from apps.library.id_arrays import ids_of
from apps.library.models import Collection, ImageQuerySet, Presence

DELETED_AT_ONCE = 2000
PAUSE_SECONDS = 0.1  # SQLite keeps no queue: whoever waits for its lock looks again this often


def remove_images(collection: Collection, ids: list[int]) -> None:
    """Uploaded files are deleted. A folder is never written to, so its files are just left out."""
    for pks in batches(ids):
        images = collection.images.filter(pk__in=pks)
        images.update(presence=Presence.REMOVED)
        if not collection.folder:
            for image in images:
                image.file.unlink(missing_ok=True)


def restore_removed(collection: Collection) -> None:
    """The next scan finds those whose files are still there."""
    for image in collection.images.filter(presence=Presence.REMOVED):
        if image.file.exists():
            collection.images.filter(pk=image.pk).update(presence=Presence.MISSING)


def forget_missing(collection: Collection) -> None:
    for _ in delete_rows(collection.images.filter(presence=Presence.MISSING)):
        pass


def delete_rows(images: ImageQuerySet) -> Iterator[list[str]]:
    """Delete `images` in short transactions, and yield the digests of each."""
    for number, pks in enumerate(batches(ids_of(images).tolist(), DELETED_AT_ONCE)):
        time.sleep(PAUSE_SECONDS if number else 0)
        batch = images.filter(pk__range=(pks[0], pks[-1]))
        digests = list(batch.values_list("digest", flat=True))
        batch.only("collection").delete()
        yield digests
