"""Index what a scan of a few files has to look up. Each collection's next scan completes it."""

from importlib import import_module
from typing import Any

from django.db import migrations, models

from apps.library.batches import batches, by_pages
from apps.library.models import PathKey
from apps.library.name_keys import name_key, stem_key

SHARED = {"collection_id": 100_000, "table_id": 100_000, "origin": 10_000}  # rows with one value; otherwise 1


def fill(apps: Any, editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("library", name).objects.using(editor.connection.alias)

    for table, name in (("library_image", "Image"), ("library_notice", "Notice")):
        for batch in batches(by_pages(rows(name), "path"), 5000):
            with editor.connection.cursor() as cursor:
                cursor.executemany(
                    f"UPDATE {table} SET name_key = %s, stem_key = %s WHERE id = %s",
                    [(name_key(path), stem_key(path), pk) for pk, path in batch],
                )
    sidecars, table_rows = rows("Sidecar"), rows("TableRow")
    for batch in batches(by_pages(rows("Image").filter(sidecars__isnull=False), "sidecars")):
        sidecars.bulk_create(
            sidecars.model(image_id=pk, path=path, said=said)
            for pk, by_path in batch
            for path, said in (by_path or {}).items()
        )
    for table, matches in rows("MetadataTable").values_list("pk", "matches"):
        for some in batches(matches.items()):
            table_rows.bulk_create(
                table_rows.model(table_id=table, path=path, image_id=pk, checksum=checksum)
                for path, (pk, checksum) in some
            )
    rows("Notice").filter(origin="metadata").exclude(outcome="note").update(origin="folder")
    rows("Collection").update(needs_full_scan=True)
    editor.connection.check_constraints()  # PostgreSQL alters no table while checks are pending


def prepare_planner(apps: Any, editor: Any) -> None:
    """As in 0005. PostgreSQL instead needs indexes for the paths that begin with a folder."""
    if editor.connection.vendor == "postgresql":
        paths = "(collection_id, path text_pattern_ops)"
        editor.execute(f"CREATE INDEX IF NOT EXISTS image_folders ON library_image {paths}")
        editor.execute(
            f"CREATE INDEX IF NOT EXISTS notice_folders ON library_notice {paths} WHERE origin = 'folder'"
        )
        return
    while editor.deferred_sql:  # which makes the indexes of the new tables
        editor.execute(editor.deferred_sql.pop(0), None)
    with editor.connection.cursor() as cursor:
        for table in ("library_notice", "library_sidecar", "library_spelling", "library_tablerow"):
            cursor.execute("DELETE FROM sqlite_stat1 WHERE tbl = %s", [table])
            for _, index, *_ in cursor.execute(f"PRAGMA index_list({table})").fetchall():
                columns = cursor.execute(f"PRAGMA index_info({index})").fetchall()
                counts = " ".join(str(SHARED.get(column, 1)) for *_, column in columns)
                cursor.execute(
                    "INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", [table, index, f"1000000 {counts}"]
                )
    import_module("apps.library.migrations.0005_planner_statistics").write_statistics(apps, editor)


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0008_dropped_labels"),
    ]

    operations = [
        migrations.CreateModel(
            name="Sidecar",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(db_index=True)),
                ("said", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Spelling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField()),
                ("label", models.TextField()),
                ("pictures", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="TableRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("name_key", PathKey(null=True)),
                ("lines", models.JSONField(default=list)),
                ("said", models.JSONField(default=dict)),
                ("checksum", models.BigIntegerField()),
                ("image_id", models.BigIntegerField(db_index=True, null=True)),
            ],
        ),
        migrations.AddField(
            model_name="collection", name="needs_full_scan", field=models.BooleanField(default=False)
        ),
        migrations.AddField(model_name="image", name="name_key", field=PathKey(null=True)),
        migrations.AddField(model_name="image", name="stem_key", field=PathKey(null=True)),
        migrations.AddField(model_name="metadatatable", name="columns", field=models.JSONField(null=True)),
        migrations.AddField(model_name="metadatatable", name="shift", field=models.JSONField(null=True)),
        migrations.AddField(model_name="notice", name="name_key", field=PathKey(null=True)),
        migrations.AddField(model_name="notice", name="stamp", field=models.BigIntegerField(null=True)),
        migrations.AddField(model_name="notice", name="stem_key", field=PathKey(null=True)),
        migrations.AddField(
            model_name="sidecar",
            name="image",
            field=models.ForeignKey(on_delete=models.CASCADE, related_name="+", to="library.image"),
        ),
        migrations.AddField(
            model_name="spelling",
            name="collection",
            field=models.ForeignKey(
                db_index=False, on_delete=models.CASCADE, related_name="spellings", to="library.collection"
            ),
        ),
        migrations.AddField(
            model_name="tablerow",
            name="table",
            field=models.ForeignKey(
                db_index=False, on_delete=models.CASCADE, related_name="rows", to="library.metadatatable"
            ),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
        migrations.RemoveField(model_name="image", name="sidecars"),
        migrations.RemoveField(model_name="metadatatable", name="matches"),
        migrations.AlterField(
            "sidecar", "image", models.ForeignKey("library.image", models.CASCADE, related_name="sidecars")
        ),
        migrations.AddIndex(
            model_name="image", index=models.Index(fields=["collection", "size"], name="image_sizes")
        ),
        migrations.AddIndex(
            model_name="image", index=models.Index(fields=["collection", "name_key"], name="image_names")
        ),
        migrations.AddIndex(
            model_name="image", index=models.Index(fields=["collection", "stem_key"], name="image_stems")
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("former_paths", []), _negated=True),
                fields=["collection"],
                name="moved_images",
            ),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(
                condition=models.Q(("inherited__isnull", False)), fields=["collection"], name="keepers"
            ),
        ),
        migrations.AddIndex(
            model_name="notice", index=models.Index(fields=["collection", "origin"], name="notice_origins")
        ),
        migrations.AddIndex(
            model_name="notice", index=models.Index(fields=["collection", "name_key"], name="notice_names")
        ),
        migrations.AddIndex(
            model_name="notice", index=models.Index(fields=["collection", "stem_key"], name="notice_stems")
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("origin", "folder")), fields=["collection", "path"], name="notice_files"
            ),
        ),
        migrations.AddIndex(
            model_name="spelling", index=models.Index(fields=["collection", "key"], name="spelling_keys")
        ),
        migrations.AddIndex(
            model_name="tablerow", index=models.Index(fields=["table", "name_key"], name="row_names")
        ),
        migrations.RunPython(prepare_planner, migrations.RunPython.noop),
    ]
