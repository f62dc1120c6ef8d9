import signal
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.command import LookalikeCommand
from apps.indexing.generations import live_generation
from apps.indexing.labellers import NEEDS_LABELS
from apps.indexing.pipeline import start_import
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import follow
from apps.library.metadata import checked_metadata
from apps.library.models import Collection
from apps.library.notices import left_out
from apps.library.sources import named_collection, point_at
from apps.library.writing import write_whole
from lookalike.errors import UserError


class Command(LookalikeCommand):
    help = "Index a folder or an archive as a collection, or bring one up to date."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH", help="a folder, or a zip or tar archive")
        parser.add_argument("--name", required=True)
        parser.add_argument("--metadata", type=Path, metavar="FILE", help="a table of path, label, caption")
        parser.add_argument(
            "--labels-from-folders", action="store_true", help="label pictures by their folder"
        )
        parser.add_argument(
            "--features",
            choices=Collection.Features.values,
            help="portmanteau downloads no model (default: auto)",
        )
        parser.add_argument("--public", action="store_true", help="let anyone who reaches the site search it")

    def handle(self, *, path: Path, name: str, metadata: Path | None, **options: Any) -> None:
        collection = named_collection(name)
        point_at(collection, path)
        table = None
        if metadata:
            with metadata.open("rb") as stream:
                table = checked_metadata(stream)
        collection.features = options["features"] or collection.features
        collection.public |= options["public"]
        collection.labels_from_folders |= options["labels_from_folders"]
        collection.save()
        if table:
            write_whole(collection.metadata_file, table)

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with embedded_worker(collection.subject):
            run = follow(start_import(collection))
        if run is None or run.error:
            raise UserError(run.error if run else f"“{collection}” was deleted while it was being indexed.")
        self.summarise(collection)

    def summarise(self, collection: Collection) -> None:
        problems = list(left_out(collection))
        for path, reason in problems:
            self.stdout.write(f"Left out {path}: {reason}")
        generation = live_generation(collection)
        if generation and not generation.manifest.concepts:
            self.stdout.write(NEEDS_LABELS)
        for name, marksheet in generation.manifest.marksheets.items() if generation else ():
            used = " (used by search)" if generation and name == generation.manifest.labeller else ""
            title = Collection.Labeller(name).label
            self.stdout.write(f"{title}: cross-validated accuracy {marksheet.accuracy:.3f}{used}")
        self.stdout.write(f"{collection}: {len(generation or ()):,} indexed, {len(problems):,} left out.")
