from typing import Any

from django.db import migrations, models

STATES = [(state, state.title()) for state in ("waiting", "running", "done", "failed", "cancelled")]


def copy_outcomes(apps: Any, schema_editor: Any) -> None:
    """A report that was restored from a backup has no run. It counts as done if it has any figures."""
    database = schema_editor.connection.alias
    reports = apps.get_model("evaluation", "Report").objects.using(database)
    runs = apps.get_model("jobs", "Run").objects.using(database).order_by("pk")
    reports.exclude(retrieval={}, fusions=[], feedback={}).update(state="done")
    for pk in reports.values_list("pk", flat=True):
        if run := runs.filter(subject=f"report-{pk}").last():
            reports.filter(pk=pk).update(state=run.state, error=run.error)


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0002_trash"), ("jobs", "0001_initial")]

    operations = [
        migrations.AddField(
            "report", "state", models.CharField(choices=STATES, default="running", max_length=10)
        ),
        migrations.AddField("report", "error", models.TextField(blank=True)),
        migrations.AddField("trial", "picks", models.JSONField(default=list)),
        migrations.AddField("trial", "wrong_guesses", models.JSONField(default=list)),
        migrations.RunPython(copy_outcomes, migrations.RunPython.noop),
    ]
