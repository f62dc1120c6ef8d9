"""Index words again where location may be among them, so that visitors cannot search by it."""

from collections.abc import Sequence
from typing import Any

from django.db import migrations

from apps.library.batches import batches
from apps.library.fulltext import words_of

SOURCES = ("path", "caption", "keywords", "fields", "labels", "split")


def index_described(apps: Any, editor: Any) -> None:
    images = apps.get_model("library", "Image").objects.using(editor.connection.alias)
    described = images.exclude(words=None).exclude(fields={}, keywords=[])
    index_again(apps, editor, list(described.values_list("pk", flat=True)), SOURCES)


def index_again(apps: Any, editor: Any, ids: Sequence[int], sources: Sequence[str]) -> None:
    images = apps.get_model("library", "Image").objects.using(editor.connection.alias)
    words = apps.get_model("library", "Words").objects.using(editor.connection.alias)
    for pks in batches(ids):
        rows = images.filter(pk__in=pks).values(
            "pk", "words__text", "collection__labels_from_folders", *sources
        )
        for row in rows:
            text = words_of({"details": {}} | row, row["collection__labels_from_folders"])
            if text != row["words__text"]:
                words.filter(pk=row["pk"]).update(text=text)


class Migration(migrations.Migration):
    dependencies = [("search", "0003_link_expiry"), ("library", "0006_trash")]
    operations = [migrations.RunPython(index_described, migrations.RunPython.noop)]
