"""Keeping a collection's rows in step with its folder, which is only ever read."""

from collections import defaultdict
from contextlib import suppress

from django.db import transaction

from apps.library.batches import batches
from apps.library.listing import READABLE, Listing, file_digest, list_folder
from apps.library.metadata import apply_metadata
from apps.library.models import Collection, Image, Presence, Words
from apps.library.notices import replace_notices
from lookalike.errors import UserError


def scan(collection: Collection) -> None:
    listing = list_folder(collection.root)
    if not listing.pictures:
        where = collection.folder or "what was uploaded"
        cause = (
            listing.failures[0].reason
            if listing.failures and collection.folder
            else f"Lookalike reads {READABLE}."
        )
        raise UserError(f"No pictures were found in {where}, so nothing was changed. {cause}")
    _match_rows(collection, listing)
    replace_notices(collection, "folder", listing.failures)
    apply_metadata(collection, listing.others)


def _match_rows(collection: Collection, listing: Listing) -> None:
    """Add rows, flag changed ones and mark missing ones. A moved file keeps its row."""
    rows = collection.images.values_list("path", "pk", "size", "modified", "digest", "presence", named=True)
    known = {row.path: row for row in rows}
    out_of_reach = tuple(failure.path for failure in listing.failures)
    gone = {
        row.pk: row
        for path, row in known.items()
        if path not in listing.pictures and not path.startswith(out_of_reach)
    }
    gone_by_content: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in gone.values():
        gone_by_content[row.size][row.digest].append(row.pk)

    added, updates = [], []
    for path, (size, modified) in sorted(listing.pictures.items()):
        before = known.get(path)
        if before is None and size in gone_by_content:
            with suppress(OSError):  # indexing meets the same error, and lists it
                if twins := gone_by_content[size].get(file_digest(collection.root / path)):
                    before = gone.pop(twins.pop())
        if before is None:
            added.append(Image(collection=collection, path=path, size=size, modified=modified))
        elif (before.path, before.size, before.modified) != (
            path,
            size,
            modified,
        ) or before.presence == Presence.MISSING:
            updates.append((before.pk, path, size, modified))

    for batch in batches(updates):
        with transaction.atomic():
            for update in batch:
                _update(collection, *update)
    for pks in batches([pk for pk, row in gone.items() if row.presence == Presence.PRESENT]):
        collection.images.filter(pk__in=pks).update(presence=Presence.MISSING)
    for images in batches(added):
        Image.objects.bulk_create(images, ignore_conflicts=True)


def _update(collection: Collection, pk: int, path: str, size: int, modified: int) -> None:
    image = collection.images.get(pk=pk)
    if image.path != path:
        Words.objects.filter(image=image).delete()
        image.former_paths = list(dict.fromkeys([*image.former_paths, image.path]))
    elif (image.size, image.modified) != (size, modified):
        image.changed, image.error = True, ""
    if image.presence == Presence.MISSING:
        image.presence = Presence.PRESENT
    image.path, image.size, image.modified = path, size, modified
    image.save(update_fields=["path", "former_paths", "size", "modified", "changed", "error", "presence"])
