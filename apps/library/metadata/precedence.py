"""What is said of an image: inside its file, in metadata beside it, and by an admin. Later layers win."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import reduce
from typing import Any

from django.db import transaction

from apps.library.batches import batches
from apps.library.models import Collection, Image
from lookalike.metadata import Embedded

Layer = dict[str, Any]  # as stored: any of COMBINED, with dates as ISO text
COMBINED = ["labels", "caption", "keywords", "date", "split", "fields", "details"]
DROPPED = "dropped"  # in `edits`: each case-folded label that is hidden, with its DroppedLabel's id
RETYPED = "retyped"  # in an inherited layer: the keys for which an edit stands
OTHER_DATE = "Date of a copy"


def layer(**said: Any) -> Layer:
    """The storable form of what is `said`, without its blanks."""
    stored = {key: list(value) if isinstance(value, tuple) else value for key, value in said.items() if value}
    return stored | ({"date": said["date"].isoformat()} if "date" in stored else {})


def embedded_layer(embedded: Embedded) -> Layer:
    return layer(**asdict(embedded))


def overlaid(below: Layer, above: Layer) -> Layer:
    merged = {key: below.get(key, {}) | above.get(key, {}) for key in ("fields", "details")}
    return below | above | {key: values for key, values in merged.items() if values}


def joined(own: Layer, copys: Layer) -> Layer:
    """All that is said of two copies of one picture. Where they disagree, both are kept."""

    def both(first: str, second: str, gap: str) -> str:
        return first if second in first.split(gap) or second == first else f"{first}{gap}{second}".strip(gap)

    fields, more = dict(own.get("fields", {})), dict(copys.get("fields", {}))
    if "date" in own and copys.get("date", own["date"]) != own["date"]:
        more[OTHER_DATE] = copys["date"]
    fields |= {name: both(fields.get(name, ""), text, "; ") for name, text in more.items()}
    lists = {key: [*dict.fromkeys(own.get(key, []) + copys.get(key, []))] for key in ("labels", "keywords")}
    caption = both(own.get("caption", ""), copys.get("caption", ""), "\n")
    return copys | own | lists | {"caption": caption, "fields": fields}


def said_of(image: Image) -> Layer:
    """Its labels are as they were given: neither renamed nor dropped."""
    own = overlaid(overlaid(image.embedded, image.given), image.edits)
    return reduce(joined, (image.inherited or {}).values(), own)


def combine(image: Image) -> None:
    """Set the columns that search reads from the image's layers."""
    said, renames = said_of(image), image.collection.renames
    kept = (label for label in said.get("labels", []) if label.casefold() not in said.get(DROPPED, ()))
    labels = (renames.get(label.casefold(), label) for label in kept)
    image.labels = sorted({label.casefold(): label for label in labels}.values())
    image.caption, image.split = said.get("caption", ""), said.get("split", "")
    image.keywords, image.fields = said.get("keywords", []), said.get("fields", {})
    image.date, image.details = said.get("date"), said.get("details", {})


def revise(
    collection: Collection, ids: Sequence[int], layers: list[str], change: Callable[[Image], object]
) -> None:
    """Let `change` alter the named `layers` of each image, which nobody else can write meanwhile."""
    for pks in batches(ids):
        with transaction.atomic():
            for image in collection.images.select_for_update().filter(pk__in=pks):
                change(image)
                combine(image)
                image.save(update_fields=[*layers, *COMBINED])


def set_layers(collection: Collection, name: str, layers: dict[int, Layer]) -> None:
    """Replace one layer of the images with these ids."""
    revise(collection, list(layers), [name], lambda image: setattr(image, name, layers[image.pk]))


def edit(image: Image, labels: Iterable[str] | None = None, caption: str | None = None) -> None:
    """Only what differs becomes an edit, so a later metadata file can still correct the rest."""

    def change(row: Image) -> None:
        changes: Layer = {} if caption in (None, row.caption) else {"caption": caption}
        if labels is not None and (typed := sorted(labels)) != row.labels:
            reveal(row, typed)
            # Dropped labels stay, out of sight, for the trash to bring back.
            given, dropped = said_of(row).get("labels", []), row.edits.get(DROPPED, ())
            changes["labels"] = typed + [label for label in given if label.casefold() in dropped]
        row.edits |= changes
        for taken in (row.inherited or {}).values():  # what was typed stands for that too
            for key in changes:
                taken.pop(key, None)
            taken[RETYPED] = sorted({*taken.get(RETYPED, ()), *changes})

    revise(image.collection, [image.pk], ["edits", "inherited"], change)


def reveal(image: Image, labels: Iterable[str]) -> None:
    """Let `labels` show on an image from which they were dropped."""
    for label in labels:
        image.edits.get(DROPPED, {}).pop(label.casefold(), None)


def inherit(keeper: Image, copy: Image, *, anew: bool = True) -> None:
    """Let `keeper` take over all that is said of `copy`. If not `anew`, later edits of the keeper stand."""

    def change(row: Image) -> None:
        retyped = [] if anew else (row.inherited or {}).get(str(copy.pk), {}).get(RETYPED, [])
        said = layer(**{key: getattr(copy, key) for key in COMBINED if key not in retyped}, retyped=retyped)
        row.inherited = (row.inherited or {}) | {str(copy.pk): said}
        reveal(row, copy.labels if anew else ())

    revise(keeper.collection, [keeper.pk], ["edits", "inherited"], change)
    note_fields(keeper.collection, keeper.collection.images.get(pk=keeper.pk).fields)


def disinherit(keeper: Image, copy: Image) -> None:
    revise(
        keeper.collection, [keeper.pk], ["inherited"], lambda row: (row.inherited or {}).pop(str(copy.pk), 0)
    )


def note_fields(collection: Collection, names: Iterable[str]) -> None:
    set_field_names(collection, [*collection.field_names, *names])


def set_field_names(collection: Collection, names: Iterable[str]) -> None:
    if (unique := list(dict.fromkeys(names))) != collection.field_names:
        collection.field_names = unique
        collection.save(update_fields=["field_names"])
