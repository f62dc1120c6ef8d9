"""A search as the page's address holds it, so that every state can be reloaded, shared and gone back to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal
from urllib.parse import urlencode

from django.http import QueryDict
from pydantic import Field, ValidationError

from apps.search.examples import SOURCE_PATTERN
from apps.search.filters import Filters
from apps.search.finding import DEFAULT_METHOD
from apps.search.values import MAX_EXAMPLES, MAX_LIMIT, MAX_MARKS, Id, Paint, Strict, Text
from lookalike.colour import PAINTS
from lookalike.errors import UserError
from lookalike.imaging.cropping import WHOLE, Box, checked_box
from lookalike.ranking.query import Goal, Mark, Method, Round

LETTERS = {Mark.LIKE: "l", Mark.CONTENT: "c", Mark.COLOUR: "k", Mark.UNLIKE: "n"}
MARKS = {letter: mark for mark, letter in LETTERS.items()}
CELLS = 9
# The address's name for each plain field of a State.
PLAIN = {
    "text": "q",
    "weight": "lambda",
    "method": "method",
    "goal": "goal",
    "why": "why",
    "page_size": "n",
    "pages": "pages",
    "shortlist": "shortlist",
}

Pairs = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class Specimen:
    """An example: an upload or a picture of the collection, a part of it, and why it is given."""

    source: str
    box: Box = WHOLE
    mark: Mark = Mark.LIKE

    def __str__(self) -> str:
        corners = [] if self.box == WHOLE else [f"{100 * side:.0f}" for side in self.box]
        return "-".join([self.source, LETTERS[self.mark], *corners])

    @classmethod
    def parse(cls, text: str) -> "Specimen":
        if not (found := re.fullmatch(f"({SOURCE_PATTERN})-([lckn])((?:-[0-9]{{1,3}}){{4}})?", text)):
            raise ValueError("an example is not in the form that the page writes")
        left, top, right, bottom = (int(side) / 100 for side in (found[3] or "-0-0-100-100").split("-")[1:])
        return cls(found[1], checked_box((left, top, right, bottom)), MARKS[found[2]])

    @property
    def roles(self) -> list["Specimen"]:
        return [replace(self, mark=mark) for mark in Mark]


class State(Strict):
    text: Text = ""
    concepts: tuple[Text, ...] = ()
    examples: tuple[Specimen, ...] = Field(default=(), max_length=MAX_EXAMPLES)
    palette: dict[str, Literal[1, 2, 3]] = {}
    canvas: tuple[Paint | None, ...] = Field(default=(None,) * CELLS, min_length=CELLS, max_length=CELLS)
    filters: Filters = Filters()
    rounds: tuple[Round, ...] = ()
    ticks: dict[int, Mark] = {}  # marks that are not yet ranked by
    earlier: tuple[Round, ...] = ()  # rounds that new words set aside
    weight: float = Field(default=0.5, ge=0, le=1)
    method: Method = DEFAULT_METHOD
    goal: Goal = Goal.AUTO
    why: bool = False
    page_size: int = Field(default=30, ge=1, le=MAX_LIMIT)
    pages: int = Field(default=1, ge=1, le=10**9)  # how far "more" has gone
    shortlist: Id | None = None  # where stars go, so that each tab keeps to its own

    @property
    def marks(self) -> dict[int, Mark]:
        return {pk: mark for turn in self.rounds for pk, mark in turn.marks.items()}

    def marked(self, *marks: Mark) -> list[int]:
        """The pictures that have one of `marks` now, whether or not it has been ranked by."""
        return [pk for pk, mark in (self.marks | self.ticks).items() if mark in marks]

    @property
    def has_colours(self) -> bool:
        return bool(self.palette or any(self.canvas))

    @property
    def asks(self) -> bool:
        return bool(self.text or self.concepts or self.examples or self.rounds or self.has_colours)

    @property
    def history(self) -> list[tuple[str, str]]:
        """What the form must carry in hidden fields."""
        named = (("round", self.rounds), ("earlier", self.earlier))
        return [(name, _round_text(turn)) for name, rounds in named for turn in rounds]

    @property
    def query_string(self) -> str:
        return "?" + urlencode(list(self._pairs()))

    def changed(self, **changes: Any) -> "State":
        """The same search with `changes`, back at the top of its results."""
        return self.model_copy(update={"pages": 1, **changes})

    def filtered(self, **changes: Any) -> "State":
        return self.changed(filters=self.filters.model_copy(update=changes))

    def corrected(self, wrong: str, right: str) -> "State":
        """With a concept's name put right, wherever it was given."""
        if wrong == self.filters.label:
            return self.filtered(label=right)
        if wrong in self.concepts:
            return self.changed(concepts=tuple(right if name == wrong else name for name in self.concepts))
        return self.changed(text=self.text.replace(wrong, right) if wrong in self.text else right)

    def _pairs(self) -> Pairs:
        """The words come first and the settings last, so that an address shows what it is about."""
        if self.text:
            yield PLAIN["text"], self.text
        for name in self.concepts:
            yield "concept", name
        for example in self.examples:
            yield "example", example
        for name, weight in self.palette.items():
            yield "paint", name
            yield name, weight
        if any(self.canvas):
            yield from (("cell", cell or "") for cell in self.canvas)
        yield from self.filters.model_dump(exclude_none=True, exclude={"fields"}).items()
        for name, text in self.filters.fields.items():
            yield "field", name
            yield "value", text
        yield from self.history
        for pk, mark in self.ticks.items():
            yield mark, pk
        for name, key in PLAIN.items():
            if name != "text" and (value := getattr(self, name)) != getattr(BLANK, name):
                yield key, _number(value) if isinstance(value, float | bool) else value


BLANK = State()


def parse_state(address: QueryDict) -> State:
    try:
        state = State.model_validate(_fields_in(address))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        name = str(error["loc"][-1] if error["loc"][0] == "filters" else error["loc"][0])
        raise UserError(f"“{PLAIN.get(name, name)}” will not do. {error['msg']}.") from invalid
    except ValueError as error:
        raise UserError(f"This address will not do: {error}.") from error
    if len(state.marks) + len(state.ticks) > MAX_MARKS:
        raise UserError(
            f"A search may have at most {MAX_MARKS:,} marks. Save it as a concept, and go on from that."
        )
    return state


def _fields_in(address: QueryDict) -> dict[str, Any]:
    def distinct(key: str) -> list[str]:
        return list(dict.fromkeys(filter(None, address.getlist(key))))

    def rounds(key: str) -> list[Round]:
        return [parse_round(text) for text in address.getlist(key) if text.strip(".")]

    plain = {name: str(address[key]).strip() for name, key in PLAIN.items() if address.get(key)}
    return {
        **plain,
        "concepts": distinct("concept"),
        "examples": list(dict.fromkeys(map(Specimen.parse, distinct("example")))),
        "palette": {name: int(address.get(name) or 2) for name in distinct("paint") if name in PAINTS},
        "canvas": [cell or None for cell in address.getlist("cell")] or BLANK.canvas,
        "filters": _filters_in(address),
        "rounds": rounds("round"),
        "earlier": rounds("earlier"),
        "ticks": _ticks({mark: parse_round(".".join(address.getlist(mark))).shown for mark in Mark}),
    }


def _filters_in(address: QueryDict) -> dict[str, Any]:
    plain = {name: address[name] for name in Filters.model_fields if address.get(name)}
    fields = zip(address.getlist("field"), address.getlist("value"), strict=False)
    return {**plain, "fields": {name: text for name, text in fields if name and text}}


def parse_round(text: str) -> Round:
    """For example 7.12l.40n: three pictures shown, of which one is liked and one is not."""
    parts = [re.fullmatch("([0-9]{1,18})([lckn]?)", part) for part in text.split(".") if part]
    found = [part for part in parts if part]
    if len(found) < len(parts):
        raise ValueError("picks must be numbers")
    return Round(
        list(dict.fromkeys(int(part[1]) for part in found)),
        {int(part[1]): MARKS[part[2]] for part in found if part[2]},
    )


def _number(value: float) -> str:
    return str(float(value)).removesuffix(".0")


def _round_text(turn: Round) -> str:
    return ".".join(
        f"{pk}{LETTERS[turn.marks[pk]] if pk in turn.marks else ''}"
        for pk in dict.fromkeys([*turn.shown, *turn.marks])
    )


def _ticks(ticked: Mapping[Mark, Sequence[int]]) -> dict[int, Mark]:
    """Without JavaScript a picture can have several boxes ticked. Content and colours together are a like."""
    ticks = {pk: mark for mark, pks in ticked.items() for pk in pks}
    both = (set(ticked[Mark.CONTENT]) & set(ticked[Mark.COLOUR])) - set(ticked[Mark.UNLIKE])
    return ticks | dict.fromkeys(both, Mark.LIKE)
