"""What the search box asks of every picture: a sentence's readings, each scored and then merged."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from apps.library import fulltext
from apps.library.identifiers import is_file_name
from apps.search.query import parser
from apps.search.query.corpus import Corpus
from apps.search.query.parser import Meaning
from apps.search.query.sentence_parts import Fit, fit_of, vocabulary_of
from lookalike.arrays import Flags, Floats
from lookalike.ranking.ann.estimates import PerImage, derived
from lookalike.ranking.exact_matches import with_exact_words
from lookalike.ranking.query import Canvas
from lookalike.ranking.sketch_parser import sketch_from_words
from lookalike.sentences.grammar import Certainty, Part, read_sentence
from lookalike.sentences.readings import Reading, readings_of
from lookalike.sentences.terms import Kind

ADMITTED = 0.05  # the weight of a picture that only might pass a part
ABSENCE = 3.0  # the power of the chance that a negated thing is absent
MOST_NUMBERED = 20  # pictures with a year for their number, that it is taken to identify


@dataclass(frozen=True)
class Understanding:
    """How a sentence was read."""

    parts: Sequence[Part] = ()
    rest: str = ""  # what describes the picture, in the likeliest reading
    note: str = ""  # the parts that no picture passes


@dataclass(frozen=True)
class Wording:
    wanted: Meaning | None
    excluded: list[PerImage]  # the probabilities of each word that is not wanted
    allowed: Flags | None  # the images that pass the sentence's parts, and neither show nor bear such a word
    preferred: Flags | None  # those of them that marks and colours may not push behind the others
    canvas: Canvas | None
    colours: list[str]  # as "#rrggbb"
    understanding: Understanding
    is_ranked: bool  # False if `wanted` is only filters


@dataclass(frozen=True)
class _Scored:
    meaning: Meaning | None
    allowed: Flags | None = None
    preferred: Flags | None = None
    is_flat: bool = False


def read_words(corpus: Corpus, typed: str, chosen: Sequence[str], plain: Sequence[str] = ()) -> Wording:
    text, unwanted, colours = parser.split_signs(corpus, typed)
    if canvas := sketch_from_words(text):
        scored, understanding = _Scored(None), Understanding(rest=text)
    else:
        scored, understanding = _Scorer(corpus).sentence(text, plain)
        canvas = sketch_from_words(understanding.rest)
    exclusions = [parser.exclusion(corpus, words) for words in unwanted]
    masks = [~flags for _, flags in exclusions] + ([] if scored.allowed is None else [scored.allowed])
    meanings = [] if scored.meaning is None or (scored.is_flat and (chosen or canvas)) else [scored.meaning]
    meanings += [parser.of_chosen(corpus, name) for name in chosen]
    return Wording(
        wanted=parser.all_of(meanings) if meanings else None,
        excluded=[chances for chances, _ in exclusions],
        allowed=reduce(np.logical_and, masks) if masks else None,
        preferred=scored.preferred,
        canvas=canvas,
        colours=colours,
        understanding=understanding,
        is_ranked=bool(chosen) or not scored.is_flat,
    )


class _Scorer:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.fits: dict[Part, Fit] = {}
        self.chances: dict[Part, PerImage] = {}  # that a negated thing is there

    def sentence(self, text: str, plain: Sequence[str]) -> tuple[_Scored, Understanding]:
        corpus, today = self.corpus, datetime.date.today()
        sentence = read_sentence(text, vocabulary_of(corpus), today, plain)
        parts = [] if is_file_name(text) else sentence.parts
        self.fits = {part: self._fit(part) for part in parts if not part.is_plain}
        lacking = [part for part, fit in self.fits.items() if not fit.admitted.any()]
        if not (active := [each for each in self.fits if each not in lacking or each.certainty == Certainty.SURE]):
            words = parser.meaning_of(corpus, text) if parser.has_words(text) else None
            return _Scored(words), Understanding(parts, text, _lack([p for p in lacking if p.certainty > Certainty.EVEN]))
        readings = readings_of(sentence, active)
        scored = self._with_namesakes(self._merged(readings), text)
        lacking = [part for part in lacking if part.certainty > Certainty.EVEN]
        firm = [part for part in active if part.certainty > Certainty.EVEN]
        if not (note := _lack(lacking)) and firm and not self._fit_of_all(firm).admitted.any():
            note = f"No picture is all of these at once: {', '.join(f'“{part.words}”' for part in firm)}."
        return scored, Understanding(parts, readings[0].rest, note)

    def _fit(self, part: Part) -> Fit:
        if part.kind != Kind.CONTENT:
            return fit_of(self.corpus, part)
        thing = part.terms[0].title
        self.chances[part], banned = parser.exclusion(self.corpus, thing, may_be_unknown=True)
        kept = ~banned | parser.saying_any(self.corpus, [f"no {thing}", f"without {thing}", part.words])
        return Fit(kept, kept)

    def _fit_of_all(self, parts: Sequence[Part]) -> Fit:
        fits, everything = [self.fits[part] for part in parts], np.ones(self.corpus.size, bool)
        passing, admitted = ([getattr(fit, name) for fit in fits] for name in ("passing", "admitted"))
        return Fit(reduce(np.logical_and, passing, everything), reduce(np.logical_and, admitted, everything))

    def _scored(self, reading: Reading, *, may_be_unknown: bool) -> _Scored:
        fit, rest = self._fit_of_all(reading.parts), reading.rest
        chances = [self.chances[part] for part in reading.parts if part in self.chances]
        if is_described := bool(fit.admitted.any()) and parser.has_words(rest) and not sketch_from_words(rest):
            seen = parser.meaning_of(self.corpus, rest, may_be_unknown=may_be_unknown)
        else:
            # All but what "no parking sign" may exclude is no answer to it.
            is_answer = not chances or all(part.certainty > Certainty.UNLIKELY for part in reading.parts)
            seen = Meaning([], np.full(self.corpus.size, is_answer, np.float32), fit.passing & is_answer)
        strong = seen.strong & fit.passing
        match = derived(_fitting, seen.match, fit.passing, fit.admitted, *chances)
        match = derived(_strong_first, match, strong) if chances else match
        is_flat = not (is_described or chances or (fit.admitted & ~fit.passing).any())
        return _Scored(replace(seen, match=match, strong=strong), fit.admitted, is_flat=is_flat)

    def _merged(self, readings: Sequence[Reading]) -> _Scored:
        """Each picture has its best reading's score. The clear matches of all but a minor one come first."""
        scores = [self._scored(reading, may_be_unknown=len(readings) > 1) for reading in readings]
        if len(readings) == 1:
            return scores[0]
        if not any(each.meaning.strong.any() for each in scores):  # and so say if nothing knows the words
            self._scored(readings[0], may_be_unknown=False)
        major = [(each, reading.weight) for each, reading in zip(scores, readings, strict=True) if not reading.is_minor]
        matches, allowed = [], reduce(np.logical_or, (each.allowed for each, _ in major))
        for each, weight in major:
            match = derived(lambda values, weight=weight: weight * values, each.meaning.match)
            matches.append(derived(_strong_first, match, each.meaning.strong) if len(major) > 1 else match)
        preferred, first = None, major[0][0]
        if readings[-1].is_minor and (extra := scores[-1].meaning.strong & ~allowed).any():
            weight = readings[-1].weight
            matches.append(derived(lambda values, flags: weight * values * flags, scores[-1].meaning.match, extra))
            preferred, allowed = allowed, allowed | extra
        strong = reduce(np.logical_or, (each.meaning.strong for each, _ in major))
        match = derived(lambda *values: reduce(np.maximum, values), *matches)
        meaning = replace(first.meaning, match=match, strong=strong)
        return _Scored(meaning, allowed, preferred, first.is_flat and len(matches) == 1)

    def _with_namesakes(self, scored: _Scored, text: str) -> _Scored:
        """A picture that the whole text names comes first, whatever else the text may say."""
        named = parser.identified_by(self.corpus, text)
        if not named.any():
            named = self.corpus.flagged(lambda _: fulltext.numbered(text))
        if not 0 < np.count_nonzero(named) <= MOST_NUMBERED:
            return scored
        seen = scored.meaning
        match = with_exact_words(seen.match, 1.0, named, named)
        meaning = replace(seen, match=match, strong=seen.strong | named, identified=named)
        return _Scored(meaning, scored.allowed | named, scored.preferred)


def _fitting(seen: Floats, passing: Flags, admitted: Flags, *chances: Floats) -> Floats:
    match = seen * (passing * np.float32(1 - ADMITTED) + admitted * np.float32(ADMITTED))
    return reduce(lambda values, chance: values * (1 - chance) ** ABSENCE, chances, match)


def _strong_first(match: Floats, strong: Flags) -> Floats:
    return (match + strong) / 2


def _lack(parts: Sequence[Part]) -> str:
    return " ".join(f"No picture fits “{part.words}” ({part.title})." for part in parts)
