from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0004_words_of_location"),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="place",
            field=models.PositiveIntegerField(null=True),
        ),
    ]
