"""Renaming and dropping a label throughout a collection. What was given stays, so both can be undone."""

from collections.abc import Iterable

from django.utils import timezone

from apps.library.batches import by_pages
from apps.library.id_arrays import ids_of
from apps.library.metadata.precedence import DROPPED, revise, said_of
from apps.library.models import Collection, DroppedLabel, Image
from lookalike.errors import UserError


def labels_of(collection: Collection) -> list[str]:
    rows = by_pages(collection.images.present().exclude(labels=[]), "labels")
    return sorted(
        {label.casefold(): label for _, labels in rows for label in labels}.values(), key=str.casefold
    )


def rename_label(collection: Collection, old: str, new: str) -> None:
    """Rename a label wherever it is given, now or later. A taken name merges the two."""
    key, labelled = old.casefold(), _labelled(collection, old)
    if (meaning := collection.renames.get(new.casefold(), new)).casefold() not in (key, new.casefold()):
        raise UserError(f"“{new}” is read as “{meaning}”. Undo that first, or choose another name.")
    renames = {
        name: new if target.casefold() == key else target for name, target in collection.renames.items()
    }
    renames.pop(new.casefold(), None)
    _set_renames(collection, renames | {key: new}, labelled)


def undo_rename(collection: Collection, old: str) -> None:
    if (new := collection.renames.get(old)) is not None:
        renames = {name: target for name, target in collection.renames.items() if name != old}
        _set_renames(collection, renames, _carrying(collection, new))


def drop_label(collection: Collection, name: str) -> None:
    """Take a label off the pictures that have it now. Typed again, it counts again."""
    ids = _labelled(collection, name)
    dropped = DroppedLabel.objects.create(
        collection=collection, name=name, pictures=len(ids), trashed=timezone.now()
    )

    def hide(image: Image) -> None:
        for key in map(str.casefold, said_of(image).get("labels", [])):
            if collection.renames.get(key, key).casefold() == name.casefold():
                image.edits.setdefault(DROPPED, {}).setdefault(key, dropped.pk)

    revise(collection, ids, ["edits"], hide)


def restore_label(dropped: DroppedLabel) -> None:
    def show(image: Image) -> None:
        image.edits[DROPPED] = {key: pk for key, pk in image.edits[DROPPED].items() if pk != dropped.pk}

    ids = ids_of(dropped.collection.images.filter(edits__has_key=DROPPED))
    revise(dropped.collection, ids.tolist(), ["edits"], show)
    dropped.delete()


def _labelled(collection: Collection, name: str) -> list[int]:
    if not (ids := _carrying(collection, name)):
        raise UserError(f"No picture has the label “{name}” any longer.")
    return ids


def _carrying(collection: Collection, name: str) -> list[int]:
    rows = by_pages(collection.images.exclude(labels=[]), "labels")
    return [pk for pk, labels in rows if name.casefold() in map(str.casefold, labels)]


def _set_renames(collection: Collection, renames: dict[str, str], affected: Iterable[int]) -> None:
    collection.renames = renames
    collection.save(update_fields=["renames"])
    revise(collection, list(affected), [], lambda image: None)
