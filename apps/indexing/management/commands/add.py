"""The indexing modules are imported late, so that this process and its worker load them side by side."""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Q
from filelock import FileLock

from apps.command import LookalikeCommand
from apps.jobs.models import State
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import follow
from apps.library.files.decoding import read_sheet_safely
from apps.library.ingest import report
from apps.library.ingest.exclusions import checked_patterns
from apps.library.ingest.notices import printable
from apps.library.ingest.sources import named_collection, point_at
from apps.library.metadata import tables
from apps.library.models import Collection, MetadataTable
from lookalike.errors import UserError
from lookalike.metadata import guess_mapping, rows_of

LISTED = 20  # notes, and paths that are left out


class Command(LookalikeCommand):
    help = "Index a folder or an archive as a collection, or bring one up to date."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH", help="a folder, or a zip or tar archive")
        parser.add_argument("--name", required=True)
        parser.add_argument(
            "--metadata", type=Path, metavar="FILE", help="CSV, Excel, JSON Lines, COCO or VOC"
        )
        parser.add_argument(
            "--labels-from-folders", action="store_true", help="label pictures by their folder"
        )
        parser.add_argument(
            "--features", choices=Collection.Features.values, help="portmanteau downloads no model"
        )
        parser.add_argument("--public", action="store_true", help="let anyone who reaches the site search it")
        parser.add_argument(
            "--exclude",
            action="append",
            default=[],
            metavar="PATTERN",
            help="leave out what matches, as a .gitignore does, from now on; '' forgets the earlier ones",
        )
        parser.add_argument(
            "--reread", action="store_true", help="read every file, whatever its size and time"
        )
        parser.add_argument(
            "--quick",
            action="store_true",
            help="return once every picture is searchable, and leave the closer look for later",
        )

    def handle(self, *, path: Path, name: str, metadata: Path | None, quick: bool, **options: Any) -> None:
        data = self.checked(metadata) if metadata else b""
        with FileLock(settings.SCRATCH_FOLDER / "naming.lock"):  # or two commands could both find it new
            collection = named_collection(name)
            is_new = collection.pk is None
            collection.features = options["features"] or collection.features
            collection.public |= options["public"]
            collection.labels_from_folders |= options["labels_from_folders"]
            earlier = [] if "" in options["exclude"] else collection.exclusions
            typed = checked_patterns(options["exclude"], path.expanduser())
            collection.exclusions = [*(each for each in earlier if each not in typed), *typed]
            point_at(collection, path)
        table = metadata and tables.add_table(
            collection,
            metadata.name,
            data,
            MetadataTable.State.OFFERED,
            source=printable(str(metadata.resolve())) if metadata.is_file() or metadata.is_dir() else "",
            replaces_others=True,
        )

        with embedded_worker(collection.subject, preload=["apps.indexing.pipeline"], spare=not quick):
            from apps.indexing import closer_look
            from apps.indexing.deleting import delete_collection
            from apps.indexing.extract.backlog import forgive
            from apps.indexing.pipeline import start_import
            from apps.library.ingest.scanning import distrust_stamps

            if options["reread"]:
                distrust_stamps(collection)
                forgive(collection)
            run, trouble = follow(start_import(collection)), ""
            if run and not run.error and not quick:
                looks = closer_look.runs_of(collection).filter(Q(ended=None) | Q(ended__gte=run.created))
                for look in looks.order_by("pk"):
                    ended = follow(look)
                    trouble = ended.error if ended and ended.state == State.FAILED else ""
        if run is None or not Collection.objects.contains(collection):
            raise UserError(f"“{collection}” was deleted while it was being indexed.")
        if run.error:
            if is_new and not collection.images.exists():
                delete_collection(collection)
            raise UserError(run.error)
        if table and (refused := collection.tables.filter(pk=table.pk).exclude(problem="").first()):
            tables.delete_table(refused)
            raise UserError(f"The pictures are indexed, but the metadata was not used. {refused.problem}")
        if trouble:
            raise UserError(f"The pictures can be searched, but the closer look stopped. {trouble}")
        self.stdout.write("\n".join(summary(collection)))

    def checked(self, metadata: Path) -> bytes:
        data = tables.read_source(metadata)
        sheet = read_sheet_safely(data, metadata.name)
        rows_of(sheet, mapping := guess_mapping(sheet))
        roles = ", ".join(
            column if column == role else f"{column} ({role})" for column, role in mapping.items()
        )
        self.stderr.write(f"Columns: {roles}", style_func=str)
        return data


def summary(collection: Collection) -> Iterator[str]:
    from apps.indexing.derive.labellers import NEEDS_LABELS
    from apps.indexing.generations import live_generation

    counts = report.tally(collection)
    yield from (f"Failed: {path}: {reason}" for path, reason in report.entries(collection, "failed"))
    for outcome, more in (("left out", "more that are left out"), ("note", "more notes")):
        for path, reason in report.entries(collection, outcome)[:LISTED]:
            yield f"{outcome.capitalize()}: {path}: {reason}"
        if counts[outcome] > LISTED:
            yield f"{counts[outcome] - LISTED:,} {more} are on the collection's Files page."
    yield from closer_look_summary(collection)
    if generation := live_generation(collection):
        if not generation.concepts:
            yield NEEDS_LABELS
        for name, marksheet in generation.labelling.marksheets.items():
            used = " (used by search)" if name == generation.labelling.labeller else ""
            title = Collection.Labeller(name).label
            yield f"{title}: cross-validated accuracy {marksheet.accuracy:.3f}{used}"
    shown = [*report.ALWAYS_TOLD, *filter(counts.get, ["partner", "sidecar", "left out", "missing"])]
    yield f"{collection}: {', '.join(report.counted(outcome, counts[outcome]) for outcome in shown)}."


def closer_look_summary(collection: Collection) -> Iterator[str]:
    from apps.indexing.extract import backlog
    from apps.indexing.status import CloserLook

    look = CloserLook(collection)
    yield from (f"No closer look: {path}: {reason}" for path, reason in look.failures)
    if look.failed > len(look.failures):
        yield f"No closer look: {look.failed - len(look.failures):,} more."
    if look.postponed:
        yield f"Out of reach of the closer look for now: {look.postponed:,}."
    if collection.looks_closer and (due := backlog.due(collection).count()):
        yield f"Still to be looked at closely: {due:,}. “serve”, a worker or the next plain “add” does that."
