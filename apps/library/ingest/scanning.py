"""Keeping a collection's rows in step with its folder, which is only ever read."""

from collections import defaultdict
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from django.db import transaction

from apps.library.batches import batches, by_pages
from apps.library.files.outlines import outline_removed, still_shows
from apps.library.ingest import uploads
from apps.library.ingest.listing import READABLE, Listing, Stamp, file_digest, list_folder
from apps.library.ingest.notices import replace_notices
from apps.library.metadata.applying import apply_metadata
from apps.library.models import Collection, Image, Presence, Removal, Words
from lookalike.errors import UserError
from lookalike.imaging import UnreadableImageError


class _Row(NamedTuple):
    pk: int
    path: str
    size: int
    presence: str
    digest: str


def scan(collection: Collection) -> None:
    listing = list_folder(collection.root)
    if not listing.pictures:
        uploads.forget_delivered(collection)
        where = collection.folder or "what was uploaded"
        cause = (
            listing.failures[0].reason
            if listing.failures and collection.folder
            else f"Lookalike reads {READABLE}."
        )
        raise UserError(f"No pictures were found in {where}, so nothing was changed. {cause}")
    _match_rows(collection, listing)
    outline_removed(collection)
    uploads.forget_delivered(collection)
    replace_notices(collection, "folder", listing.failures)
    listing.pictures.clear()  # or a million of them would lie beside the metadata
    apply_metadata(collection, listing)


def distrust_stamps(collection: Collection) -> None:
    """Make the next import read every file, whatever its size and times."""
    collection.images.update(touched=-1)
    collection.images.present().update(changed=True)


def _match_rows(collection: Collection, listing: Listing) -> None:
    """Add rows, flag changed ones and mark missing ones. A row follows its content, wherever that moves."""
    differing, known = _compare_stamps(collection, listing)
    loose = {
        row.pk: row
        for path, row in known.items()
        if path in listing.pictures or not listing.is_out_of_reach(path)
    }
    by_content: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in loose.values():
        by_content[row.size][row.digest].append(row.pk)

    unsettled = sorted(differing, key=lambda path: (path not in known, path))
    homes: dict[str, int] = {}  # each path's row, where the content is the same as before
    digests = {}
    for path in unsettled:
        if (size := listing.pictures[path].size) in by_content:
            with suppress(OSError):  # indexing meets the same error, and lists it
                digests[path] = file_digest(collection.root / path)
                if path in known and known[path].digest == digests[path]:  # before a copy can claim its row
                    by_content[size][digests[path]].remove(loose.pop(known[path].pk).pk)
                    homes[path] = known[path].pk
    for by_name in (True, False):  # of files with the same bytes, each first looks for a row of its own name
        for path in [path for path in digests if path not in homes]:
            twins = by_content[listing.pictures[path].size].get(digests[path], [])
            rows = [loose[pk] for pk in twins if not by_name or _name(loose[pk].path) == _name(path)]
            if rows:
                homes[path] = loose.pop(_likeliest(rows, path).pk).pk
                twins.remove(homes[path])
    edited = {
        path: loose.pop(known[path].pk).pk
        for path in unsettled
        if path not in homes
        and path in known
        and known[path].pk in loose
        and _is_still_it(collection, known[path])
    }

    unmoved = {path for path, pk in homes.items() if path in known and known[path].pk == pk}
    for paths in batches(sorted(unmoved)):
        images = [Image(pk=homes[path], **listing.pictures[path]._asdict()) for path in paths]
        Image.objects.bulk_update(images, Stamp._fields)
    fresh = differing - homes.keys() - edited.keys()
    moved = {path: pk for path, pk in homes.items() if path not in unmoved}
    with transaction.atomic():
        # Files may have swapped names, so every path is given up before any is taken.
        for pk in [*moved.values(), *(pk for pk, row in loose.items() if row.path in differing)]:
            _vacate(collection.images.get(pk=pk))
        for path, pk in (moved | edited).items():
            _update(collection.images.get(pk=pk), path, listing.pictures[path], is_edited=path in edited)
        found = {*homes.values(), *edited.values()}
        for pks in batches(
            [row.pk for row in known.values() if row.presence == Presence.MISSING and row.pk in found]
        ):
            back = collection.images.filter(pk__in=pks, presence=Presence.MISSING)
            Removal.with_trashed.filter(image__in=back).delete()
            back.update(presence=Presence.PRESENT)
        for pks in batches([pk for pk, row in loose.items() if row.presence == Presence.PRESENT]):
            collection.images.present().filter(pk__in=pks).update(presence=Presence.MISSING)
    for paths in batches(sorted(fresh)):
        images = [
            Image(collection=collection, path=path, **listing.pictures[path]._asdict()) for path in paths
        ]
        Image.objects.bulk_create(images, ignore_conflicts=True)


def _compare_stamps(collection: Collection, listing: Listing) -> tuple[set[str], dict[str, _Row]]:
    """The paths whose files may be new or changed, and the rows whose files may have changed or gone."""
    differing, known = set(listing.pictures), {}
    began = collection.created.timestamp() * 1e9
    columns = ("path", "size", "modified", "touched", "presence", "digest")
    for pk, path, size, modified, touched, presence, digest in by_pages(collection.images.all(), *columns):
        stamp = listing.pictures.get(path)
        if touched is None and stamp and stamp.touched < began:  # not on record, but before any reading
            touched = stamp.touched
        if stamp == (size, modified, touched) and presence != Presence.MISSING:
            differing.remove(path)
        else:
            known[path] = _Row(pk, path, size, presence, digest)
    return differing, known


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _likeliest(twins: list[_Row], path: str) -> _Row:
    def shared_steps(row: _Row) -> int:
        pairs = zip(reversed(row.path.split("/")), reversed(path.split("/")), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    return max(twins, key=lambda row: (shared_steps(row), row.presence != Presence.REMOVED, -row.pk))


def _is_still_it(collection: Collection, row: _Row) -> bool:
    """What an admin removed or forgot was a picture, not a name: another under that name is a new image."""
    if row.presence == Presence.MISSING:
        return not Removal.with_trashed.filter(image=row.pk).exists()
    if row.presence == Presence.REMOVED:
        if not (collection.folder or collection.uploads.exclude(source="").exists()):
            return False  # somebody has uploaded it, and wants to see it
        with suppress(UnreadableImageError, OSError):
            return still_shows(collection.images.get(pk=row.pk))
    return True


def _vacate(image: Image) -> None:
    image.former_paths = list(dict.fromkeys([*image.former_paths, image.path]))
    image.path = f"{image.path} (was image {image.pk})"
    image.save(update_fields=["path", "former_paths"])
    Words.objects.filter(image=image).delete()


def _update(image: Image, path: str, stamp: Stamp, *, is_edited: bool) -> None:
    image.path, (image.size, image.modified, image.touched) = path, stamp
    if is_edited:
        image.changed, image.error = True, ""
        if image.presence == Presence.REMOVED:  # no job will read it, and it must be known if it moves
            with suppress(OSError):
                image.digest = file_digest(image.file)
    image.save(update_fields=["path", *Stamp._fields, "changed", "error", "digest"])
