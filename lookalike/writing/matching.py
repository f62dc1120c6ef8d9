"""Finding misread and run-together words: the cheapest edit of a term into any stretch of a text.

The recurrence is Sellers's (1980), with weights. A match with k edits leaves one of k + 1 pieces of the term
intact, so many texts are searched by looking those pieces up in a suffix array, and aligning only there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np

from lookalike.arrays import Integers, frozen
from lookalike.writing.letters import APART, GAP, GAP_BITS, JOINED, Letters

EDIT = 10  # the cost of a letter that is added, left out or replaced
LOOKALIKE = 3  # or replaced by one of its shape
RAGGED = 4  # of starting or stopping inside a word
SPACING = 1  # of a break between letters that only one of the two has
NOWHERE = 255

DEPTH, SHAPE_BITS = 6, 10  # suffixes are sorted by so many shapes, cut to so many bits
MOST_OPTIONAL = 4_000  # places. A word that is more common than that says little about a picture
MOST_PLACES = 16_000  # that are aligned for one term. Beyond, it is so like many others that it must be exact

# Letters that look alike in one case or the other share a shape. Beyond the table, each has its own.
_ALIKE = ("o0ο", "l1iι", "s5", "b8β", "z2ζ", "aα", "eε", "hη", "kκ", "mμ", "nν", "pρ", "tτ", "xχ", "yυ")
SHAPES = np.arange(1024, dtype=np.int32)
for _each in _ALIKE:
    SHAPES[list(map(ord, _each))] = ord(_each[0])


class Texts(NamedTuple):
    """Texts end to end. That of row i stops at `ends[i]`."""

    letters: Letters
    ends: Integers
    suffixes: Integers  # see `sorted_suffixes`


def sorted_suffixes(letters: Letters) -> Integers:
    """Every position, in the order of the shapes that start there."""
    keys, shapes = np.zeros(len(letters), np.int64), _cut_shapes(letters)
    for depth in range(DEPTH):
        keys <<= SHAPE_BITS
        keys[: max(len(keys) - depth, 0)] |= shapes[depth:]
    return np.argsort(keys).astype(np.int32)


def cheapest(
    term: Letters, most: int, parts: Sequence[Texts], *, is_optional: bool = False
) -> list[tuple[Integers, Integers]]:
    """For each of `parts`, the rows that have `term` at a cost of at `most` so much, and those costs.

    Fewer edits are allowed while there are over MOST_PLACES to look at. A term that `is_optional` is
    found nowhere if there are over MOST_OPTIONAL.
    """
    term, shapes = frozen(term), _cut_shapes(term)
    for edits in range(min(most // EDIT, len(term) - 1), -1, -1):
        cuts = np.arange(edits + 2) * len(term) // (edits + 1)
        ranges = [_ranges(shapes, cuts, part.letters, part.suffixes) for part in parts]
        if (places := sum(int((each[:, 1] - each[:, 0]).sum()) for each in ranges)) <= MOST_PLACES:
            break
    if not places or (is_optional and places > MOST_OPTIONAL):
        return [(np.zeros(0, np.intp), np.zeros(0, np.uint8))] * len(parts)
    most = min(most, EDIT * (edits + 1) - 1)
    return [_costs(term, most, cuts, own, *part) for part, own in zip(parts, ranges, strict=True)]


def stretches(term: Letters, most: int, text: Letters) -> list[tuple[int, int]]:
    """Where the matches in one `text` start and stop, cheapest first. None costs a whole EDIT more."""
    term, text, found = frozen(term), frozen(text), list[tuple[int, int]]()
    column, costs = np.empty(len(term) + 1, np.int64), np.empty(len(text), np.int64)
    _align(term, text, 0, len(text), len(text), column, costs)
    most = min(most, int(costs.min(initial=NOWHERE << 32) >> 32) + EDIT - 1)
    for last in np.argsort(costs >> 32, kind="stable")[: np.count_nonzero(costs >> 32 <= most)].tolist():
        start = int(costs[last] & 0xFFFFFFFF)
        if start <= last and all(last < first or stop <= start for first, stop in found):
            found.append((start, last + 1))
    return found


def shapes_of(letters: Letters) -> Integers:
    points = letters >> GAP_BITS
    return np.where(points < len(SHAPES), SHAPES.take(points, mode="clip"), points)


def _cut_shapes(letters: Letters) -> Integers:
    return shapes_of(letters) % (1 << SHAPE_BITS)


@numba.njit(cache=True, nogil=True)
def _shape(letter: int) -> int:
    point = letter >> GAP_BITS
    return SHAPES[point] if point < len(SHAPES) else point


@numba.njit(cache=True, nogil=True)
def _ranges(shapes: Integers, cuts: Integers, letters: Letters, suffixes: Integers) -> Integers:
    """For each piece of `shapes`, the first of the `suffixes` that start with it, and the first after."""
    ranges = np.empty((len(cuts) - 1, 2), np.int64)
    for piece in range(len(ranges)):
        for side in range(2):
            low, high = 0, len(suffixes)
            while low < high:
                middle, lead = (low + high) // 2, 0
                for depth in range(min(cuts[piece + 1] - cuts[piece], DEPTH)):
                    at = suffixes[middle] + depth
                    own = _shape(letters[at]) % (1 << SHAPE_BITS) if at < len(letters) else 0
                    lead = own - shapes[cuts[piece] + depth]
                    if lead:
                        break
                low, high = (middle + 1, high) if lead < side else (low, middle)
            ranges[piece, side] = low
    return ranges


@numba.njit(cache=True, nogil=True)
def _costs(
    term: Letters,
    most: int,
    cuts: Integers,
    ranges: Integers,
    letters: Letters,
    ends: Integers,
    suffixes: Integers,
) -> tuple[Integers, Integers]:
    best, slack = np.full(len(ends), NOWHERE, np.uint8), most // EDIT
    column, costs = np.empty(len(term) + 1, np.int64), np.empty(len(term) + 2 * slack, np.int64)
    for piece in range(len(ranges)):
        for place in suffixes[ranges[piece, 0] : ranges[piece, 1]]:
            row = np.searchsorted(ends, place, side="right")
            start = max(place - cuts[piece] - slack, ends[row - 1] if row else 0)
            stop = min(place - cuts[piece] + len(term) + slack, ends[row])
            if not best[row] or (not slack and stop - start < len(term)):
                continue
            if slack:
                cost = _align(term, letters, start, stop, ends[row], column, costs)
            else:  # which is most of the work for a common word
                cost = _ragged(letters, start, stop) + _ragged(letters, stop, ends[row])
                for own, wanted in enumerate(term):
                    cost += _replacing(wanted, letters[start + own], own)
            if cost <= most:
                best[row] = min(best[row], cost)
    rows = np.flatnonzero(best != NOWHERE)
    return rows, best[rows]


@numba.njit(cache=True, nogil=True)
def _align(
    term: Letters, text: Letters, start: int, stop: int, end: int, column: Integers, costs: Integers
) -> int:
    """The least cost within `text[start:stop]`, of a text that goes on to `end`.

    `costs` gets that of the best match to stop at each letter, shifted left by 32 bits, plus where it starts.
    """
    least = NOWHERE
    for own in range(len(column)):
        column[own] = (_ragged(text, start, end) + EDIT * own << 32) + start
    for at in range(start, stop):
        ragged = _ragged(text, at + 1, end) << 32
        diagonal, column[0] = column[0], ragged + at + 1
        for own, wanted in enumerate(term):
            replaced = diagonal + (_replacing(wanted, text[at], own) << 32)
            diagonal = column[own + 1]
            column[own + 1] = min(replaced, min(column[own], diagonal) + (EDIT << 32))
        costs[at - start] = column[-1] + ragged
        least = min(least, costs[at - start] >> 32)
    return least


@numba.njit(cache=True, nogil=True)
def _replacing(wanted: int, letter: int, position: int) -> int:
    """The cost of `letter` for the term's letter at `position`."""
    spacing = SPACING * ((position > 0) & (abs((wanted & GAP) - (letter & GAP)) == APART))
    if wanted >> GAP_BITS == letter >> GAP_BITS:
        return spacing
    return spacing + (LOOKALIKE if _shape(wanted) == _shape(letter) else EDIT)


@numba.njit(cache=True, nogil=True)
def _ragged(text: Letters, at: int, end: int) -> int:
    return RAGGED * (at < end and text[at] & GAP == JOINED)
