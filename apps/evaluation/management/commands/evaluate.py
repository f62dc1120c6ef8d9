import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.command import LookalikeCommand
from apps.evaluation import experiments, exports
from apps.evaluation.experiments import Plan
from apps.evaluation.models import Report, Representation
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import follow
from apps.library.ingest.notices import printable
from apps.library.models import Collection
from apps.library.spreadsheets import csv_lines
from lookalike.errors import UserError


class Command(LookalikeCommand):
    help = "Measure search on a collection, or on a file of precomputed features."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "source", metavar="NAME|PATH", help="a collection, or a .mat or .npz file or its folder"
        )
        parser.add_argument(
            "--representation", choices=Representation.values, help="default: what search uses"
        )
        parser.add_argument("--fusions", action="store_true", help="also compare the six fusion methods")
        parser.add_argument(
            "--only", choices=["retrieval", "feedback"], help="search by example, or the loop"
        )
        parser.add_argument("--searcher", type=Path, metavar="FILE", help="a .npz of paths and vectors")
        parser.add_argument("--targets", type=int, default=Plan.targets, help="default: %(default)s")
        parser.add_argument("--noise", type=float, default=Plan.noise, help="default: %(default)s")
        parser.add_argument("--picks", type=int, default=Plan.picks, help="a round (default: %(default)s)")
        output = parser.add_mutually_exclusive_group()
        output.add_argument("--json", action="store_true", help="print the whole report as JSON")
        output.add_argument("--csv", action="store_true", help="print every figure as CSV")

    def handle(self, *, source: str, searcher: Path | None, **options: Any) -> None:
        named = ("only", "representation", "fusions", "targets", "noise", "picks")
        plan = Plan(
            searcher=searcher.read_bytes() if searcher else b"",
            **{name: options[name] for name in named if options[name] is not None},
        )
        if collection := Collection.objects.filter(name=printable(source)).first():
            report, run = experiments.evaluate_collection(collection, plan)
        elif not (path := Path(source).resolve()).exists():
            raise UserError(f"“{source}” is neither a collection nor a file.")
        elif plan != Plan():
            raise UserError("Those options need a collection's pictures.")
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
