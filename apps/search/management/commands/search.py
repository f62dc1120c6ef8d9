import base64
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from pydantic import ValidationError

from apps.command import LookalikeCommand
from apps.indexing.generations import live_generation
from apps.library.ingest.listing import file_digest
from apps.library.ingest.sources import existing_collection
from apps.library.models import Collection
from apps.search.query.finding import DEFAULT_METHOD
from apps.search.query.schema import Question, answer
from lookalike.encoder import prepare
from lookalike.errors import UserError
from lookalike.ranking.query import Mark, Method

OPTION_NAMES = {"limit": "--top", "text": "TEXT", "rounds": "--like"}


class Command(LookalikeCommand):
    help = "Search a collection by words, by an example, or by pictures that come close."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("text", nargs="?", metavar="TEXT")
        parser.add_argument("--image", type=Path, metavar="FILE", help="an example picture from anywhere")
        for option, meaning in (("--like", "comes close"), ("--unlike", "is not wanted")):
            note = f"a picture of the collection that {meaning}; may be repeated"
            parser.add_argument(option, action="append", default=[], metavar="PATH", help=note)
        parser.add_argument(
            "--lambda", type=float, metavar="X", help="1 is content, 0 is colour (default: 0.5)"
        )
        parser.add_argument("--method", metavar="M", help=f"{', '.join(Method)} (default: {DEFAULT_METHOD})")
        parser.add_argument("--top", dest="limit", type=int, metavar="N", help="default: 30")
        parser.add_argument("--json", action="store_true", help="print the API's answer")

    def handle(self, *, name: str, **options: Any) -> None:
        collection = existing_collection(name)
        generation = live_generation(collection)
        if generation and generation.manifest.model and (options["text"] or options["image"]):
            prepare(generation.manifest.model, settings.MODEL_CACHE)  # a request would not wait for it
        # Whoever runs commands can read the data folder, and so sees what an admin sees.
        found = answer(collection, question(collection, options), User(is_staff=True))
        if options["json"]:
            self.stdout.write(found.model_dump_json(exclude_none=True))
        else:
            for result in found.results:
                self.stdout.write(f"{result.score:z.3f}  {result.path}")


def question(collection: Collection, options: dict[str, Any]) -> Question:
    given = {key: options[key] for key in ("text", "lambda", "method", "limit") if options[key] is not None}
    marks = {image_id(collection, path): mark for mark in (Mark.LIKE, Mark.UNLIKE) for path in options[mark]}
    if options["image"]:
        given["image"] = base64.b64encode(options["image"].read_bytes()).decode()
    try:
        return Question.model_validate({**given, "rounds": [{"marks": marks}]})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = str(error["loc"][0])
        raise UserError(f"{OPTION_NAMES.get(key, f'--{key}')}: {error['msg']}.") from invalid


def image_id(collection: Collection, path: str) -> int:
    """`path` is as results print it, or else names a file on disk that the collection holds."""
    images = collection.images.readable().order_by("pk")
    image = images.filter(path=Path(path).as_posix()).first()
    with suppress(OSError):
        image = image or images.filter(digest=file_digest(Path(path))).first()
    if image is None:
        raise UserError(f"“{collection}” has no picture {path}. For a picture from elsewhere, use --image.")
    return image.pk
