import base64
from argparse import ArgumentParser
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from pydantic import ValidationError

from apps.command import LookalikeCommand
from apps.indexing.publishing import publish
from apps.library.ingest.listing import file_digest
from apps.library.ingest.sources import existing_collection
from apps.library.models import Image
from apps.library.name_keys import forms_of
from apps.search.query.finding import DEFAULT_METHOD
from apps.search.query.schema import Question, answer
from apps.search.query.scope import Scope
from lookalike.encoder import EncoderError, prepare
from lookalike.errors import UserError
from lookalike.ranking.query import Mark, Method

OPTION_NAMES = {"limit": "--top", "text": "TEXT", "rounds": "--like"}


class Command(LookalikeCommand):
    help = "Search a collection, or all of them, by words, by an example, or by pictures that come close."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", metavar="NAME")
        parser.add_argument("text", nargs="?", metavar="TEXT")
        parser.add_argument("--all", action="store_true", help="search every collection, and give no NAME")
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

    def handle(self, *, name: str | None, **options: Any) -> None:
        if options["all"]:
            if options["text"] is not None:
                raise UserError("--all takes no NAME. Put quotation marks around several words.")
            name, options["text"] = None, name
        elif name is None:
            raise UserError("Give a collection’s NAME, or --all.")
        # Whoever runs commands can read the data folder, and so sees what an admin sees.
        scope = Scope(User(is_staff=True), None if name is None else existing_collection(name))
        for each in scope.collections:
            if each.changes.exists():  # there may be no worker to do it
                publish(each, filling=True)
        prepare_models(scope, options)
        found = answer(scope, question(scope, options))
        if options["json"]:
            self.stdout.write(found.model_dump_json(exclude_none=True))
            return
        roots = {each.name: each.root for each in scope.collections}
        for result in found.results:
            path = roots[result.collection] / result.path if result.collection else result.path
            self.stdout.write(f"{result.score:z.3f}  {path}")
        for left_out, reason in (found.left_out or {}).items():
            self.stderr.write(f"“{left_out}” was left out. {reason}")


def prepare_models(scope: Scope, options: dict[str, Any]) -> None:
    """A request would not wait for them. Among several collections, one that lacks its model is left out."""
    is_mixed = len({member.space for member in scope.corpus}) > 1
    if options["text"] or options["image"] or (is_mixed and (options["like"] or options["unlike"])):
        for model in {member.generation.manifest.model for member in scope.corpus} - {""}:
            with suppress(EncoderError) if is_mixed else nullcontext():
                prepare(model, settings.MODEL_CACHE)


def question(scope: Scope, options: dict[str, Any]) -> Question:
    given = {key: options[key] for key in ("text", "lambda", "method", "limit") if options[key] is not None}
    marks = {image_id(scope, path): mark for mark in (Mark.LIKE, Mark.UNLIKE) for path in options[mark]}
    if options["image"]:
        given["image"] = base64.b64encode(options["image"].read_bytes()).decode()
    try:
        return Question.model_validate({**given, "rounds": [{"marks": marks}]})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = str(error["loc"][0])
        raise UserError(f"{OPTION_NAMES.get(key, f'--{key}')}: {error['msg']}.") from invalid


def image_id(scope: Scope, path: str) -> int:
    """`path` is as results print it, or else names a file on disk that a collection holds."""
    images, given = Image.objects.readable().order_by("pk"), Path(path)
    found: list[Image] = []
    for each in scope.collections:
        own = given.relative_to(each.root) if given.is_relative_to(each.root) else given
        found += next(
            filter(None, (images.filter(collection=each, path=form) for form in forms_of(own.as_posix()))), ()
        )
    if len({image.digest for image in found}) > 1:
        raise UserError(f"Several collections have a picture {path}. Give its full path.")
    with suppress(OSError):
        found = found or list(images.filter(collection__in=scope.collections, digest=file_digest(given))[:1])
    if not found:
        lack = f"{scope} has no" if scope.collection else "No collection has a"
        raise UserError(f"{lack} picture {path}. For a picture from elsewhere, use --image.")
    return found[0].pk
