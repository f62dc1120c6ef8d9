"""The change log: which images the index has yet to look at.

The database itself appends to it, by triggers, in the transaction that changes a row. So no writer can
forget to. Entries are struck off once they are applied, and not passed by a cursor, because on PostgreSQL a
lower id can commit later.
"""

from collections.abc import Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction

from apps.library.batches import batches
from apps.library.models import Change, Collection, ImageQuerySet

WATCHED = "presence, digest, path, caption, labels, keywords, fields, split, date, details, monochrome"
_LOG = "INSERT INTO library_change (collection_id, image, digest)"
_EVENTS = {  # what happens, when it counts, and the row to log
    "added": ("INSERT", "new.digest <> ''", "new"),
    "edited": (f"UPDATE OF {WATCHED}", "old.digest <> '' OR new.digest <> ''", "old"),
    "deleted": ("DELETE", "old.digest <> ''", "old"),
}


def install_triggers(using: str = DEFAULT_DB_ALIAS, **_: Any) -> None:
    """After every migration, because SQLite drops a table's triggers when Django alters it."""
    database = connections[using]
    if Change._meta.db_table not in database.introspection.table_names():
        return
    with transaction.atomic(using), database.cursor() as cursor:
        for name, (event, condition, row) in _EVENTS.items():
            trigger = f"TRIGGER log_{name} AFTER {event} ON library_image FOR EACH ROW WHEN ({condition})"
            append = f"{_LOG} VALUES ({row}.collection_id, {row}.id, {row}.digest);"
            if database.vendor == "sqlite":
                cursor.execute(f"DROP TRIGGER IF EXISTS log_{name}")
                cursor.execute(f"CREATE {trigger} BEGIN {append} END")
            else:
                body = f"RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {append} RETURN NULL; END $$"
                cursor.execute(f"DROP FUNCTION IF EXISTS log_{name} CASCADE")
                cursor.execute(f"CREATE FUNCTION log_{name}() {body}")
                cursor.execute(f"CREATE {trigger} EXECUTE FUNCTION log_{name}()")


def log(collection: Collection, ids: Sequence[int]) -> None:
    """Have the index look at these images again, though their rows are the same."""
    for pks in batches(ids, 10_000):
        Change.objects.bulk_create([Change(collection=collection, image=int(pk)) for pk in pks], 300)


def log_all(images: ImageQuerySet) -> None:
    """`log` those of `images` that have no entry yet."""
    fresh = images.exclude(pk__in=Change.objects.values("image"))
    select, parameters = (
        fresh.order_by("pk").values_list("collection", "pk", "digest").query.sql_with_params()
    )
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"{_LOG} {select}", parameters)


def oldest(collection: Collection, count: int) -> list[Any]:
    """Entries, each with its `pk`, its `image`, and the `digest` that the image had."""
    return list(collection.changes.order_by("pk").values_list("pk", "image", "digest", named=True)[:count])


def strike(entries: Sequence[int]) -> None:
    for pks in batches(entries):
        Change.objects.filter(pk__in=pks).delete()
