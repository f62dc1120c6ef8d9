"""Where in a picture the words of a search are written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from lookalike.writing.letters import letters_of, placed_letters
from lookalike.writing.lines import Box, Line, around
from lookalike.writing.matching import stretches
from lookalike.writing.terms import Term


@dataclass(frozen=True)
class Highlighted:
    text: str
    box: Box
    matches: list[Box]  # of the words in it that were sought


def matched_box(lines: Sequence[Line], sought: Sequence[Term]) -> Box | None:
    """Around the best match of the first term that is there."""
    best = next(_matches(lines, sought), None)
    return around(best.values()) if best else None


def highlighted(lines: Sequence[Line], sought: Sequence[Term]) -> list[Highlighted]:
    found = list(_matches(lines, sought))
    return [
        Highlighted(line.text, line.box(), [match[number] for match in found if number in match])
        for number, line in enumerate(lines)
    ]


def _matches(lines: Sequence[Line], sought: Sequence[Term]) -> Iterator[dict[int, Box]]:
    """Each match's box in every line that it runs through. No two overlap."""
    if not (lines and sought):
        return
    text, taken = letters_of([line.text for line in lines]), set[int]()
    places = [(number, at) for number, line in enumerate(lines) for at, _ in placed_letters(line.text)]
    for term in sought:
        for start, stop in stretches(term.letters, term.most, text):
            if taken.isdisjoint(range(start, stop)):
                taken.update(range(start, stop))
                runs = (list(run) for _, run in groupby(places[start:stop], lambda place: place[0]))
                yield {run[0][0]: lines[run[0][0]].box(run[0][1], run[-1][1] + 1) for run in runs}
