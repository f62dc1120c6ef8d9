"""A label that was dropped by a blank new name goes to the trash, and may be given again."""

from typing import Any

from django.db import migrations
from django.utils import timezone


def trash_dropped_labels(apps: Any, editor: Any) -> None:
    alias = editor.connection.alias
    for collection in apps.get_model("library", "Collection").objects.using(alias):
        for key in [key for key, new in collection.renames.items() if not new]:
            images = apps.get_model("library", "Image").objects.using(alias).filter(collection=collection)
            layers = images.values_list("pk", "edits", "given__labels").iterator()
            edits = {
                pk: edited
                for pk, edited, given in layers
                if key in map(str.casefold, edited.get("labels", given or []))
            }
            dropped = (
                apps.get_model("library", "DroppedLabel")
                .objects.using(alias)
                .create(collection=collection, name=key, pictures=len(edits), trashed=timezone.now())
            )
            for pk, edited in edits.items():
                edited.setdefault("dropped", {})[key] = dropped.pk
                images.filter(pk=pk).update(edits=edited)
            del collection.renames[key]
            collection.save(update_fields=["renames"])


class Migration(migrations.Migration):
    dependencies = [("library", "0007_removals_and_matches")]
    operations = [migrations.RunPython(trash_dropped_labels)]
