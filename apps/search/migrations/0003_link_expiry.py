"""Links that are already out there last for 30 days from the upgrade."""

from datetime import timedelta
from typing import Any

from django.db import migrations, models
from django.utils import timezone


def date_links(apps: Any, editor: Any) -> None:
    shortlists = apps.get_model("search", "Shortlist").objects.using(editor.connection.alias)
    shortlists.exclude(link="").update(link_expires=timezone.now() + timedelta(days=30))


class Migration(migrations.Migration):
    dependencies = [("search", "0002_trash")]
    operations = [
        migrations.AddField("shortlist", "link_expires", models.DateTimeField(null=True)),
        migrations.RunPython(date_links, migrations.RunPython.noop),
    ]
