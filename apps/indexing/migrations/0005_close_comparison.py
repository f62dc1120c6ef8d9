from django.db import migrations, models


class Migration(migrations.Migration):
    """Verdicts that were reached on thumbnails alone go, and the next reindex reaches new ones."""

    dependencies = [("indexing", "0004_one_encoder_identity")]

    operations = [
        migrations.DeleteModel(name="Likeness"),
        migrations.CreateModel(
            name="Likeness",
            fields=[
                ("pair", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("difference", models.FloatField(null=True)),
                ("lead", models.SmallIntegerField(default=0)),
            ],
        ),
    ]
