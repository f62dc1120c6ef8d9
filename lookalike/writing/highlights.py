"""Where in a picture the words of a search are written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from lookalike.writing.letters import letters_of, placed_letters
from lookalike.writing.lines import Box, Line, around
from lookalike.writing.matching import stretches
from lookalike.writing.terms import Term


@dataclass(frozen=True)
class Highlighted:
    text: str
    box: Box
    matches: list[Box]  # of the words in it that were sought
    spans: list[tuple[int, int]]  # and where each of those starts and stops in `text`

    @property
    def pieces(self) -> list[tuple[str, bool]]:
        """All of `text`, and whether each piece of it was sought."""
        cuts = [0, *accumulate((at for span in sorted(self.spans) for at in span), max), len(self.text)]
        pieces = (self.text[start:stop] for start, stop in pairwise(cuts))
        return [(piece, number % 2 == 1) for number, piece in enumerate(pieces) if piece]


def matched_box(lines: Sequence[Line], sought: Sequence[Term]) -> Box | None:
    """Around the best match of the first term that is there."""
    best = next(_matches(lines, sought), None)
    return around(lines[number].box(*span) for number, span in best.items()) if best else None


def highlighted(lines: Sequence[Line], sought: Sequence[Term]) -> list[Highlighted]:
    found = list(_matches(lines, sought))
    spans = ([match[number] for match in found if number in match] for number in range(len(lines)))
    return [
        Highlighted(line.text, line.box(), [line.box(*span) for span in own], own)
        for line, own in zip(lines, spans, strict=True)
    ]


def _matches(lines: Sequence[Line], sought: Sequence[Term]) -> Iterator[dict[int, tuple[int, int]]]:
    """Each match's start and stop in every line that it runs through. No two overlap."""
    if not (lines and sought):
        return
    text, taken = letters_of([line.text for line in lines]), set[int]()
    places = [(number, at) for number, line in enumerate(lines) for at, _ in placed_letters(line.text)]
    for term in sought:
        for start, stop in stretches(term.letters, term.most, text):
            if taken.isdisjoint(range(start, stop)):
                taken.update(range(start, stop))
                runs = (list(run) for _, run in groupby(places[start:stop], lambda place: place[0]))
                yield {run[0][0]: (run[0][1], run[-1][1] + 1) for run in runs}
