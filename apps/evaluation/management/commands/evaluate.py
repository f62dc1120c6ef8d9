import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.command import LookalikeCommand
from apps.evaluation import experiments, exports
from apps.evaluation.models import Report, Representation
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import follow
from apps.library.models import Collection
from apps.library.spreadsheets import csv_lines
from lookalike.errors import UserError


class Command(LookalikeCommand):
    help = "Measure search on a labelled collection, or on a file of precomputed features."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "source", metavar="NAME|PATH", help="a collection, or a .mat or .npz file or its folder"
        )
        parser.add_argument(
            "--representation", choices=Representation.values, help="default: what search uses"
        )
        parser.add_argument("--fusions", action="store_true", help="also compare the six fusion methods")
        output = parser.add_mutually_exclusive_group()
        output.add_argument("--json", action="store_true", help="print the whole report as JSON")
        output.add_argument("--csv", action="store_true", help="print every figure as CSV")

    def handle(self, *, source: str, representation: str, fusions: bool, **options: Any) -> None:
        if collection := Collection.objects.filter(name=source).first():
            report, run = experiments.evaluate_collection(collection, representation, fusions=fusions)
        elif not (path := Path(source).resolve()).exists():
            raise UserError(f"“{source}” is neither a collection nor a file.")
        elif representation or fusions:
            raise UserError("--representation and --fusions need a collection's pictures.")
        else:
            run = experiments.evaluate_file(report := Report.objects.create(title=path.name), path)
        with embedded_worker(run.subject):
            ended = follow(run)
        if ended is None or ended.error:
            Report.objects.filter(pk=report.pk).delete()
            raise UserError(ended.error if ended else "The report was deleted.")

        report.refresh_from_db()
        if options["json"]:
            self.stdout.write(json.dumps(exports.as_json(report)))
        elif options["csv"]:
            self.stdout.write("".join(csv_lines(exports.as_rows(report))))
        else:
            self.stdout.write("\n".join(exports.as_text(report)))
            self.stderr.write(f"The charts are at {report.get_absolute_url()} on the site.", style_func=str)
