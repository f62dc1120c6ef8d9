"""Names, labels and captions that were stored decomposed, as a Mac writes them, become composed."""

import unicodedata
from itertools import count
from typing import Any

from django.db import migrations

TEXTS = {
    "library.Collection": ["former_name", "renames", "vocabulary"],
    "library.DroppedLabel": ["name"],
    "library.Image": ["given", "edits", "inherited", "labels", "caption"],
    "indexing.TaughtConcept": ["name"],
    "search.SavedSearch": ["name"],
    "search.Shortlist": ["name"],
}


def composed(value: Any) -> Any:
    if isinstance(value, dict):
        return {composed(key): composed(each) for key, each in value.items()}
    if isinstance(value, list):
        items = [*map(composed, value)]
        return items if items == value else [item for at, item in enumerate(items) if item not in items[:at]]
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def compose_texts(apps: Any, _: Any) -> None:
    changes = apps.get_model("library.Change")._base_manager
    for model, columns in TEXTS.items():
        rows, is_image = apps.get_model(model)._base_manager, model == "library.Image"
        # What files and tables say has always been composed.
        typed = rows.exclude(edits={}, labels=[], inherited__isnull=True) if is_image else rows.all()
        outdated = [row for row in typed.values("pk", *columns).iterator() if composed(row) != row]
        for row in outdated:
            own = rows.filter(pk=row.pop("pk"))
            own.update(**composed(row))
            if is_image:  # the log's triggers may not be there yet
                pk, collection, digest = own.values_list("pk", "collection", "digest").get()
                changes.create(collection_id=collection, image=pk, digest=digest)


def compose_collection_names(apps: Any, _: Any) -> None:
    """Of two names that differ only in form, the decomposed one gets a number."""
    collections = apps.get_model("library.Collection")._base_manager
    for pk, name in list(collections.values_list("pk", "name")):
        if (wish := composed(name)) != name:
            names = (wish[:100] if number == 1 else f"{wish[:90]} {number}" for number in count(1))
            free = next(each for each in names if not collections.filter(name=each).exists())
            collections.filter(pk=pk).update(name=free)


class Migration(migrations.Migration):
    dependencies = [
        ("indexing", "0008_segments"),
        ("library", "0011_details"),
        ("search", "0005_places_on_shortlists"),
    ]
    operations = [
        migrations.RunPython(compose_texts, migrations.RunPython.noop),
        migrations.RunPython(compose_collection_names, migrations.RunPython.noop),
    ]
