"""The database as an SQLite file, whichever database it is. Such a file can be migrated like any other."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from lookalike.errors import UserError

COPY = "copy"
# Jobs belong to the processes that ran them, and Django makes its own types and permissions.
NOT_COPIED = ("jobs.", "contenttypes.", "auth.permission", "auth.group", "auth.user_", "indexing.liveindex")


def write_snapshot(file: Path) -> None:
    """One consistent moment of the database, taken while others use it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(file)) as copy:
            connection.connection.backup(copy)
        return
    with _opened(file), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        MigrationExecutor(connections[COPY]).migrate(_applied(DEFAULT_DB_ALIAS))
        _copy_rows(DEFAULT_DB_ALIAS, COPY)


def load_snapshot(file: Path) -> None:
    """Fill the empty database from `file`, which is brought up to date first."""
    with _opened(file):
        executor = MigrationExecutor(connections[COPY])
        refuse_newer(executor)
        executor.migrate(executor.loader.graph.leaf_nodes())
        _copy_rows(COPY, DEFAULT_DB_ALIAS)


def refuse_newer(executor: MigrationExecutor) -> None:
    if set(executor.loader.applied_migrations) - set(executor.loader.disk_migrations):
        raise UserError("A newer version of Lookalike wrote this data. Upgrade Lookalike to open it.")


@contextmanager
def _opened(file: Path) -> Iterator[None]:
    details = {"ENGINE": "django.db.backends.sqlite3", "NAME": file}
    connections.settings[COPY] = connections.configure_settings({DEFAULT_DB_ALIAS: details})[DEFAULT_DB_ALIAS]
    try:
        yield
    finally:
        connections[COPY].close()
        del connections[COPY], connections.settings[COPY]


def _applied(alias: str) -> list[tuple[str, str]]:
    loader = MigrationExecutor(connections[alias]).loader
    return [
        key
        for key in loader.applied_migrations
        if not loader.graph.node_map[key].children & set(loader.applied_migrations)
    ]


def _copy_rows(source: str, target: str) -> None:
    state = MigrationExecutor(connections[source]).loader.project_state(_applied(source))
    every: list[type[Model]] = state.apps.get_models(include_auto_created=True)
    models = [model for model in every if not model._meta.label_lower.startswith(NOT_COPIED)]
    database = connections[target]
    with transaction.atomic(target), database.cursor() as cursor:
        for model in models:
            _copy_table(model, source, target)
        for statement in database.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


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
