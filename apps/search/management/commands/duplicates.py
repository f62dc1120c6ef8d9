import json
from argparse import ArgumentParser
from typing import Any

from apps.command import LookalikeCommand, harmless
from apps.library.ingest.sources import existing_collection
from apps.search.browsing import duplicate_paths
from apps.search.query.schema import searchable


class Command(LookalikeCommand):
    help = "List the groups of files that are copies of one picture, the best of each first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--json", action="store_true")

    def handle(self, *, name: str, **options: Any) -> None:
        collection = existing_collection(name)
        groups = duplicate_paths(collection, searchable(collection))
        listed = "\n\n".join("\n".join(map(harmless, group)) for group in groups) or "No duplicates."
        self.stdout.write(json.dumps({"groups": groups}) if options["json"] else listed)
