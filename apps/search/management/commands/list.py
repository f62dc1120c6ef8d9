import json
from argparse import ArgumentParser
from typing import Any

from apps.command import LookalikeCommand, harmless
from apps.library.models import Collection


class Command(LookalikeCommand):
    help = "List the collections, with their sizes and folders."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true")

    def handle(self, **options: Any) -> None:
        # The rows are counted, because opening an index would load the numeric libraries.
        sizes = {each: each.images.readable().count() for each in Collection.objects.order_by("name")}
        if options["json"]:
            self.stdout.write(json.dumps([described(*each) for each in sizes.items()]))
            return
        if not sizes:
            self.tell("There are no collections yet. Make one with: lookalike add FOLDER --name NAME")
        rows = [
            (harmless(each.name), f"{size:,}", each.access.lower(), harmless(each.folder) or "(uploaded)")
            for each, size in sizes.items()
        ]
        if rows and self.stdout.isatty():
            rows.insert(0, ("NAME", "PICTURES", "ACCESS", "FOLDER"))
        names, numbers = (max((len(row[at]) for row in rows), default=0) for at in (0, 1))
        for name, size, access, folder in rows:
            self.stdout.write(f"{name:<{names}}  {size:>{numbers}}  {access:<7}  {folder}")


def described(collection: Collection, size: int) -> dict[str, object]:
    return {
        "name": collection.name,
        "public": collection.public,
        "features": collection.features,
        "pictures": size,
        "folder": collection.folder or None,
    }
