from importlib import import_module

from django.db import migrations, models

write_statistics = import_module("apps.library.migrations.0005_planner_statistics").write_statistics


class Migration(migrations.Migration):
    dependencies = [("library", "0012_partners")]

    operations = [
        # The rows that there are were read by an earlier release.
        migrations.AddField("image", "reading_version", models.PositiveSmallIntegerField(default=0)),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("image", "reading_version", models.PositiveSmallIntegerField(default=1))
            ]
        ),
        migrations.AddIndex(
            "image",
            models.Index(
                condition=models.Q(("reading_version__lt", 1)),
                fields=["collection", "id"],
                name="read_earlier",
            ),
        ),
        migrations.RunPython(write_statistics, migrations.RunPython.noop),
    ]
