"""Taking images out of a collection."""

from apps.library.batches import batches
from apps.library.models import Collection, Presence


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
    collection.images.filter(presence=Presence.MISSING).delete()
