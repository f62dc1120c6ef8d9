"""Whether two pictures that look like copies say different things.

A worse copy loses lines and misreads letters, but then the reader has its doubts. So only letters count that
stand in the same place, and that it is sure of in both.
"""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from lookalike.arrays import Floats
from lookalike.writing.letters import placed_letters
from lookalike.writing.lines import Line
from lookalike.writing.matching import shapes_of

SURE = 99  # per cent
LEAST_OVERLAP = 0.6  # of two lines' boxes, over their union
MARGIN = 0.005  # a line this near the edge may be cut


def say_different_things(first: Sequence[Line], second: Sequence[Line]) -> bool:
    """Their order makes no difference."""
    if not (first and second):
        return False
    first, second = sorted((first, second), key=repr)
    ours, theirs = (np.array([line.box() for line in lines]) for lines in (first, second))
    overlaps = _overlaps(_moved(ours, theirs, _shared(first, second)), theirs)
    overlaps *= np.outer(_is_whole(ours), _is_whole(theirs))
    return any(_differ(first[one], second[other]) for one, other in np.argwhere(overlaps > LEAST_OVERLAP))


def _shared(first: Sequence[Line], second: Sequence[Line]) -> list[tuple[int, int]]:
    """The numbers of the lines that each has just once."""

    def unique(lines: Sequence[Line]) -> dict[str, int]:
        counts = Counter(line.text for line in lines)
        return {line.text: number for number, line in enumerate(lines) if counts[line.text] == 1}

    ours, theirs = unique(first), unique(second)
    return [(number, theirs[text]) for text, number in ours.items() if text in theirs]


def _moved(ours: Floats, theirs: Floats, shared: list[tuple[int, int]]) -> Floats:
    """`ours` (l, 4), where the crop that the `shared` lines suggest would put them."""
    if not shared:
        return ours
    moved, (one, other) = ours.copy(), np.transpose(shared)
    for axis in (slice(0, 4, 2), slice(1, 4, 2)):
        known = ours[one, axis].ravel()
        fit = np.linalg.lstsq(np.vander(known, 2), theirs[other, axis].ravel())[0]
        moved[:, axis] = np.polyval(fit, ours[:, axis])
    return moved


def _overlaps(ours: Floats, theirs: Floats) -> Floats:
    def area(starts: Floats, stops: Floats) -> Floats:
        return (stops - starts).clip(min=0).prod(axis=-1)

    both = area(np.maximum(ours[:, None, :2], theirs[:, :2]), np.minimum(ours[:, None, 2:], theirs[:, 2:]))
    either = area(ours[:, :2], ours[:, 2:])[:, None] + area(theirs[:, :2], theirs[:, 2:]) - both
    return both / either.clip(min=np.finfo(float).tiny)


def _is_whole(boxes: Floats) -> Floats:
    return np.minimum(boxes, 1 - boxes).min(axis=1) >= MARGIN


def _differ(first: Line, second: Line) -> bool:
    (ours, our_doubts), (theirs, their_doubts) = map(_shapes_and_doubts, (first, second))
    return any(
        change == "replace" and not any(our_doubts[start:stop] + their_doubts[other_start:other_stop])
        for change, start, stop, other_start, other_stop in SequenceMatcher(
            None, ours, theirs, False
        ).get_opcodes()
    )


def _shapes_and_doubts(line: Line) -> tuple[list[int], list[bool]]:
    positions, letters = np.reshape([*placed_letters(line.text)], (-1, 2)).astype(np.int32).T
    return shapes_of(letters).tolist(), [line.confidences[at] < SURE for at in positions]
