"""Marks the content that might be light artwork on transparency, which was drawn on white."""

from typing import Any

from django.db import migrations


def mark(apps: Any, schema_editor: Any) -> None:
    database, descriptor = schema_editor.connection.alias, apps.get_model("indexing", "Descriptor")
    images = apps.get_model("library", "Image").objects.using(database).exclude(digest="")
    others = images.exclude(path__iendswith=".jpg").exclude(path__iendswith=".jpeg")
    digests = others.values_list("digest", flat=True).distinct()
    marks = [descriptor(kind="on-white", digest=digest, values=b"") for digest in digests]
    descriptor.objects.using(database).bulk_create(marks, 500, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("indexing", "0005_close_comparison")]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
