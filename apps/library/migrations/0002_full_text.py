"""The full-text index over `Words`, which each database declares in its own way."""

from typing import Any

from django.db import migrations

_ADD = "INSERT INTO library_words_index (rowid, text) VALUES (new.image_id, new.text);"
_DROP = (
    "INSERT INTO library_words_index (library_words_index, rowid, text) "
    "VALUES ('delete', old.image_id, old.text);"
)
STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE library_words_index USING fts5"
        "(text, content='library_words', content_rowid='image_id', detail=none)",
        f"CREATE TRIGGER library_words_added AFTER INSERT ON library_words BEGIN {_ADD} END",
        f"CREATE TRIGGER library_words_dropped AFTER DELETE ON library_words BEGIN {_DROP} END",
        f"CREATE TRIGGER library_words_changed AFTER UPDATE ON library_words BEGIN {_DROP} {_ADD} END",
    ],
    "postgresql": [
        "CREATE INDEX library_words_index ON library_words USING gin (to_tsvector('simple', text))"
    ],
}


def create_index(apps: Any, editor: Any) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("library", "0001_initial")]
    operations = [migrations.RunPython(create_index)]
