from typing import Any

from django.db import migrations, models


def name_handlers_by_key(apps: Any, schema_editor: Any) -> None:
    """Each handler that was stored by its module path has its function's name as its key."""
    database = schema_editor.connection.alias
    jobs = apps.get_model("jobs", "Job").objects.using(database)
    for path in set(jobs.values_list("handler", flat=True)):
        jobs.filter(handler=path).update(handler=path.rpartition(".")[2])
    for run in apps.get_model("jobs", "Run").objects.using(database):
        for fields in run.first_jobs:
            fields["handler"] = fields["handler"].rpartition(".")[2]
        run.save(update_fields=["first_jobs"])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AddField("run", "background", models.BooleanField(default=False)),
        migrations.AddField("run", "due", models.DateTimeField(null=True)),
        migrations.RunPython(name_handlers_by_key, migrations.RunPython.noop),
    ]
