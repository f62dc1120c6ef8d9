from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_lanes_and_keys")]

    operations = [migrations.AddField("run", "spare", models.BooleanField(default=False))]
