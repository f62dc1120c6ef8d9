"""The kinds of value that a search is made of, checked alike for the page and the API."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from lookalike.colour import paint_named
from lookalike.imaging.cropping import Box, checked_box
from lookalike.metadata.charsets import composed

MAX_TEXT = 2000
MAX_LIMIT = 1000
MAX_MARKS = 1000
MAX_EXAMPLES = 10


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot contain a null character")
    return text


def _composed(value: object) -> object:
    return composed(value) if isinstance(value, str) else value


def _paint(name: str) -> str:
    paint_named(name)
    return name


Id = Annotated[int, Field(ge=0, lt=2**63)]
PathText = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_storable)]  # in the form that it came
Text = Annotated[PathText, BeforeValidator(_composed)]
Name = Annotated[
    str, Field(min_length=1, max_length=100), AfterValidator(_storable), BeforeValidator(_composed)
]
Paint = Annotated[str, AfterValidator(_paint), Field(examples=["teal", "#ff8800"])]
Crop = Annotated[Box, AfterValidator(checked_box)]


class Strict(BaseModel):
    """A misspelt key is an error, not a silently different search."""

    model_config = ConfigDict(extra="forbid", frozen=True)
