"""Ranking by as much of a search as the collection can use, so that one bad part never costs the rest."""

from collections.abc import Callable
from dataclasses import dataclass, field

from apps.search.page.left_out import left_out
from apps.search.page.state import BLANK, State
from apps.search.query.finding import Results, lacking_for
from apps.search.query.parser import UnknownConceptError
from lookalike.errors import UserError


@dataclass
class Outcome:
    state: State  # without what was left out, except that the words stay to be corrected
    results: Results
    notes: list[str] = field(default_factory=list)
    suggestions: list[tuple[str, State]] = field(default_factory=list)
    used_words: bool = True


def best_effort(asked: State, rank: Callable[[State], Results], *, in_detail: bool = False) -> Outcome:
    try:
        return Outcome(asked, rank(asked))
    except UserError:
        return _part_by_part(asked, rank, in_detail)


def _part_by_part(asked: State, rank: Callable[[State], Results], in_detail: bool) -> Outcome:
    """From the picks and colours alone, each other part is added unless it is refused."""
    bare = asked.changed(text="", concepts=(), examples=(), filters=BLANK.filters, method=BLANK.method)
    outcome = Outcome(bare, rank(bare))

    def refusal(wider: State) -> str:
        try:
            if wider != outcome.state:
                outcome.results, outcome.state = rank(wider), wider
        except UnknownConceptError as unknown:
            outcome.suggestions = [
                (each, asked.corrected(unknown.text, each)) for each in unknown.suggestions
            ]
            return unknown.complaint
        except UserError as error:
            return error.detail if in_detail else str(error)
        return ""

    if reason := refusal(bare.changed(text=asked.text)):
        outcome.used_words = False
        outcome.notes.append(f"These results leave out your words. {reason}")
    for example in asked.examples:
        if reason := refusal(outcome.state.changed(examples=(*outcome.state.examples, example))):
            outcome.notes.append(f"An example was left out. {reason}")
    for name in asked.concepts:
        if reason := refusal(outcome.state.changed(concepts=(*outcome.state.concepts, name))):
            outcome.notes.append(left_out("concept", name, reason))
    for name, value in asked.filters:
        if reason := refusal(outcome.state.filtered(**{name: value})):
            outcome.notes.append(left_out(name, value, "" if name == "main_colour" else reason))
    if refusal(outcome.state.changed(method=asked.method)):
        lack = min(lacking_for(asked.method, member.generation) for member in outcome.results.corpus)
        reason = f"It needs {lack}." if lack else "It takes no colours or excluded words."
        outcome.notes.append(f"The chosen way of matching was left out. {reason}")
    outcome.state = outcome.state.changed(text=asked.text, pages=asked.pages, start=asked.start)
    return outcome
