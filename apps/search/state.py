"""A search as the page's address holds it, so that every state can be reloaded, shared and gone back to."""

from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import QueryDict

from apps.search.examples import KEY_PATTERN
from apps.search.finding import DEFAULT_METHOD, MAX_LIMIT, MAX_MARKS, MAX_TEXT
from lookalike.errors import UserError
from lookalike.ranking.query import Method

PAGE_SIZES = (15, 30, 60, 120, 240)

Ids = tuple[int, ...]


@dataclass(frozen=True)
class State:
    text: str = ""
    concepts: tuple[str, ...] = ()
    example: str = ""
    rounds: tuple[Ids, ...] = ()  # the picks of each round
    ticked: Ids = ()  # picked, and not yet ranked by
    earlier: Ids = ()  # picks that new words set aside
    weight: float = 0.5
    method: Method = DEFAULT_METHOD
    page_size: int = 30
    pages: int = 1  # how far "more" has gone

    @property
    def picks(self) -> Ids:
        return tuple(pk for picks in self.rounds for pk in picks)

    @property
    def asks(self) -> bool:
        return bool(self.text or self.concepts or self.example or self.rounds)

    @property
    def round_values(self) -> list[str]:
        return [_joined(picks) for picks in self.rounds]

    @property
    def query_string(self) -> str:
        blank = State()
        pairs: list[tuple[str, Any]] = [("q", self.text), *(("concept", name) for name in self.concepts)]
        pairs += [("example", self.example), *(("round", value) for value in self.round_values)]
        pairs += [*(("pick", pk) for pk in self.ticked), ("earlier", _joined(self.earlier))]
        pairs += [("lambda", f"{self.weight:g}")] * (self.weight != blank.weight)
        pairs += [("method", self.method)] * (self.method != blank.method)
        pairs += [("n", self.page_size)] * (self.page_size != blank.page_size)
        pairs += [("pages", self.pages)] * (self.pages != blank.pages)
        return "?" + urlencode([pair for pair in pairs if pair[1] != ""])

    def changed(self, **changes: Any) -> "State":
        """The same search with `changes`, back at the top of its results."""
        return replace(self, **{"pages": 1, "ticked": (), "earlier": (), **changes})

    def submitted(self, previous_text: str) -> "State":
        """After the form is sent: ticks become a round, unless other words have begun another search."""
        fresh = tuple(pk for pk in self.ticked if pk not in self.picks)
        if previous_text and self.text and self.text.casefold() != previous_text.casefold():
            return self.changed(rounds=(), earlier=self.picks + fresh)
        return self.changed(rounds=(*self.rounds, fresh) if fresh else self.rounds)

    def without_pick(self, pk: int) -> "State":
        rounds = (tuple(pick for pick in picks if pick != pk) for picks in self.rounds)
        return self.changed(rounds=tuple(filter(None, rounds)))

    def without_concept(self, concept: str) -> "State":
        return self.changed(concepts=tuple(name for name in self.concepts if name != concept))

    def undone(self) -> "State":
        return self.changed(rounds=self.rounds[:-1])

    def restored(self) -> "State":
        return self.changed(rounds=(*self.rounds, self.earlier))

    def cleared(self) -> "State":
        return State(page_size=self.page_size)

    def with_more(self) -> "State":
        return replace(self, pages=self.pages + 1)


class AddressForm(forms.Form):
    q = forms.CharField(required=False, max_length=MAX_TEXT)
    example = forms.RegexField(f"^{KEY_PATTERN}$", required=False)
    method = forms.ChoiceField(required=False, choices=[(method, method) for method in Method])
    n = forms.IntegerField(required=False, min_value=1, max_value=MAX_LIMIT)
    pages = forms.IntegerField(required=False, min_value=1, max_value=10**9)

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        self.fields["lambda"] = forms.FloatField(required=False, min_value=0, max_value=1)


def parse_state(address: QueryDict) -> State:
    form = AddressForm(address)
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise UserError(f"“{name}” in the address will not do. {errors[0]}")
    values, blank = form.cleaned_data, State()
    state = State(
        text=values["q"],
        concepts=tuple(dict.fromkeys(filter(None, address.getlist("concept")))),
        example=values["example"],
        rounds=tuple(filter(None, map(_ids, address.getlist("round")))),
        ticked=_ids(".".join(address.getlist("pick"))),
        earlier=_ids(address.get("earlier", "")),
        weight=blank.weight if values["lambda"] is None else values["lambda"],
        method=Method(values["method"] or blank.method),
        page_size=values["n"] or blank.page_size,
        pages=values["pages"] or blank.pages,
    )
    if len(state.picks + state.ticked + state.earlier) > MAX_MARKS:
        raise UserError(f"A search may have at most {MAX_MARKS:,} picks.")
    return state


def _ids(text: str) -> Ids:
    parts = list(filter(None, text.split(".")))
    if not all(part.isascii() and part.isdecimal() and len(part) < 19 for part in parts):
        raise UserError("The picks in the address must be numbers.")
    return tuple(dict.fromkeys(map(int, parts)))


def _joined(ids: Ids) -> str:
    return ".".join(map(str, ids))
