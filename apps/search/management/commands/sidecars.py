from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.command import LookalikeCommand
from apps.library.files.writing import replacing
from apps.library.ingest.sources import existing_collection
from apps.search.browsing import readable_ids
from apps.search.keeping.xmp_export import XmpExport
from apps.search.management.folders import holder_of
from lookalike.errors import UserError


class Command(LookalikeCommand):
    help = "Write a zip of XMP sidecars with a collection's labels as keywords, for a photo editor."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("file", type=Path, metavar="FILE", help="a new zip, outside the indexed folders")
        parser.add_argument(
            "--machine-labels", action="store_true", help="add the machine's labels, marked as guesses"
        )

    def handle(self, *, name: str, file: Path, machine_labels: bool, **_: Any) -> None:
        collection = existing_collection(name)
        if holder := holder_of(file.parent):
            raise UserError(f"{file} would be inside “{holder[0]}”, and Lookalike never writes there.")
        if file.exists():
            raise UserError(f"{file} exists. Name a new file.")
        ids = readable_ids(collection).tolist()
        export = XmpExport(collection, ids, with_location=True, machine_labels=machine_labels)
        content = export.content()
        with replacing(file) as stream:
            stream.writelines(content)
        for line in export.left_out:
            self.tell(f"Left out: {line}.")
        self.stdout.write(f"{file}: {export.written:,} sidecars. Unpack it in {collection.root}.")
