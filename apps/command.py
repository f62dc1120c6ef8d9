"""What every command shares: a ready database, and failures of one line."""

import sys
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from lookalike.errors import UserError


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
    with FileLock(settings.SCRATCH_FOLDER / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
