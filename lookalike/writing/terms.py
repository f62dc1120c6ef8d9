"""What to look for in pictures' text, given what someone has typed, and how closely each term must match."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.sentences.english import STOP_WORDS, Words, is_ordinary
from lookalike.writing.letters import Letters, letters_of
from lookalike.writing.matching import EDIT, RAGGED

MOST_LETTERS, MOST_WORDS = 100, 8
LETTERS_PER_EDIT, MOST_EDITS = 3, 4
CLEAR_PER_LETTER, UNCLEAR_LETTERS = 2, 3  # so a word of eight letters is still clear after one edit
FADING = 25  # the cost that makes a match e times less likely
SHORTEST_CODE = 4

_QUOTES = '"“”„'
_ORDINARY_NUMBER = re.compile(r"(?i)\d+'?(s|st|nd|rd|th|mm)")


@dataclass(frozen=True)
class Term:
    text: str
    most: int  # the cost of the worst match that counts
    clear: int  # and of the worst that is real evidence
    is_literal: bool  # a quoted phrase, a code or a number, which describes nothing that could be seen
    is_marked: bool  # that, or a name, or in capitals

    @cached_property
    def letters(self) -> Letters:
        return _letters(self.text)

    @property
    def strict(self) -> "Term":
        return replace(self, most=self.clear)

    def chances(self, costs: Integers) -> Floats:
        return np.exp(costs / np.float32(-FADING), dtype=np.float32)


def term_of(text: str) -> Term:
    count, has_digit = len(_letters(text)), any(map(str.isdigit, text))
    most = EDIT * min(count // LETTERS_PER_EDIT, MOST_EDITS) + 2 * RAGGED
    most = most if count > 3 else RAGGED * (count == 3)  # a shorter word is an edit away from too many others
    # Another digit is another number.
    clear = min(max(CLEAR_PER_LETTER * (count - UNCLEAR_LETTERS), 0), EDIT - 1 if has_digit else most)
    is_number = has_digit and not (" " in text and any(map(str.isalpha, text)))
    is_code = is_number and count >= SHORTEST_CODE and not _ORDINARY_NUMBER.fullmatch(text)
    is_literal = is_code or bool(re.fullmatch(f"[{_QUOTES}][^{_QUOTES}]+[{_QUOTES}]", text))
    is_marked = (
        is_literal or (text.isupper() and count > 2) or not is_ordinary(Words(text).run(0, MOST_WORDS))
    )
    return Term(text, most, clear, is_literal, is_marked)


def terms_of(typed: str) -> tuple[Term, ...]:
    """The whole text, and if it has several words, those that say something. Or nothing worth looking for."""
    words, whole = Words(typed), term_of(typed)
    if not _is_telling(whole):
        return ()
    if len(words) < 2:
        return (whole,)
    each = (term_of(typed[word.start : word.end]) for word in words.each)
    telling = sorted(dict.fromkeys(filter(_is_telling, each)), key=lambda term: not term.is_marked)
    # A near miss of an ordinary word is most often another word.
    return whole, *(term if term.is_marked else term.strict for term in telling[:MOST_WORDS])


def _is_telling(term: Term) -> bool:
    is_slight = term.text.casefold() in STOP_WORDS or (len(term.letters) < 2 and term.text.isascii())
    return bool(len(term.letters)) and (term.is_literal or not is_slight)


def _letters(text: str) -> Letters:
    return letters_of([unicodedata.normalize("NFC", text)])[:MOST_LETTERS]
