"""Tell SQLite's planner that a collection is large.

Without statistics it takes a collection for ten rows, and reads all of it rather than look up 500 ids. Fixed
figures give every installation the same plans. They go whenever a migration rebuilds the table.
"""

from typing import Any

from django.db import migrations

ROWS = 1_000_000
SHARING = {"collection_id": 100_000, "presence": 100_000, "date": 100}  # rows with one value; otherwise 1


def write_statistics(apps: Any, editor: Any) -> None:
    if editor.connection.vendor != "sqlite":
        return
    with editor.connection.cursor() as cursor:
        cursor.execute("ANALYZE sqlite_master")  # which makes the table of statistics, and later loads it
        cursor.execute("DELETE FROM sqlite_stat1 WHERE tbl = 'library_image'")
        for _, index, *_, is_partial in cursor.execute("PRAGMA index_list(library_image)").fetchall():
            counts = [1000 if is_partial else ROWS]
            for *_, column in cursor.execute(f"PRAGMA index_info({index})").fetchall():
                counts.append(min(counts[-1], SHARING.get(column, 1)))
            cursor.execute(
                "INSERT INTO sqlite_stat1 VALUES ('library_image', %s, %s)",
                [index, " ".join(map(str, counts))],
            )
        cursor.execute("ANALYZE sqlite_master")


class Migration(migrations.Migration):
    dependencies = [("library", "0004_deleting_and_dates")]
    operations = [migrations.RunPython(write_statistics, migrations.RunPython.noop)]
