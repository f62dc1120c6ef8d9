"""Index again the words that are not plain ASCII. They are now cut otherwise, and would not be found."""

import json
from importlib import import_module
from typing import Any

from django.db import migrations

from apps.library.batches import by_pages

earlier = import_module("apps.search.migrations.0004_words_of_location")


def index_other_scripts(apps: Any, editor: Any) -> None:
    images = apps.get_model("library", "Image").objects.using(editor.connection.alias)
    rows = by_pages(images.exclude(words=None), *earlier.SOURCES)
    ids = [row[0] for row in rows if not json.dumps(row, ensure_ascii=False).isascii()]
    earlier.index_again(apps, editor, ids, (*earlier.SOURCES, "details"))


class Migration(migrations.Migration):
    dependencies = [("search", "0006_composed_text")]
    operations = [migrations.RunPython(index_other_scripts, migrations.RunPython.noop)]
