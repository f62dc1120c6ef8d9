"""What every command shares: a ready database, and failures of one line."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser, call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.dispatch import Signal
from filelock import FileLock

from apps import data_folder
from apps.snapshots import refuse_newer, write_snapshot
from lookalike.errors import UserError

MIGRATION_LOCK = 2**40  # beyond the 32-bit hashes that the queue locks
CLOSED_PIPE = 141  # as a shell reports a program that SIGPIPE has ended
# What a terminal would obey, or what would break or reverse a line.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

upgraded = Signal()  # from an earlier format; sent again if the process is killed before the format is raised


def harmless(text: str) -> str:
    """One line that is safe to show or paste: a file's name can hold line breaks and escape codes."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class LookalikeCommand(BaseCommand):
    requires_system_checks: list[str] = []
    restores = False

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
            prepare_database(restoring=self.restores)
            output = super().execute(*args, **options)
            self.stdout.flush()
            return output
        except BrokenPipeError:  # as after `| head`. Python would flush again as it ends, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(CLOSED_PIPE)
        except (UserError, OSError, OperationalError) as error:
            if options["traceback"]:
                raise
            reason = error.detail if isinstance(error, UserError) else str(error)
            sys.exit("Error: " + "\n".join(map(harmless, reason.split("\n"))))
        except KeyboardInterrupt:
            self.stderr.write("Stopped. Run it again to carry on.")
            sys.exit(130)

    def tell(self, remark: str) -> None:
        """To the person, and never to a pipe."""
        self.stderr.write(harmless(remark), style_func=str)


def prepare_database(*, restoring: bool = False) -> None:
    with _alone():
        _check()
        executor = MigrationExecutor(connection)
        refuse_newer(executor)
        plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
        if plan and executor.loader.applied_migrations:
            name = time.strftime("before-%Y%m%d-%H%M%S.sqlite3")
            write_snapshot(settings.DATA_FOLDER / "snapshots" / name)
        # With nothing left to migrate, a killed upgrade may still lack the change log's triggers.
        if plan or data_folder.stored_format() < data_folder.FORMAT:
            call_command("migrate", verbosity=0)
        data_folder.pair()
        if (found := data_folder.stored_format()) < data_folder.FORMAT:
            if found:
                upgraded.send(None)
            data_folder.raise_format()
        if data_folder.is_half_restored() and not restoring:
            raise UserError(
                "A restore into this data folder has not finished. If it has stopped, run it again."
            )


def check_database() -> None:
    """For Django's own commands, which must find the database as it is."""
    with _alone():
        _check()


def _check() -> None:
    data_folder.check_format(data_folder.stored_format())
    data_folder.check_pairing()


@contextmanager
def _alone() -> Iterator[None]:
    """Keep out other processes that start on this folder or this database, on any machine."""
    try:
        with FileLock(settings.SCRATCH_FOLDER / "migrate.lock"), ExitStack() as stack:
            if connection.vendor == "postgresql":
                stack.callback(connection.close)  # which unlocks
                with connection.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            yield
    except DatabaseError as error:
        where = "in DATABASE_URL" if connection.vendor == "postgresql" else connection.settings_dict["NAME"]
        reason = str(error).partition("\n")[0]
        raise UserError(f"Cannot use the database {where}: {reason}") from error
