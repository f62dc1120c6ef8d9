"""What every command shares: a ready database, and failures of one line."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser, call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from lookalike.errors import UserError

MIGRATION_LOCK = 2**40  # beyond the 32-bit hashes that the queue locks


class LookalikeCommand(BaseCommand):
    requires_system_checks: list[str] = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        self.suppressed_base_arguments = {
            *("--version", "--verbosity", "--settings", "--pythonpath"),
            *("--traceback", "--no-color", "--force-color"),
        }
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # Lets an optional positional argument follow options, as in `search NAME --top 5 TEXT`.
        parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            prepare_database()
            return super().execute(*args, **options)
        except (UserError, OSError, OperationalError) as error:
            if options["traceback"]:
                raise
            sys.exit(f"Error: {error}")
        except KeyboardInterrupt:
            self.stderr.write("Stopped. Run it again to carry on.")
            sys.exit(130)


def prepare_database() -> None:
    try:
        with _alone():
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0)
    except DatabaseError as error:
        where = "in DATABASE_URL" if connection.vendor == "postgresql" else connection.settings_dict["NAME"]
        reason = str(error).partition("\n")[0]
        raise UserError(f"Cannot use the database {where}: {reason}") from error


@contextmanager
def _alone() -> Iterator[None]:
    """Keep out other processes that start at the same moment, on any machine."""
    if connection.vendor != "postgresql":
        with FileLock(settings.SCRATCH_FOLDER / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.close()  # which unlocks
