"""Embeddings lose the mark of the processor that made them, so that none is computed again."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef


def rename(apps: Any, schema_editor: Any) -> None:
    rows = apps.get_model("indexing", "Descriptor").objects
    for kind in list(rows.filter(kind__startswith="embedding-").values_list("kind", flat=True).distinct()):
        stem, _, precision = kind.rpartition("-")
        if precision in ("uint8", "float32"):
            rows.filter(
                Exists(rows.filter(kind=f"{stem}-int8", digest=OuterRef("digest"))), kind=kind
            ).delete()
            rows.filter(kind=kind).update(kind=f"{stem}-int8")


class Migration(migrations.Migration):
    dependencies = [("indexing", "0003_partings")]
    operations = [migrations.RunPython(rename, migrations.RunPython.noop)]
