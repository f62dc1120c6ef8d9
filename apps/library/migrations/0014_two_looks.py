from importlib import import_module

from django.db import migrations, models

write_statistics = import_module("apps.library.migrations.0005_planner_statistics").write_statistics


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0013_reading_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="collection",
            name="closer_look",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="image",
            name="looked",
            field=models.PositiveSmallIntegerField(
                choices=[(0, "Unknown"), (1, "First"), (2, "Postponed"), (3, "Failed"), (4, "Closer")],
                default=0,
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(
                    ("looked__lt", 4), ("presence", "present"), models.Q(("digest", ""), _negated=True)
                ),
                fields=["collection", "looked", "id"],
                name="unlooked",
            ),
        ),
        migrations.RunPython(write_statistics, migrations.RunPython.noop),
    ]
