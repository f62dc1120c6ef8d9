"""The database as an SQLite file, whichever database it is. Such a file can be migrated like any other."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, connection, connections, router, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from lookalike.errors import UserError

COPY = "copy"
# Jobs belong to the processes that ran them, and an identity to one database. Django makes its own types and
# permissions.
NOT_COPIED = (
    "jobs.",
    "upkeep.",
    "contenttypes.",
    "auth.permission",
    "auth.group",
    "auth.user_",
    "indexing.liveindex",
    "library.change",
)


def write_snapshot(file: Path) -> None:
    """One consistent moment of the database, taken while others use it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(".draft")
    for remains in file.parent.glob(".draft*"):  # with its journal
        remains.unlink()
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)
    else:
        with opened(draft), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            _migrate_copy(_applied(DEFAULT_DB_ALIAS))
            copy_rows(DEFAULT_DB_ALIAS, COPY)
    draft.replace(file)


def upgrade_copy() -> None:
    executor = MigrationExecutor(connections[COPY])
    refuse_newer(executor)
    _migrate_copy(executor.loader.graph.leaf_nodes())


def damage_in(alias: str) -> list[tuple]:
    """What SQLite finds wrong with its pages and keys. PostgreSQL keeps its own constraints and checksums."""
    if connections[alias].vendor != "sqlite":
        return []
    with connections[alias].cursor() as cursor:
        checks = [cursor.execute(f"PRAGMA {name}_check").fetchall() for name in ("integrity", "foreign_key")]
    return [row for rows in checks for row in rows if row != ("ok",)]


def refuse_newer(executor: MigrationExecutor) -> None:
    if set(executor.loader.applied_migrations) - set(executor.loader.disk_migrations):
        raise UserError("A newer version of Lookalike wrote this data. Upgrade Lookalike to open it.")


@contextmanager
def opened(file: Path) -> Iterator[None]:
    """Make `file` the database COPY."""
    details = {"ENGINE": "django.db.backends.sqlite3", "NAME": file}
    [complete] = connections.configure_settings({DEFAULT_DB_ALIAS: details}).values()
    connections[COPY] = DatabaseWrapper(complete, COPY)
    try:
        yield
    finally:
        connections[COPY].close()
        del connections[COPY]


class _OnlyTheCopy:
    """A router, lest a data migration that names no database change the site's."""

    def db_for_read(self, model: type[Model], **_: object) -> str:
        return COPY

    db_for_write = db_for_read


def _migrate_copy(targets: list[tuple[str, str]]) -> None:
    router.routers.insert(0, _OnlyTheCopy())
    try:
        MigrationExecutor(connections[COPY]).migrate(targets)
    finally:
        del router.routers[0]


def _applied(alias: str) -> list[tuple[str, str]]:
    loader = MigrationExecutor(connections[alias]).loader
    return [
        key
        for key in loader.applied_migrations
        if not loader.graph.node_map[key].children & set(loader.applied_migrations)
    ]


def copy_rows(source: str, target: str) -> None:
    state = MigrationExecutor(connections[source]).loader.project_state(_applied(source))
    every: list[type[Model]] = state.apps.get_models(include_auto_created=True)
    models = [model for model in every if not model._meta.label_lower.startswith(NOT_COPIED)]
    with transaction.atomic(target):
        for model in models:
            _copy_table(model, source, target)
            if model._meta.auto_field:  # saved searches and folders may still name a deleted row's id
                skip_ids(model, _last_id(model, source), target)


def skip_ids(model: type[Model], last: int, alias: str = DEFAULT_DB_ALIAS) -> None:
    """Make the ids of new rows follow `last`."""
    if last <= _last_id(model, alias):
        return
    arguments = model._meta.db_table, last
    with transaction.atomic(alias), connections[alias].cursor() as cursor:
        if connections[alias].vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", arguments[:1])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", arguments)
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", arguments)


def _last_id(model: type[Model], alias: str) -> int:
    queries = {
        "sqlite": "SELECT max(seq) FROM sqlite_sequence WHERE name = %s",
        "postgresql": "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))",
    }
    with connections[alias].cursor() as cursor:
        cursor.execute(queries[connections[alias].vendor], [model._meta.db_table])
        return cursor.fetchone()[0] or 0


def _copy_table(model: type[Model], source: str, target: str) -> None:
    """By plain INSERTs, which keep ids and times as they are."""
    database, fields = connections[target], list(model._meta.concrete_fields)
    table = database.ops.quote_name(model._meta.db_table)
    columns = ", ".join(database.ops.quote_name(str(field.column)) for field in fields)
    insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"

    def prepared(row: tuple) -> list:
        return [field.get_db_prep_save(value, database) for field, value in zip(fields, row, strict=True)]

    rows = model._base_manager.using(source).values_list(*(field.attname for field in fields)).iterator()
    with database.cursor() as cursor:
        while batch := [prepared(row) for row in islice(rows, 1000)]:
            cursor.executemany(insert, batch)
