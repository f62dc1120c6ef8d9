"""A search as the page's address holds it, so that every state can be reloaded, shared and gone back to."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeVar
from urllib.parse import urlencode

from django.http import QueryDict
from pydantic import BaseModel, Field

from apps.search.page.left_out import left_out
from apps.search.page.rounds import (
    Picks,
    only,
    parse_round,
    parts_in,
    read_round,
    round_of,
    round_text,
)
from apps.search.page.specimens import Specimen
from apps.search.query.filters import Filters
from apps.search.query.finding import DEFAULT_METHOD
from apps.search.query.sorting import Sort
from apps.search.query.values import MAX_EXAMPLES, MAX_LIMIT, MAX_MARKS, MAX_TEXT, Id, Paint, Strict, Text
from lookalike.colour import paint_named
from lookalike.imaging.cropping import Box
from lookalike.ranking.query import Goal, Mark, Method, Round
from lookalike.sentences.english import says
from lookalike.sentences.grammar import MOST_PARTS

CELLS = 9
MAX_CONCEPTS, MAX_PAINTS = 100, 32
OWN = "own"  # in the form, stands for the colour in the colour picker beside it
# The address's name for each plain field of a State.
PLAIN = {
    "text": "q",
    "weight": "lambda",
    "method": "method",
    "goal": "goal",
    "sort": "sort",
    "start": "at",
    "why": "why",
    "page_size": "n",
    "pages": "pages",
    "shortlist": "shortlist",
}

Pairs = Iterator[tuple[str, Any]]
T = TypeVar("T")


class State(Strict):
    text: Text = ""
    plain: tuple[Text, ...] = ()  # parts of the text that are turned back into words
    concepts: tuple[Text, ...] = ()
    examples: tuple[Specimen, ...] = Field(default=(), max_length=MAX_EXAMPLES)
    palette: dict[str, Literal[1, 2, 3]] = {}
    canvas: tuple[Paint | None, ...] = Field(default=(None,) * CELLS, min_length=CELLS, max_length=CELLS)
    filters: Filters = Filters()
    rounds: tuple[Round, ...] = ()
    ticks: dict[int, Mark] = {}  # marks that are not yet ranked by
    tick_boxes: dict[int, Box] = {}  # of those of them that are about a part
    undone: tuple[int, ...] = ()  # those of them that Undo handed back, which the slider leaves alone
    trial: Round = Round()  # marks that the slider ranks by before they are a round. It hides nothing
    earlier: tuple[Round, ...] = ()  # rounds that new words set aside
    weight: float = Field(default=0.5, ge=0, le=1)
    method: Method = DEFAULT_METHOD
    goal: Goal = Goal.AUTO
    sort: Sort | None = None
    start: datetime.date | None = None  # where the timeline has jumped to
    why: bool = False
    page_size: int = Field(default=30, ge=1, le=MAX_LIMIT)
    pages: int = Field(default=1, ge=1, le=10**9)  # how far "more" has gone
    shortlist: Id | None = None  # where stars go, so that each tab keeps to its own

    @property
    def marks(self) -> dict[int, Mark]:
        return {pk: mark for turn in self.rounds for pk, mark in turn.marks.items()}

    @property
    def fresh(self) -> dict[int, Mark]:
        """The marks that the next round will have."""
        return {**self.trial.marks, **self.ticks}

    @property
    def ticked(self) -> Round:
        return Round((), self.ticks, self.tick_boxes)

    @property
    def parts(self) -> dict[int, Specimen]:
        """The picks that are about a part of their picture now."""
        return parts_in(*self.rounds, self.trial, self.ticked)

    def marked(self, *marks: Mark) -> list[int]:
        """The pictures that have one of `marks` now, whether or not it has been ranked by."""
        return [pk for pk, mark in (self.marks | self.fresh).items() if mark in marks]

    @property
    def has_colours(self) -> bool:
        return bool(self.palette or any(self.canvas))

    @property
    def asks(self) -> bool:
        pictures = self.examples or self.rounds or self.trial.marks
        return bool(self.text or self.concepts or pictures or self.has_colours)

    @property
    def history(self) -> list[tuple[str, str]]:
        """What the form must carry in hidden fields."""
        trials = [self.trial] if self.trial.marks else []
        named = (("round", self.rounds), ("trial", trials), ("earlier", self.earlier))
        rounds = [(name, round_text(turn)) for name, turns in named for turn in turns]
        parts = [("part", str(part)) for part in parts_in(self.ticked).values()]
        return rounds + [("undone", str(pk)) for pk in self.undone] + parts

    @property
    def query_string(self) -> str:
        return "?" + urlencode(list(self._pairs()))

    def changed(self, **changes: Any) -> "State":
        """The same search with `changes`, back at the top of its results."""
        return self.model_copy(update={"pages": 1, "start": None, **changes})

    def ticking(self, picks: Picks, **changes: Any) -> "State":
        """With `picks` as its ticks."""
        turn = round_of(picks)
        return self.model_copy(update={"ticks": turn.marks, "tick_boxes": turn.boxes, **changes})

    def paged(self, pages: int, **changes: Any) -> "State":
        return self.changed(pages=pages, start=self.start, **changes)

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
        for words in self.plain:
            yield "plain", words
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
    return read_state(address)[0]


def read_state(address: QueryDict) -> tuple[State, list[str]]:
    """Each value is read by itself. One that makes no sense is left out, with a note that says so."""
    reader = _Reader(address)
    return reader.state(), list(dict.fromkeys(reader.notes))


class _Reader:
    def __init__(self, address: QueryDict) -> None:
        self.address = address
        self.notes: list[str] = []
        self.picked: set[int] = set()

    def state(self) -> State:
        rounds, trials = self.rounds("round"), self.rounds("trial")
        ticked = {mark: self.round(".".join(self.address.getlist(mark))).shown for mark in Mark}
        ticks = dict(self.within_limit(Round(marks=_ticks(ticked))).marks)
        undone = parse_round(".".join(self.address.getlist("undone"))).shown
        self.picked.clear()  # picks that are set aside do not count against the others
        return State(
            **self.settings(State, {name: key for name, key in PLAIN.items() if name != "text"}),
            text=self.words(),
            plain=self.plain(),
            concepts=tuple(self.each("concept", self.first("concept", MAX_CONCEPTS), _concept)),
            examples=self.examples(),
            palette=self.palette(),
            canvas=self.canvas(),
            filters=self.filters(),
            rounds=rounds,
            trial=next((turn for turn in trials if turn.marks), Round()),
            ticks=ticks,
            tick_boxes=self.boxes(ticks),
            undone=tuple(pk for pk in undone if pk in ticks),
            earlier=self.rounds("earlier"),
        )

    def each(self, name: str, texts: Iterable[str], read: Callable[[str], T]) -> Iterator[T]:
        for text in texts:
            try:
                yield read(text)
            except ValueError:
                self.notes.append(left_out(name, text))

    def distinct(self, key: str) -> list[str]:
        return list(dict.fromkeys(filter(None, self.address.getlist(key))))

    def first(self, key: str, most: int) -> list[str]:
        texts = self.distinct(key)
        self.notes += [left_out(key, text, f"A search takes up to {most}.") for text in texts[most:]]
        return texts[:most]

    def settings(self, model: type[BaseModel], keys: Mapping[str, str]) -> dict[str, Any]:
        return {
            name: value
            for name, key in keys.items()
            for value in self.each(key, self.distinct(key)[-1:], partial(_field, model, name))
        }

    def words(self) -> str:
        text = self.address.get("q", "").replace("\0", " ").strip()
        if len(text) > MAX_TEXT:
            self.notes.append(f"The words after the first {MAX_TEXT:,} characters were left out.")
        return text[:MAX_TEXT].strip()

    def plain(self) -> tuple[str, ...]:
        """Those that the text still has. A form also holds the text that it was made for."""
        texts = [self.address.get(key, "")[:MAX_TEXT] for key in ("q", "was")]
        given = [words[:MAX_TEXT].replace("\0", " ") for words in self.distinct("plain")[-MOST_PARTS:]]
        return tuple(words for words in given if any(says(text, words) for text in texts))

    def examples(self) -> tuple[Specimen, ...]:
        examples = tuple(dict.fromkeys(self.each("example", self.distinct("example"), Specimen.parse)))
        self.notes += [left_out("example", each) for each in examples[MAX_EXAMPLES:]]
        return examples[:MAX_EXAMPLES]

    def paint(self, name: str, text: str) -> str | None:
        given = self.address.get(f"{OWN}-{name}", "") if text == OWN else text
        return next(self.each(name, [given], _paint), None) if given else None

    def palette(self) -> dict[str, Any]:
        return {
            paint: next(self.each("amount", [self.address.get(text) or "2"], _amount), 2)
            for text in self.first("paint", MAX_PAINTS)
            if (paint := self.paint("paint", text))
        }

    def canvas(self) -> tuple[str | None, ...]:
        cells = self.address.getlist("cell")
        self.notes += [left_out("cell", text) for text in cells[CELLS:] if text]
        return tuple(self.paint("cell", text) for text in (cells + [""] * CELLS)[:CELLS])

    def filters(self) -> Filters:
        fields: dict[str, str] = {}
        for name, text in zip(self.address.getlist("field"), self.address.getlist("value"), strict=False):
            try:
                fields = Filters(fields={**fields, name: text}).fields if name and text else fields
            except ValueError:
                self.notes.append(left_out("filter", f"{name}: {text}"))
        plain = {name: name for name in Filters.model_fields if name != "fields"}
        return Filters(**self.settings(Filters, plain), fields=fields)

    def round(self, text: str) -> Round:
        turn, faults = read_round(text)
        self.notes += [left_out("part" if "-" in each[1:] else "round", each) for each in faults[:3]]
        return turn

    def boxes(self, ticks: Mapping[int, Mark]) -> dict[int, Box]:
        """A part names its mark, so that without JavaScript too it goes when the tick is changed."""
        parts = self.each("part", self.distinct("part"), Specimen.parse)
        return {
            part.pk: part.box for part in parts if part.pk is not None and ticks.get(part.pk) == part.mark
        }

    def rounds(self, key: str) -> tuple[Round, ...]:
        rounds = map(self.round, self.address.getlist(key))
        return tuple(self.within_limit(turn) for turn in rounds if turn.shown)

    def within_limit(self, turn: Round) -> Round:
        marks = turn.marks
        self.picked.update([pk for pk in marks if pk not in self.picked][: MAX_MARKS - len(self.picked)])
        if not self.picked.issuperset(marks):
            self.notes.append(
                f"Picks after the first {MAX_MARKS:,} were left out. Save these as a concept, and go on."
            )
        return round_of(only(turn, self.picked.__contains__), turn.shown)


def _field(model: type[BaseModel], name: str, text: str) -> Any:
    return getattr(model.model_validate({name: text}), name)


def _concept(name: str) -> str:
    return State(concepts=(name,)).concepts[0]


def _amount(text: str) -> int:
    return State.model_validate({"palette": {OWN: int(text)}}).palette[OWN]


def _paint(text: str) -> str:
    paint_named(text)
    return text.strip().lower().replace("gray", "grey")


def _number(value: float) -> str:
    return str(float(value)).removesuffix(".0")


def _ticks(ticked: Mapping[Mark, Sequence[int]]) -> dict[int, Mark]:
    """Without JavaScript a picture can have several boxes ticked. Content and colours together are a like."""
    ticks = {pk: mark for mark, pks in ticked.items() for pk in pks}
    both = (set(ticked[Mark.CONTENT]) & set(ticked[Mark.COLOUR])) - set(ticked[Mark.UNLIKE])
    return ticks | dict.fromkeys(both, Mark.LIKE)
