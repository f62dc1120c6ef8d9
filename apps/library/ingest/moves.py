"""Adding rows, and marking changed and missing ones. A row follows its content, wherever that moves."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from apps.library import changes
from apps.library.batches import batches
from apps.library.files.outlines import still_shows
from apps.library.ingest.listing import Stamp, file_digest
from apps.library.ingest.survey import Survey
from apps.library.metadata.precedence import recombine
from apps.library.models import Collection, Image, Presence, Removal, TableRow
from lookalike.imaging import UnreadableImageError

_HOMELESS = "SELECT path, files.size, files.digest FROM files WHERE home IS NULL"
_IN_PLACE = "FROM files JOIN rows USING (path) WHERE home IS NULL AND is_loose"
_HOUSED = "FROM files JOIN rows ON pk = home"
_STAMP = "files.size, files.modified, files.touched"


class _Row(NamedTuple):
    pk: int
    path: str
    presence: str


def match_rows(survey: Survey) -> None:
    collection, query = survey.collection, survey.database.execute
    # The first release kept no `touched`. A file that is older than the collection is as it was read.
    for path, pk in query(
        f"SELECT path, pk {_IN_PLACE} AND rows.touched IS NULL AND files.touched < ?"
        " AND presence NOT IN (?, ?) AND files.size = rows.size AND files.modified = rows.modified",
        [collection.created.timestamp() * 1e9, *Presence.of_gone_files()],
    ):
        _claim(survey, path, pk)
    _hash_files(survey)
    for path, pk in query(f"SELECT path, pk {_IN_PLACE} AND files.digest = rows.digest"):
        _claim(survey, path, pk)  # before a copy can
    for by_name in (True, False):  # of files with the same bytes, each first looks for a row of its own name
        _follow_content(survey, by_name=by_name)
    for row in map(_Row._make, query(f"SELECT pk, path, presence {_IN_PLACE}")):
        if _is_still_it(collection, row):
            _claim(survey, row.path, row.pk, is_edited=True)
    _save(survey)


def _hash_files(survey: Survey) -> None:
    """Those whose size a row has. If only some files were looked at, so are then those of such rows."""
    query, images = survey.database.execute, survey.collection.images

    def is_familiar(size: int) -> bool:
        if survey.is_whole:
            return bool(query("SELECT 1 FROM rows WHERE is_loose AND size = ?", [size]).fetchone())
        return images.filter(size=size).exists()

    while True:
        twins: set[str] = set()
        for path, size, _ in query(f"{_HOMELESS} AND digest IS NULL"):
            digest = "unread"
            if is_familiar(size):
                with suppress(OSError):  # indexing meets the same error, and lists it
                    digest = file_digest(survey.collection.root / path)
            query("UPDATE files SET digest = ? WHERE path = ?", [digest, path])
            if digest != "unread" and not survey.is_whole:
                twins.update(images.filter(digest=digest).values_list("path", flat=True))
        if not (twins := twins - survey.pictures):
            return
        survey.look_at(sorted(twins))
        survey.pictures |= twins


def _follow_content(survey: Survey, *, by_name: bool) -> None:
    query = survey.database.execute
    loose = "SELECT pk, path, presence FROM rows WHERE is_loose AND size = ? AND digest = ?"
    order = "NOT EXISTS (SELECT 1 FROM rows WHERE rows.path = files.path), path"
    for path, size, digest in query(f"{_HOMELESS} AND digest != 'unread' ORDER BY {order}"):
        twins = map(_Row._make, query(loose, [size, digest]))
        if rows := [row for row in twins if not by_name or _name(row.path) == _name(path)]:
            _claim(survey, path, _likeliest(rows, path).pk)


def _claim(survey: Survey, path: str, pk: int, *, is_edited: bool = False) -> None:
    survey.database.execute("UPDATE files SET home = ?, is_edited = ? WHERE path = ?", [pk, is_edited, path])
    survey.database.execute("UPDATE rows SET is_loose = 0 WHERE pk = ?", [pk])


def _save(survey: Survey) -> None:
    images, query = survey.collection.images, survey.database.execute
    is_moved = "files.path != rows.path"
    for rows in batches(query(f"SELECT pk, {_STAMP} {_HOUSED} WHERE NOT ({is_moved} OR is_edited)")):
        unmoved = [Image(pk=pk, **Stamp(*stamp)._asdict()) for pk, *stamp in rows]
        Image.objects.bulk_update(unmoved, Stamp._fields)
    with transaction.atomic():
        # Files may have swapped names, so every path is given up before any is taken.
        displaced = "SELECT pk FROM rows JOIN files USING (path) WHERE is_loose"
        for (pk,) in query(f"SELECT pk {_HOUSED} WHERE {is_moved} UNION ALL {displaced}"):
            _vacate(images.get(pk=pk))
        for pk, path, is_edited, *stamp in query(
            f"SELECT pk, files.path, is_edited, {_STAMP} {_HOUSED} WHERE {is_moved} OR is_edited"
        ):
            _update(images.get(pk=pk), path, Stamp(*stamp), is_edited=is_edited)
        select, gone = (
            "SELECT pk FROM rows WHERE presence IN (?, ?) AND is_loose = ?",
            Presence.of_gone_files(),
        )
        for pks in batches(pk for (pk,) in query(select, [*gone, False])):
            back = images.filter(pk__in=pks, presence__in=gone)
            Removal.with_trashed.filter(image__in=back).delete()
            back.exclude(picture=None).update(presence=Presence.PARTNER, changed=True)
            back.update(presence=Presence.PRESENT, changed=True)  # the encoder may be another by now
        _mark_absent(survey)
        for pks in batches(pk for (pk,) in query(select, [*Presence.of_files(), True])):
            _follow_copies(survey, pks)
    for rows in batches(query(f"SELECT path, {_STAMP} FROM files WHERE home IS NULL ORDER BY path"), 4000):
        fresh = {path: Stamp(*stamp)._asdict() for path, *stamp in rows}
        Image.objects.bulk_create(
            (Image(collection=survey.collection, path=path, **stamp) for path, stamp in fresh.items()),
            ignore_conflicts=True,
        )
        if not survey.is_whole:
            survey.ids.update(images.filter(path__in=fresh).values_list("pk", flat=True))


def _mark_absent(survey: Survey) -> None:
    loose = "SELECT pk, path, presence FROM rows WHERE is_loose AND presence NOT IN (?, ?)"
    is_left_out = survey.listing.is_left_out
    found = survey.database.execute(loose, [Presence.MISSING.value, Presence.REMOVED.value])
    for rows in batches(map(_Row._make, found)):
        images = survey.collection.images.filter(pk__in=[row.pk for row in rows]).exclude(
            presence=Presence.REMOVED
        )
        bereft = list(images.filter(presence=Presence.PARTNER).values_list("picture", flat=True))
        left_out = images.filter(pk__in=[row.pk for row in rows if is_left_out(row.path)])
        left_out.exclude(presence=Presence.LEFT_OUT).update(presence=Presence.LEFT_OUT)
        images.exclude(pk__in=left_out).update(presence=Presence.MISSING)
        recombine(survey.collection, bereft)


def _follow_copies(survey: Survey, gone: Sequence[int]) -> None:
    """A move between disks is a copy, and some time later a deletion.

    So a row that holds people's work takes the place of a later copy that holds none.
    """
    collection, images = survey.collection, survey.collection.images
    lessons = collection.taught.values_list("positives", "negatives")
    is_valued = (
        ~Q(edits={})
        | Q(inherited__isnull=False)
        | Q(entries__isnull=False)
        | Q(Exists(TableRow.objects.filter(image_id=OuterRef("pk"))))
        | Q(pk__in={pk for positives, negatives in lessons for pk in positives + negatives})
    )
    copies = images.readable().filter(changed=False, touched__gt=int(collection.created.timestamp() * 1e9))
    copied = images.missing().filter(Exists(copies.filter(digest=OuterRef("digest"))), pk__in=gone)
    for image in images.filter(pk__in=copied.filter(is_valued)).order_by("pk"):
        later = copies.filter(digest=image.digest, pk__gt=image.pk).order_by("pk")
        if copy := later.exclude(pk__in=later.filter(is_valued)).first():
            copy.delete()
            _vacate(image)
            _update(image, copy.path, Stamp(copy.size, copy.modified, copy.touched or 0), is_edited=False)
            images.filter(pk=image.pk).update(presence=Presence.PRESENT)
            survey.pictures.add(copy.path)
            survey.copies.append(copy.path)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _likeliest(twins: list[_Row], path: str) -> _Row:
    def shared_steps(row: _Row) -> int:
        pairs = zip(reversed(row.path.split("/")), reversed(path.split("/")), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    return max(twins, key=lambda row: (shared_steps(row), row.presence != Presence.REMOVED, -row.pk))


def _is_still_it(collection: Collection, row: _Row) -> bool:
    """What an admin removed or forgot was a picture, not a name: another under that name is a new image."""
    if row.presence in Presence.of_gone_files():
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
    image.save(update_fields=["path", *Image.PATH_KEYS, "former_paths"])


def _update(image: Image, path: str, stamp: Stamp, *, is_edited: bool) -> None:
    image.path, (image.size, image.modified, image.touched) = path, stamp
    if is_edited:
        image.changed, image.error = True, ""
        if image.presence == Presence.REMOVED:  # no job will read it, and it must be known if it moves
            with suppress(OSError):
                image.digest = file_digest(image.file)
    image.save(update_fields=["path", *Image.PATH_KEYS, *Stamp._fields, "changed", "error", "digest"])
    if image.picture_id:  # which is found by its partners' names
        changes.log(image.collection, [image.picture_id])
