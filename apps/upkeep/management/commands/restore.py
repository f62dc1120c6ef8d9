from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.command import LookalikeCommand
from apps.indexing.deleting import clear_away
from apps.library.models import Collection
from apps.upkeep.backups import restore
from apps.upkeep.rebuilding import rebuild


class Command(LookalikeCommand):
    help = "Fill an empty data folder and database from a backup."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **_: Any) -> None:
        restore(file)
        for deleted in Collection.with_trashed.filter(deleted=True):  # a backup holds no jobs
            clear_away(deleted)
        rebuild(collections := list(Collection.objects.order_by("name")))
        self.stdout.write(f"Restored: {', '.join(map(str, collections)) or 'no collections'}.")
