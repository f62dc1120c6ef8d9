from typing import Any

from django.db import migrations, models

# Learning follows every import by itself now, in a run of its own.
GONE = {"review", "learn_vocabularies", "find_words", "try_alpha", "train"}


def retire_generations(apps: Any, editor: Any) -> None:
    """Indexes are written anew from the stored descriptors. A run that loses jobs keeps its `publish`."""
    database = editor.connection.alias
    apps.get_model("indexing", "LiveIndex").objects.using(database).delete()
    apps.get_model("jobs", "Job").objects.using(database).filter(handler__in=GONE).delete()
    for run in apps.get_model("jobs", "Run").objects.using(database):
        run.first_jobs = [job for job in run.first_jobs if job["handler"] not in GONE]
        run.save(update_fields=["first_jobs"])


class Migration(migrations.Migration):
    dependencies = [("indexing", "0007_tones"), ("jobs", "0002_lanes_and_keys")]

    operations = [
        migrations.RemoveField("liveindex", "built"),
        migrations.RemoveField("liveindex", "build_seconds"),
        migrations.AddField("liveindex", "manifest", models.JSONField(default=dict)),
        migrations.RunPython(retire_generations, migrations.RunPython.noop),
    ]
