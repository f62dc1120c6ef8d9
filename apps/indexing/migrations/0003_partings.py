from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def keep_peoples_verdicts(apps: Any, editor: Any) -> None:
    """They held for every collection, and named neither picture first. The smaller one counts as parted."""
    likeness, parting = (apps.get_model("indexing", name).objects for name in ("Likeness", "Parting"))
    database = editor.connection.alias
    images = apps.get_model("library", "Image").objects.using(database)
    verdicts = likeness.using(database).filter(same=False)

    def holders(half: str) -> dict[int, tuple[int, int, str]]:
        rows = images.filter(digest__range=(half + "0" * 32, half + "f" * 32))
        return {each.collection_id: (each.width * each.height, each.size, each.digest) for each in rows}

    for pair in list(verdicts.values_list("pair", flat=True)):
        first, second = holders(pair[:32]), holders(pair[32:])
        for pk in first.keys() & second.keys():
            smaller, larger = sorted([first[pk], second[pk]])
            parting.using(database).create(collection_id=pk, digest=smaller[-1], other=larger[-1])
    verdicts.delete()


class Migration(migrations.Migration):
    dependencies = [
        ("indexing", "0002_trash"),
        ("library", "0006_trash"),
    ]

    operations = [
        migrations.CreateModel(
            name="Parting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("other", models.CharField(max_length=64)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="partings",
                        to="library.collection",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("collection", "digest", "other"), name="parted_once")
                ],
            },
        ),
        migrations.RunPython(keep_peoples_verdicts, migrations.RunPython.noop),
    ]
