"""What sending the search form does to the state. The button that sent it is in `do`, as verb:object.

A round needs picks, or "None of these". So sending the form again, from the page it led to, hides nothing.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urlencode

from django.http import QueryDict

from apps.search.page.rounds import only, parse_round, picks_in, round_of
from apps.search.page.specimens import Specimen
from apps.search.page.state import BLANK, State, read_state
from apps.search.query.filters import Filters
from apps.search.query.parser import wanted_words
from lookalike.ranking.query import Round
from lookalike.sentences.english import says


def act(form: QueryDict) -> tuple[State, list[str]]:
    """The new state, and notes of what it leaves out. What an action adds is checked like everything else."""
    state, notes = read_state(form)
    state = _acted(state, form)
    if (state.text or state.concepts) and not (form.get("was") or form.get("had")):
        state = state.changed(rounds=_picks_alone(state.rounds), trial=replace(state.trial, shown=()))
    state, more = read_state(QueryDict(state.query_string.removeprefix("?")))
    return state, notes + more


def committed(state: State, seen: Iterable[int] = ()) -> State:
    """With the fresh picks as a round, in which the others that were `seen` are passed over."""
    turn = round_of(picks_in(state.trial, state.ticked), [*state.trial.shown, *seen])
    if not (turn.shown or turn.marks):
        return state
    rounds, sort = (*state.rounds, turn), None if turn.marks else state.sort  # picks ask for the best first
    return state.ticking({}).changed(rounds=rounds, trial=Round(), undone=(), earlier=(), sort=sort)


def picked(state: State, pk: int, pick: Specimen) -> State:
    """With one more tick, in the same place among the results."""
    undone = tuple(each for each in state.undone if each != pk)
    return state.ticking({**picks_in(state.ticked), pk: (pick.mark, pick.box)}, undone=undone)


def _acted(state: State, form: QueryDict) -> State:
    previous, (verb, _, target) = form.get("was", ""), form.get("do", "").partition(":")
    if verb == "open":
        return state.model_copy(update={"text": previous})
    start = state.start
    # Words still being typed are not part of the search that the slider acts on.
    state = state.changed(text=previous if verb == "slide" else state.text)
    if state.text != previous and _is_another_search(" ".join([previous, *state.concepts]), state.text):
        state = committed(state).changed(earlier=state.earlier)
        return state.changed(rounds=(), earlier=_picks_alone(state.rounds) or state.earlier)
    match verb:
        case "rank" | "search":
            return committed(state, _seen(state, form) if state.ticks else ())
        case "pass":
            return committed(state, _seen(state, form))
        case "slide":
            return _tried(state, form)
        case "undo" if state.rounds:
            last = state.rounds[-1].marks
            return state.ticking(
                picks_in(state.rounds[-1], state.trial, state.ticked),
                rounds=state.rounds[:-1],
                trial=Round(),
                undone=(*state.undone, *(pk for pk in last if pk not in state.fresh)),
            )
        case "at":
            return state.changed(start=read_state(QueryDict(urlencode({"at": target})))[0].start)
        case "" if state.text == previous:  # only the view has changed
            return state.changed(start=start)
        case "restore":
            return state.changed(rounds=(*_picks_alone(state.earlier), *state.rounds), earlier=())
        case "unpick":
            return state.ticking(
                only(state.ticked, lambda pk: str(pk) != target),
                rounds=_without(state.rounds, target),
                trial=next(iter(_without([state.trial], target)), Round()),
            )
        case "unexample":
            return state.changed(examples=tuple(each for each in state.examples if str(each) != target))
        case "concept":
            return state.changed(concepts=(*state.concepts, target))
        case "unconcept":
            return state.changed(concepts=tuple(name for name in state.concepts if name != target))
        case "plain":
            return state.changed(plain=(*state.plain, target), rounds=_picks_alone(state.rounds))
        case "unplain":
            return state.changed(plain=tuple(words for words in state.plain if not says(words, target)))
        case "uncolour":
            return state.changed(palette={}, canvas=BLANK.canvas)
        case "unfilter" if target in Filters.model_fields and target != "fields":
            return state.filtered(**{target: None})
        case "unfield":
            fields = {name: text for name, text in state.filters.fields.items() if name != target}
            return state.filtered(fields=fields)
    return state


def _is_another_search(previous: str, text: str) -> bool:
    """No two wanted words have one stem: "horses running" refines "horse", and "train" does not."""
    before, after = _stems(previous), _stems(text)
    return bool(before and after) and not before & after


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"[\u3000-\uffff]|\w{3,}", wanted_words(text).casefold())) - {"and", "the", "with"}
    return {word.removesuffix("s")[:4] if word.isalpha() else word for word in words}


def _seen(state: State, form: QueryDict) -> list[int]:
    """The results as far as the searcher scrolled, or else as far as they picked."""
    listed = list(parse_round(".".join(form.getlist("listed"))).shown)
    told = form.get("reach", "")
    reach = int(told) if re.fullmatch("[0-9]{1,9}", told) else 0 if state.ticks else len(listed)
    return listed[: max([reach, *(place for place, pk in enumerate(listed, 1) if pk in state.ticks)])]


def _tried(state: State, form: QueryDict) -> State:
    """Fresh picks go on trial, unless Undo handed them back."""
    if not (picks := only(state.ticked, lambda pk: pk not in state.undone)):
        return state
    return state.ticking(
        only(state.ticked, lambda pk: pk not in picks),
        trial=round_of(picks_in(state.trial) | picks, [*state.trial.shown, *_seen(state, form)]),
        sort=None,
    )


def _picks_alone(rounds: Iterable[Round]) -> tuple[Round, ...]:
    """What was passed over without these words may be just what they ask for."""
    return tuple(replace(turn, shown=()) for turn in rounds if turn.marks)


def _without(rounds: Iterable[Round], target: str) -> tuple[Round, ...]:
    """A removed pick is forgotten altogether, and so is a round that it leaves without marks."""
    kept = []
    for turn in rounds:
        picks = only(turn, lambda pk: str(pk) != target)
        if picks or not turn.marks:
            kept.append(round_of(picks, (pk for pk in turn.shown if str(pk) != target)))
    return tuple(kept)
