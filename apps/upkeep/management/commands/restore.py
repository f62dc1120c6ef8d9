from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.command import LookalikeCommand
from apps.library.models import Collection
from apps.upkeep.checks import lacks_index
from apps.upkeep.rebuilding import rebuild, work_off
from apps.upkeep.restoring import finish_restore, is_loaded, restore
from lookalike.errors import UserError


class Command(LookalikeCommand):
    help = "Fill an empty data folder and database from a backup."
    restores = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **_: Any) -> None:
        was_loaded = is_loaded()
        damaged = restore(file)
        if was_loaded:
            self.stderr.write("An earlier run loaded this backup, so only its indexes are built.")
        for name in damaged:
            self.stderr.write(f"Damaged in the backup: {name}")
        collections = list(Collection.objects.order_by("name"))
        for collection, error in work_off(collections).items():
            self.stderr.write(f"{collection}: {error}")
        rebuild(list(filter(lacks_index, collections)))
        finish_restore()
        self.stdout.write(f"Restored: {', '.join(map(str, collections)) or 'no collections'}.")
        if damaged:
            raise UserError(f"Damaged files: {len(damaged):,}. Take them from another backup.")
