import base64
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from pydantic import ValidationError

from apps.command import LookalikeCommand, harmless
from apps.library.ingest.listing import file_digest
from apps.library.ingest.notices import printable
from apps.library.ingest.sources import existing_collection
from apps.library.models import Collection, Image
from apps.library.name_keys import forms_of
from apps.search.management.folders import indexed
from apps.search.query.finding import DEFAULT_METHOD
from apps.search.query.schema import Answer, Question, Result, SentenceRead, answer
from apps.search.query.scope import Scope
from lookalike.encoder import EncoderError, prepare
from lookalike.errors import UserError
from lookalike.ranking.query import Mark, Method

OPTION_NAMES = {"limit": "--top", "text": "TEXT", "rounds": "--like"}
PASSED_ON = ("text", "image", "lambda", "method", "limit", "sort", "plain")
EXPLANATIONS: Any = dict.fromkeys(("strong_total", "narrowing", "sentence"), True)
EXPLANATIONS["results"] = {"__all__": {"strong", "why"}}


class Command(LookalikeCommand):
    help = "Search a collection, a folder or all of them by words, an example, or pictures that come close."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "name", nargs="?", metavar="NAME|FOLDER", help="what is new in a folder is indexed first"
        )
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
        parser.add_argument(
            "--plain",
            action="append",
            metavar="WORDS",
            help="a part of TEXT that is no filter; may be repeated",
        )
        parser.add_argument("--sort", metavar="ORDER", help="best (default), newest or oldest")
        parser.add_argument("--strong", action="store_true", help="leave out weak matches for the words")
        parser.add_argument("-0", dest="null", action="store_true", help="end paths with NUL, for xargs -0")
        parser.add_argument("--json", action="store_true", help="print the API's answer")

    def handle(self, *, name: str | None, **options: Any) -> None:
        if options["all"]:
            if options["text"] is not None:
                raise UserError("--all takes no NAME. Put quotation marks around several words.")
            name, options["text"] = None, name
        elif name is None:
            raise UserError("Give a collection’s NAME, a FOLDER, or --all.")
        if options["json"] and (options["null"] or options["strong"]):
            raise UserError("--json goes with neither -0 nor --strong.")
        if options["image"]:
            options["image"] = base64.b64encode(options["image"].read_bytes()).decode()
        question(options)  # a slip in an option is found before a folder is indexed
        collection, folder = (None, "") if name is None else self.place_of(name)
        # Whoever runs commands can read the data folder, and so sees what an admin sees.
        scope = Scope(User(is_staff=True), collection)
        for each in scope.collections:
            if each.changes.exists():  # there may be no worker to do it
                from apps.indexing.publishing import publish  # which is slow to import

                publish(each, filling=True)
        prepare_models(scope, options)
        marks = {image_id(scope, path): mark for mark in (Mark.LIKE, Mark.UNLIKE) for path in options[mark]}
        asked = question(options, rounds=[{"marks": marks}], filters={"folder": folder or None})
        found = answer(scope, asked, paths_only=not options["json"])
        if found.sentence and found.sentence.parts and self.stderr.isatty():
            self.tell(reading_of(found.sentence))
        if options["json"]:
            self.stdout.write(found.model_dump_json(exclude_none=True, exclude=EXPLANATIONS))
        else:
            self.show(scope, found, null=options["null"], only_strong=options["strong"])
        for remark in remarks(found, only_strong=options["strong"]):
            self.tell(remark)

    def place_of(self, name: str) -> tuple[Collection, str]:
        """A collection, and the folder within it. No collection's name has a slash or is made of dots."""
        path, named = Path(name), Collection.objects.filter(name=printable(name)).first()
        if named:
            if path.is_dir() and path.resolve() != named.root.resolve():
                self.tell(f"Searching the collection “{named}”. For the folder here, write ./{name}")
            return named, ""
        if name and path.is_dir():
            return indexed(path)
        if path.name != name:
            raise UserError(f"{name} is not a folder.")
        return existing_collection(name), ""

    def show(self, scope: Scope, found: Answer, *, null: bool, only_strong: bool) -> None:
        roots = {None if scope.collection else each.name: each.root for each in scope.collections}
        results: dict[str, Result] = {}  # nested collections hold one file twice
        for result in found.results:
            if not (only_strong and result.strong is False):
                results.setdefault(str(roots[result.collection] / result.path), result)
        for path, result in results.items():
            if self.stdout.isatty() and not null:
                self.stdout.write(f"{result.score:z.3f}  {harmless(path)}")
            elif "\n" in path and not null:  # each half would be taken for a file
                self.tell(f"Left out, for the line break in its name: {path}. Use -0.")
            else:
                self.stdout.write(path, ending="\0" if null else "\n")


def reading_of(sentence: SentenceRead) -> str:
    parts = [f"“{sentence.rest}” as a description"] if sentence.rest else []
    for part in sentence.parts:
        meaning = f"{part.meaning} ({part.kind})" + (" or plain words" if part.either else "")
        parts.append(f"“{part.words}” as {'plain words' if part.plain else meaning}")
    return f"Read {'; '.join(parts)}."


def remarks(found: Answer, *, only_strong: bool) -> Iterator[str]:
    if not found.results:
        yield f"Nothing matches. {found.note or ''}".strip()
    elif found.strong_total == 0:
        yield "Nothing matches clearly." + ("" if only_strong else " These are the closest pictures.")
    if found.results and found.note:
        yield found.note
    for left_out, reason in (found.left_out or {}).items():
        yield f"“{left_out}” was left out. {reason}"


def prepare_models(scope: Scope, options: dict[str, Any]) -> None:
    """A request would not wait for them. Among several collections, one that lacks its model is left out."""
    is_mixed = len({member.space for member in scope.corpus}) > 1
    if options["text"] or options["image"] or (is_mixed and (options["like"] or options["unlike"])):
        for model in {member.generation.manifest.model for member in scope.corpus} - {""}:
            with suppress(EncoderError) if is_mixed else nullcontext():
                prepare(model, settings.MODEL_CACHE)


def question(options: dict[str, Any], **more: Any) -> Question:
    given = {key: options[key] for key in PASSED_ON if options[key] is not None}
    try:
        return Question.model_validate({**given, **more, "explain": True})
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
