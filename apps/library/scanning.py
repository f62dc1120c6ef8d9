"""Keeping a collection's rows in step with its folder, which is only ever read."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from django.db import transaction

from apps.library.batches import batches, by_pages
from apps.library.listing import READABLE, Listing, Stamp, file_digest, list_folder
from apps.library.metadata import apply_metadata
from apps.library.models import Collection, Image, Presence, Words
from apps.library.notices import replace_notices
from lookalike.errors import UserError


class _Row(NamedTuple):
    pk: int
    path: str
    size: int
    presence: str
    digest: str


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
    listing.pictures.clear()  # or a million of them would lie beside the metadata
    apply_metadata(collection, listing.others)


def _match_rows(collection: Collection, listing: Listing) -> None:
    """Add rows, flag changed ones and mark missing ones. A row follows its content, wherever that moves."""
    differing, known = set(listing.pictures), {}
    columns = ("path", "size", "modified", "presence", "digest")
    for pk, path, size, modified, presence, digest in by_pages(collection.images.all(), *columns):
        if listing.pictures.get(path) == (size, modified) and presence != Presence.MISSING:
            differing.remove(path)
        else:
            known[path] = _Row(pk, path, size, presence, digest)
    out_of_reach = tuple(failure.path for failure in listing.failures)
    loose = {row.pk: row for path, row in known.items() if not path.startswith(out_of_reach)}
    by_content: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in loose.values():
        by_content[row.size][row.digest].append(row.pk)

    unsettled = sorted(differing, key=lambda path: (path not in known, path))
    homes: dict[str, int] = {}  # each path's row, where the content is the same as before
    for path in unsettled:
        if (size := listing.pictures[path][0]) in by_content:
            with suppress(OSError):  # indexing meets the same error, and lists it
                if twins := by_content[size].get(file_digest(collection.root / path)):
                    homes[path] = known[path].pk if path in known and known[path].pk in twins else twins[-1]
                    twins.remove(loose.pop(homes[path]).pk)
    edited = {
        path: loose.pop(known[path].pk).pk
        for path in unsettled
        if path not in homes and path in known and known[path].pk in loose
    }

    with transaction.atomic():
        # Files may have swapped names, so every path is given up before any is taken.
        for pk in [
            *(pk for path, pk in homes.items() if path not in known or known[path].pk != pk),
            *(pk for pk, row in loose.items() if row.path in homes),
        ]:
            _vacate(collection.images.get(pk=pk))
        for path, pk in (homes | edited).items():
            _update(collection.images.get(pk=pk), path, listing.pictures[path], is_edited=path in edited)
        for pks in batches([pk for pk, row in loose.items() if row.presence == Presence.PRESENT]):
            collection.images.filter(pk__in=pks).update(presence=Presence.MISSING)
    for paths in batches(sorted(differing - homes.keys() - edited.keys())):
        stamps = ((path, *listing.pictures[path]) for path in paths)
        Image.objects.bulk_create(
            [
                Image(collection=collection, path=path, size=size, modified=time)
                for path, size, time in stamps
            ],
            ignore_conflicts=True,
        )


def _vacate(image: Image) -> None:
    image.former_paths = list(dict.fromkeys([*image.former_paths, image.path]))
    image.path = f"{image.path} (was image {image.pk})"
    image.save(update_fields=["path", "former_paths"])
    Words.objects.filter(image=image).delete()


def _update(image: Image, path: str, stamp: Stamp, *, is_edited: bool) -> None:
    if is_edited:
        image.changed, image.error = True, ""
    # What an admin removed was a picture, not a name: another picture under that name is welcome.
    if image.presence == Presence.MISSING or is_edited:
        image.presence = Presence.PRESENT
    image.path, (image.size, image.modified) = path, stamp
    image.save(update_fields=["path", "size", "modified", "changed", "error", "presence"])
