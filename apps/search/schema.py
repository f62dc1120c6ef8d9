"""The question and the answer that the API and the command line share."""

import base64
import io
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from apps.indexing.status import status_of
from apps.library.models import Collection
from apps.search.examples import read_example
from apps.search.finding import DEFAULT_METHOD, MAX_LIMIT, MAX_MARKS, MAX_TEXT, Search, find
from lookalike.errors import UserError
from lookalike.ranking.query import Mark, Method, Round

ImageId = Annotated[int, Field(ge=0, lt=2**63)]


class NotIndexedError(UserError):
    pass


class RoundIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    shown: list[ImageId] = Field(default=[], max_length=100_000)
    marks: dict[ImageId, Mark] = {}


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str | None = Field(default=None, max_length=MAX_TEXT)
    concepts: list[str] = Field(default=[], max_length=1000)
    image: str | None = Field(default=None, description="An image file, in base64")
    weight: float = Field(default=0.5, alias="lambda", ge=0, le=1)
    method: Method = DEFAULT_METHOD
    limit: int = Field(default=30, ge=1, le=MAX_LIMIT)
    offset: int = Field(default=0, ge=0)
    rounds: list[RoundIn] = Field(default=[], max_length=1000)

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


class Answer(BaseModel):
    results: list[Result]
    total: int


def answer(collection: Collection, question: Question) -> Answer:
    status = status_of(collection)
    if (generation := status.generation) is None:
        advice = "Indexing is under way." if status.progress else "Add or rescan it."
        raise NotIndexedError(f"“{collection}” has no searchable pictures yet. {advice}")
    if strays := [pk for turn in question.rounds for pk in turn.marks if pk not in generation.index]:
        raise UserError(f"Image {strays[0]} is marked, but is not among the pictures of “{collection}”.")
    examples = [generation.example(read_example(_file(question.image)))] if question.image else []
    search = Search(
        text=question.text or "",
        concepts=question.concepts,
        examples=examples,
        rounds=[Round(turn.shown, turn.marks) for turn in question.rounds],
        weight=question.weight,
        method=question.method,
        offset=question.offset,
        limit=question.limit,
    )
    found = find(collection, generation, search)
    results = [Result(id=hit.image.pk, path=hit.image.path, score=hit.score) for hit in found.hits]
    return Answer(results=results, total=found.total)


def _file(encoded: str) -> io.BytesIO:
    """The bytes of base64 text, which may be a data URL."""
    try:
        return io.BytesIO(base64.b64decode(encoded.rpartition(",")[2]))
    except ValueError as error:
        raise UserError("“image” must be an image file in base64.") from error
