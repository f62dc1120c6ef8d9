"""Text as it is matched: its letters and digits alone, folded, each with the gap that comes before it."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lookalike.accents import folded

Letters = NDArray[np.int32]  # each a code point, shifted left by GAP_BITS, and its gap

# LOOSE may be a break or not: in "RM12" or "CocaCola", and between Chinese or Japanese characters.
JOINED, LOOSE, APART = range(3)
GAP_BITS, GAP = 2, 3

_SMALL, _CAPITAL, _DIGIT, _UNSPACED = range(4)


def letters_of(lines: Sequence[str]) -> Letters:
    """One line after another, so that a phrase may run on into the next."""
    return np.array([letter for line in lines for _, letter in placed_letters(line)], np.int32)


def placed_letters(line: str) -> Iterator[tuple[int, int]]:
    """Each letter, after the position of the character that it comes from."""
    before = None
    for position, character in enumerate(line):
        kind, points = _parts(character)
        if kind is not None:
            is_joined = before == kind != _UNSPACED or (before, kind) == (_CAPITAL, _SMALL)
            gap = APART if before is None else JOINED if is_joined else LOOSE
            for point in points:
                yield position, point << GAP_BITS | gap
                gap = JOINED
        before = kind


@lru_cache(1 << 15)
def _parts(character: str) -> tuple[int | None, tuple[int, ...]]:
    if not character.isalnum():
        return None, ()
    points = tuple(ord(each) for each in folded(character) if each.isalnum())
    if character.isdigit():
        return _DIGIT, points
    if character.isupper() or character.islower():
        return _CAPITAL if character.isupper() else _SMALL, points
    return _UNSPACED if unicodedata.east_asian_width(character) in "WH" else _SMALL, points
