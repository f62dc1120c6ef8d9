from importlib import import_module
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from apps.library.batches import by_pages
from apps.library.models import PathKey
from apps.library.shots import unusual_shot_key


def fill(apps: Any, editor: Any) -> None:
    images = apps.get_model("library", "Image").objects.using(editor.connection.alias)
    for pk, path in by_pages(images, "path"):
        if (key := unusual_shot_key(path)) is not None:
            images.filter(pk=pk).update(shot_key=key)
    editor.connection.check_constraints()  # PostgreSQL alters no table while checks are pending
    import_module("apps.library.migrations.0005_planner_statistics").write_statistics(apps, editor)


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0011_details"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="image",
            name="absent_images",
        ),
        migrations.AddField(
            model_name="collection",
            name="exclusions",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="image",
            name="picture",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="partners",
                to="library.image",
            ),
        ),
        migrations.AddField(
            model_name="image",
            name="shot_key",
            field=PathKey(null=True),
        ),
        migrations.AlterField(
            model_name="image",
            name="presence",
            field=models.CharField(
                choices=[
                    ("present", "Present"),
                    ("missing", "Missing"),
                    ("removed", "Removed"),
                    ("left out", "Left Out"),
                    ("partner", "Partner"),
                ],
                default="present",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="notice",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("skipped", "Skipped"),
                    ("sidecar", "Sidecar"),
                    ("left out", "Left Out"),
                    ("failed", "Failed"),
                    ("duplicate", "Duplicate"),
                    ("note", "Note"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(
                    ("presence", "missing"),
                    ("presence", "removed"),
                    ("presence", "left out"),
                    _connector="OR",
                ),
                fields=["presence", "collection"],
                name="absent_images",
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("shot_key__isnull", False)),
                fields=["collection", "shot_key"],
                name="shots",
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("picture__isnull", False)), fields=["picture"], name="partners"
            ),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
