"""The question and the answer that the API and the command line share."""

import base64
import io
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, field_validator, model_validator

from apps.indexing.generations import Generation, live_generation
from apps.indexing.status import status_of
from apps.library.models import Collection, Image
from apps.search.keeping.shortlists import check_filter
from apps.search.query.examples import read_example, stored_example
from apps.search.query.federating import ExamplePicture
from apps.search.query.filters import Filters, NothingPassesError
from apps.search.query.finding import DEFAULT_METHOD, Search, find_in
from apps.search.query.scope import Scope
from apps.search.query.sentence import Understanding
from apps.search.query.sorting import Sort
from apps.search.query.values import MAX_EXAMPLES, MAX_LIMIT, MAX_MARKS, Crop, Id, Paint, Strict, Text
from lookalike.errors import UserError
from lookalike.imaging.cropping import WHOLE, Box
from lookalike.ranking.explanation import Reason
from lookalike.ranking.query import Goal, Mark, Method, Round
from lookalike.sentences.grammar import MOST_PARTS
from lookalike.sentences.parts import Kind

SIDES = "Left, top, right and bottom, from 0 to 1"


class NotIndexedError(UserError):
    pass


class MarkIn(Strict):
    mark: Mark = Mark.LIKE
    box: Crop = Field(default=WHOLE, description=f"The part that the mark is about. {SIDES}")


def _spelt_out(mark: object) -> object:
    return mark if isinstance(mark, dict | MarkIn) else {"mark": mark}


class RoundIn(Strict):
    shown: list[Id] = Field(default=[], max_length=100_000)
    marks: dict[Id, Annotated[MarkIn, BeforeValidator(_spelt_out, json_schema_input_type=Mark | MarkIn)]] = {}

    def as_round(self) -> Round:
        boxes = {pk: each.box for pk, each in self.marks.items() if each.box != WHOLE}
        return Round(self.shown, {pk: each.mark for pk, each in self.marks.items()}, boxes)


class ExampleIn(Strict):
    image: str | None = Field(default=None, description="An image file, in base64")
    id: Id | None = Field(default=None, description="Or a picture of the collection")
    box: Crop = Field(default=WHOLE, description=SIDES)
    mark: Mark = Mark.LIKE

    @model_validator(mode="after")
    def has_one_source(self) -> "ExampleIn":
        if (self.image is None) == (self.id is None):
            raise ValueError("an example has either “image” or “id”")
        return self


class Swatch(Strict):
    colour: Paint
    weight: float = Field(default=1, ge=0.001, le=1000)


class Question(Strict):
    text: Text | None = None
    plain: list[Text] = Field(
        default=[],
        max_length=MOST_PARTS,
        description="The words of those parts of the text that are no filters",
    )
    concepts: list[Text] = Field(default=[], max_length=100)
    image: str | None = Field(default=None, description="An image file, in base64: one liked example")
    examples: list[ExampleIn] = Field(default=[], max_length=MAX_EXAMPLES)
    palette: list[Swatch] = Field(default=[], max_length=16)
    canvas: Annotated[list[Paint | None], Field(min_length=9, max_length=9)] | None = None
    filters: Filters = Filters()
    rounds: list[RoundIn] = Field(default=[], max_length=1000)
    weight: float = Field(default=0.5, alias="lambda", ge=0, le=1)
    method: Method = DEFAULT_METHOD
    goal: Goal = Field(default=Goal.AUTO, description="Finding one picture, or collecting many of a kind")
    sort: Sort = Field(default=Sort.BEST, description="By date, the results are the matches alone")
    collapse: bool = Field(default=False, description="Return one picture of each group of duplicates")
    explain: bool = Field(default=False, description="Add reasons, match strength and narrowing concepts")
    limit: int = Field(default=30, ge=1, le=MAX_LIMIT)
    offset: int = Field(default=0, ge=0)

    @field_validator("rounds")
    @classmethod
    def few_enough_marks(cls, rounds: list[RoundIn]) -> list[RoundIn]:
        if sum(len(turn.marks) for turn in rounds) > MAX_MARKS:
            raise ValueError(f"a search may have at most {MAX_MARKS:,} marks")
        return rounds


class Result(BaseModel):
    id: int
    path: str
    score: float
    box: Box | None = Field(default=None, description=f"Where a region or written words matched. {SIDES}")
    collection: str | None = Field(default=None, description="In a search of all collections")
    copies: int | None = Field(
        default=None, description="With collapse: how many other files are this picture"
    )
    strong: bool | None = Field(
        default=None, description="With explain: whether there is real evidence for the words"
    )
    why: Reason | None = None


class SentencePart(BaseModel):
    words: str = Field(description="As they were typed, and as “plain” takes them")
    kind: Kind
    meaning: str
    negated: bool
    either: bool = Field(description="Whether the words also count as a description")
    plain: bool


class SentenceRead(BaseModel):
    parts: list[SentencePart]
    rest: str = Field(description="What describes the picture, in the likeliest reading")

    @classmethod
    def of(cls, understanding: Understanding) -> "SentenceRead":
        parts = [
            SentencePart(
                words=part.words,
                kind=part.kind,
                meaning=part.title,
                negated=part.is_negated,
                either=part.is_doubtful,
                plain=part.is_plain,
            )
            for part in understanding.parts
        ]
        return cls(parts=parts, rest=understanding.rest)


class Answer(BaseModel):
    results: list[Result]
    total: int
    strong_total: int | None = None
    narrowing: list[str] | None = None
    sentence: SentenceRead | None = Field(default=None, description="With explain: how the text was read")
    note: str | None = Field(default=None, description="Why no picture can pass the filters")
    left_out: dict[str, str] | None = Field(
        default=None, description="In a search of all collections: those that could not take part, and why"
    )


def searchable(collection: Collection) -> Generation:
    if (generation := live_generation(collection)) is None:
        raise _not_indexed(collection)
    return generation


def _not_indexed(collection: Collection) -> NotIndexedError:
    advice = "Indexing is under way." if status_of(collection).progress else "Add or rescan it."
    return NotIndexedError(f"“{collection}” has no searchable pictures yet. {advice}")


def answer(scope: Scope, question: Question, *, paths_only: bool = False) -> Answer:
    """With `paths_only`, the results have neither boxes nor reasons."""
    if scope.collection and not scope.corpus:
        raise _not_indexed(scope.collection)
    check_filter(scope, question.filters)
    marked = {pk for turn in question.rounds for pk in turn.marks}
    absent = marked - set(scope.corpus.holders(marked))
    # A picture that has been removed since it was marked is passed over, but a wrong id is an error.
    removed = Image.objects.filter(pk__in=absent, collection__in=scope.collections)
    if strays := sorted(absent - set(removed.values_list("pk", flat=True))):
        raise UserError(f"Image {strays[0]} is marked, but is not among the pictures of {scope}.")
    examples = [*question.examples, *([ExampleIn(image=question.image)] if question.image else [])]
    search = Search(
        text=question.text or "",
        plain=question.plain,
        concepts=question.concepts,
        examples=[_example(scope, each) for each in examples],
        rounds=[turn.as_round() for turn in question.rounds],
        palette=[(swatch.colour, swatch.weight) for swatch in question.palette],
        canvas=question.canvas or (),
        weight=question.weight,
        method=question.method,
        goal=question.goal,
        filters=question.filters,
        collapse=question.collapse,
        sort=question.sort,
        offset=question.offset,
        limit=question.limit,
    )
    if not scope.corpus:
        return Answer(results=[], total=0, left_out=scope.left_out({}) or None)
    try:
        found = find_in(scope.corpus, search)
    except NothingPassesError as error:
        return Answer(results=[], total=0, note=str(error))
    hits = found.plain_hits if paths_only else found.hits
    results = [
        Result(
            id=hit.image.pk,
            path=hit.image.path,
            score=hit.score,
            box=hit.box,
            collection=None if scope.collection else hit.image.collection.name,
            copies=hit.copies if question.collapse else None,
        )
        for hit in hits
    ]
    reply = Answer(results=results, total=found.total, left_out=scope.left_out(found.left_out) or None)
    reply.note = found.understanding.note or None
    if question.explain:
        reply.sentence = SentenceRead.of(found.understanding) if question.text else None
        reply.strong_total, reply.narrowing = found.strong_total, found.narrowing
        reasons = [None] * len(hits) if paths_only else found.reasons
        for result, hit, reason in zip(results, hits, reasons, strict=True):
            result.strong, result.why = hit.strong, reason
    return reply


def _example(scope: Scope, given: ExampleIn) -> ExamplePicture:
    if given.image is None:
        if not scope.corpus.holders([given.id or 0]):
            raise UserError(f"Example {given.id} is not among the pictures of {scope}.")
        return stored_example(scope, str(given.id), given.box, given.mark)
    try:
        data = base64.b64decode(given.image.rpartition(",")[2])  # which may be a data URL
    except ValueError as error:
        raise UserError("“image” must be an image file in base64.") from error
    picture = read_example(io.BytesIO(data))
    return ExamplePicture(lambda generation: generation.example(picture, given.box), given.mark)
