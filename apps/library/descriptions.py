"""What is said of an image: inside its file, in metadata beside it, and by an admin. Later layers win."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.db import transaction

from apps.library.batches import batches
from apps.library.models import Collection, Image, Words
from lookalike.metadata import Embedded

Layer = dict[str, Any]  # as stored: any of COMBINED, with dates as ISO text
COMBINED = ["labels", "caption", "keywords", "date", "split", "fields"]


def layer(**said: Any) -> Layer:
    """The storable form of what is `said`, without its blanks."""
    stored = {key: list(value) if isinstance(value, tuple) else value for key, value in said.items() if value}
    return stored | ({"date": said["date"].isoformat()} if "date" in stored else {})


def embedded_layer(embedded: Embedded) -> Layer:
    return layer(**asdict(embedded))


def overlaid(below: Layer, above: Layer) -> Layer:
    fields = below.get("fields", {}) | above.get("fields", {})
    return below | above | ({"fields": fields} if fields else {})


def combine(image: Image) -> None:
    """Set the columns that search reads from the image's three layers."""
    said = overlaid(overlaid(image.embedded, image.given), image.edits)
    renames = image.collection.renames
    labels = (renames.get(label.casefold(), label) for label in said.get("labels", []))
    image.labels = sorted({label.casefold(): label for label in labels if label}.values())
    image.caption, image.split = said.get("caption", ""), said.get("split", "")
    image.keywords, image.fields = said.get("keywords", []), said.get("fields", {})
    image.date = said.get("date")


def set_layers(collection: Collection, name: str, layers: dict[int, Layer]) -> None:
    """Replace one layer of the images with these ids."""
    for pks in batches(list(layers)):
        with transaction.atomic():
            for image in collection.images.select_for_update().filter(pk__in=pks):
                setattr(image, name, layers[image.pk])
                combine(image)
                image.save(update_fields=[name, *COMBINED])
            Words.objects.filter(image__in=pks).delete()


def edit(image: Image, labels: Iterable[str], caption: str) -> None:
    """Only what differs becomes an edit, so a later metadata file can still correct the rest."""
    changes = {
        key: value
        for key, value in (("labels", sorted(labels)), ("caption", caption))
        if value != getattr(image, key)
    }
    set_layers(image.collection, "edits", {image.pk: image.edits | changes})


def rename_label(collection: Collection, old: str, new: str) -> None:
    """Rename a label wherever it is given, now or later. A taken name merges; a blank one drops it."""
    key = old.casefold()
    renames = {
        name: new if target.casefold() == key else target for name, target in collection.renames.items()
    }
    renames.pop(new.casefold(), None)
    collection.renames = renames | {key: new}
    collection.save(update_fields=["renames"])
    rows = collection.images.exclude(labels=[]).values_list("pk", "labels", "edits").iterator()
    affected = {pk: edits for pk, labels, edits in rows if key in map(str.casefold, labels)}
    set_layers(collection, "edits", affected)  # unchanged, but combined again
