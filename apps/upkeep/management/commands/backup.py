from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.command import LookalikeCommand
from apps.library.models import Collection
from apps.upkeep.backups import back_up


class Command(LookalikeCommand):
    help = "Write everything that cannot be rebuilt to one file. The site may go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **_: Any) -> None:
        for remark in back_up(file):
            self.stderr.write(remark)
        self.stdout.write(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")
        for folder in Collection.objects.exclude(folder="").values_list("folder", flat=True).distinct():
            self.stdout.write(f"Not included: the pictures in {folder}, which are indexed in place.")
