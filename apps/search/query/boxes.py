"""Where in each picture of a page a search matched: in its written words, or else in a region."""

from collections.abc import Sequence
from typing import NamedTuple

from lookalike.imaging.cropping import Box
from lookalike.writing.highlights import highlighted, matched_box
from lookalike.writing.lines import Line
from lookalike.writing.terms import Term


class Place(NamedTuple):
    box: Box | None = None
    written: str = ""  # the words that matched, as they were read, if the box is around some


def place_of(lines: Sequence[Line], sought: Sequence[Term], region: Box | None, *, is_strong: bool) -> Place:
    """A picture that plainly shows a train did not match for the "rain" on a poster in it."""
    terms = [term.strict for term in sought] if region and is_strong else sought
    if (box := matched_box(lines, terms)) is None:
        return Place(region)
    words = (piece for line in highlighted(lines, terms) for piece, is_sought in line.pieces if is_sought)
    return Place(box, " ".join(dict.fromkeys(words)))
