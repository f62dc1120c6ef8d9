"""Index words again where location may be among them, so that visitors cannot search by it."""

from typing import Any

from django.db import migrations

from apps.library.batches import batches
from apps.library.fulltext import SOURCES, words_of


def index_again(apps: Any, editor: Any) -> None:
    images = apps.get_model("library", "Image").objects.using(editor.connection.alias)
    words = apps.get_model("library", "Words").objects.using(editor.connection.alias)
    described = images.exclude(words=None).exclude(fields={}, keywords=[])
    for pks in batches(list(described.values_list("pk", flat=True))):
        rows = images.filter(pk__in=pks).values(
            "pk", "words__text", "collection__labels_from_folders", *SOURCES
        )
        for row in rows:
            if (text := words_of(row, row["collection__labels_from_folders"])) != row["words__text"]:
                words.filter(pk=row["pk"]).update(text=text)


class Migration(migrations.Migration):
    dependencies = [("search", "0003_link_expiry"), ("library", "0006_trash")]
    operations = [migrations.RunPython(index_again, migrations.RunPython.noop)]
