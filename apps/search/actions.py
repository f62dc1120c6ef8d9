"""What sending the search form does to the state. The button that sent it is in `do`, as verb:object."""

import re

from django.http import QueryDict

from apps.search.filters import Filters
from apps.search.state import BLANK, State, parse_round, parse_state
from lookalike.errors import UserError
from lookalike.ranking.query import Round


def act(form: QueryDict) -> State:
    """Read back from its address, so that what an action adds is checked like everything else."""
    return parse_state(QueryDict(_acted(form).query_string.removeprefix("?")))


def _acted(form: QueryDict) -> State:
    state, previous = parse_state(form).changed(), form.get("was", "")
    verb, _, target = form.get("do", "").partition(":")
    if verb == "slide":  # words still being typed are not part of the search
        state = state.changed(text=previous)
    if state.text != previous and _is_another_search(" ".join([previous, *state.concepts]), state.text):
        rounds = _committed(state, form).rounds
        return state.changed(
            rounds=(),
            ticks={},
            earlier=rounds if any(turn.marks for turn in rounds) else state.earlier,
        )
    match verb:
        case "rank" | "search" | "slide":
            return _committed(state, form, even_unmarked=verb == "rank" and state.text == previous)
        case "undo":
            last = state.rounds[-1].marks if state.rounds else {}
            return state.changed(rounds=state.rounds[:-1], ticks=dict(last))
        case "restore":
            return state.changed(rounds=(*state.earlier, *state.rounds), earlier=())
        case "unpick":
            return state.changed(rounds=_without(state.rounds, target))
        case "unexample":
            return state.changed(examples=tuple(each for each in state.examples if str(each) != target))
        case "concept":
            return state.changed(concepts=(*state.concepts, target))
        case "unconcept":
            return state.changed(concepts=tuple(name for name in state.concepts if name != target))
        case "uncolour":
            return state.changed(palette={}, canvas=BLANK.canvas)
        case "unfilter" if target in Filters.model_fields and target != "fields":
            return state.filtered(**{target: None})
        case "unfield":
            fields = {name: text for name, text in state.filters.fields.items() if name != target}
            return state.filtered(fields=fields)
    return state


def _is_another_search(previous: str, text: str) -> bool:
    """No two words begin alike: "horses running" refines "horse", and "train" does not."""
    before, after = (
        set(re.findall(r"\b\w{3}|[\u3000-\uffff]", each.casefold())) - {"and", "the", "wit"}
        for each in (previous, text)
    )
    return bool(before and after) and not before & after


def _committed(state: State, form: QueryDict, *, even_unmarked: bool = False) -> State:
    """The ticks become a round, shown as far as the searcher scrolled, or else as far as they marked."""
    try:
        listed = parse_round(".".join(form.getlist("listed"))).shown
        reach = int(form.get("reach") or (0 if state.ticks else len(listed)))
    except ValueError as error:
        raise UserError("The form is not as the page wrote it. Reload the page.") from error
    reach = max([reach, *(place for place, pk in enumerate(listed, 1) if pk in state.ticks)])
    if not state.ticks and not (even_unmarked and reach):
        return state
    return state.changed(rounds=(*state.rounds, Round(listed[:reach], state.ticks)), ticks={}, earlier=())


def _without(rounds: tuple[Round, ...], target: str) -> tuple[Round, ...]:
    """A removed pick is forgotten altogether, and so is a round that it leaves without marks."""
    kept = []
    for turn in rounds:
        marks = {pk: mark for pk, mark in turn.marks.items() if str(pk) != target}
        if marks or not turn.marks:
            kept.append(Round([pk for pk in turn.shown if str(pk) != target], marks))
    return tuple(kept)
