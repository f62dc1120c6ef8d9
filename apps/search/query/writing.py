"""Which of a corpus's pictures have a searcher's words written in them, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apps.search.query.corpus import Corpus
from lookalike.arrays import Flags, Floats, Integers
from lookalike.writing.terms import Term, term_of, terms_of

SCATTERED = 0.8  # every word, but not as a phrase
LITERALS_ALONE = 0.6  # the quoted phrases and the codes, without the words around them
# In log-odds, for each word that is clearly there.
GAIN, MARKED_GAIN, MOST_GAIN = 1.0, 3.0, 9.0


@dataclass(frozen=True, eq=False)
class Written:
    """Arrays are (n,)."""

    whole: Term
    sought: tuple[Term, ...]  # the terms that any picture has
    chances: Floats  # that a picture has what was asked for
    clear: Flags
    gains: Floats  # for any of the words
    is_found: bool = False  # whether there are any `chances`
    is_literal: bool = False  # whether the text is what was asked for


class _Hits(NamedTuple):
    rows: Integers
    chances: Floats
    clear: Flags


def written_in(corpus: Corpus, typed: str, *, strictly: bool = False) -> Written:
    """Matches that are not clear are left out if it is asked `strictly`."""
    (chances, gains), clear = np.zeros((2, corpus.size), np.float32), np.zeros(corpus.size, bool)
    if not (terms := _terms(corpus, typed)):
        return Written(term_of(""), (), chances, clear, gains)
    whole, *words = [term.strict if strictly else term for term in terms]
    hits = {term: _hits(corpus, term, is_optional=not term.is_marked) for term in words}
    hits[whole] = _hits(corpus, whole)
    literals = [term for term in words if term.is_literal and not whole.is_literal]
    ways = [([whole], 1.0), (words * (len(words) > 1), SCATTERED), (literals, LITERALS_ALONE)]
    found = [(_in_all([hits[term] for term in needed]), weight) for needed, weight in ways if needed]
    for each, weight in found:
        chances[each.rows] = np.maximum(chances[each.rows], weight * each.chances)
        clear[each.rows] |= each.clear
    # One word of several is too little to go on unless it is clear.
    sought = (whole, *(term if term.is_literal else term.strict for term in words))
    sought = tuple(kept for kept, term in zip(sought, [whole, *words], strict=True) if len(hits[term].rows))
    for term in words or [whole]:
        rows = hits[term].rows[hits[term].clear]
        gains[rows] = np.minimum(gains[rows] + (MARKED_GAIN if term.is_marked else GAIN), MOST_GAIN)
    is_found = any(len(each.rows) for each, _ in found)
    return Written(whole, sought, chances, clear, gains, is_found, whole.is_literal or bool(literals))


def spelling_out(corpus: Corpus, text: str) -> Flags:
    """The pictures that clearly have `text` written in them, as a phrase."""
    flags = np.zeros(corpus.size, bool)
    for whole in _terms(corpus, text)[:1]:
        flags[_hits(corpus, whole.strict).rows] = True
    return flags


def _terms(corpus: Corpus, typed: str) -> tuple[Term, ...]:
    return terms_of(typed) if any(member.generation.writing for member in corpus) else ()


def _hits(corpus: Corpus, term: Term, *, is_optional: bool = False) -> _Hits:
    found = {member: member.generation.writing.find(term, is_optional) for member in corpus}
    rows = np.concatenate([corpus.rows[member].start + own for member, (own, _) in found.items()])
    costs = np.concatenate([own for _, own in found.values()])
    return _Hits(rows, term.chances(costs), costs <= term.clear)


def _in_all(parts: Sequence[_Hits]) -> _Hits:
    hits, *others = sorted(parts, key=lambda part: len(part.rows))
    for other in others:
        if len(hits.rows):
            rows, ours, theirs = np.intersect1d(hits.rows, other.rows, True, return_indices=True)
            hits = _Hits(
                rows, hits.chances[ours] * other.chances[theirs], hits.clear[ours] & other.clear[theirs]
            )
    return hits
