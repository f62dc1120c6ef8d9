"""What every command shares: a ready database, and failures of one line."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser, call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from apps.snapshots import refuse_newer, write_snapshot
from lookalike.errors import UserError

FORMAT, FORMAT_FILE = 1, "format-version"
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
            check_format(settings.DATA_FOLDER)
            executor = MigrationExecutor(connection)
            refuse_newer(executor)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                if executor.loader.applied_migrations:
                    name = time.strftime("before-%Y%m%d-%H%M%S.sqlite3")
                    write_snapshot(settings.DATA_FOLDER / "snapshots" / name)
                call_command("migrate", verbosity=0)
            if _format_of(settings.DATA_FOLDER) < FORMAT:
                (settings.DATA_FOLDER / FORMAT_FILE).write_text(f"{FORMAT}\n")
    except DatabaseError as error:
        where = "in DATABASE_URL" if connection.vendor == "postgresql" else connection.settings_dict["NAME"]
        reason = str(error).partition("\n")[0]
        raise UserError(f"Cannot use the database {where}: {reason}") from error


def check_format(folder: Path) -> None:
    if (found := _format_of(folder)) > FORMAT:
        raise UserError(
            f"This data has format {found}, and this Lookalike reads up to {FORMAT}. Upgrade Lookalike."
        )


def _format_of(folder: Path) -> int:
    """0 for a folder that is new."""
    text = (folder / FORMAT_FILE).read_text().strip() if (folder / FORMAT_FILE).exists() else ""
    return int(text) if text.isdecimal() else 0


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
