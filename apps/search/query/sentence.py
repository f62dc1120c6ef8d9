"""What the search box asks of every picture: a sentence's readings, each scored and then merged."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce

import numpy as np

from apps.library.identifiers import is_file_name, is_identifier, might_identify
from apps.search.query import parser
from apps.search.query.corpus import Corpus
from apps.search.query.parser import Meaning
from apps.search.query.sentence_parts import Fit, all_fit, fit_of, left_out_by, vocabulary_of
from apps.search.query.writing import spelling_out
from lookalike.arrays import Flags, Floats
from lookalike.ranking.ann.estimates import PerImage, derived, roughly
from lookalike.ranking.exact_matches import with_exact_words
from lookalike.ranking.query import Canvas
from lookalike.ranking.sketch_parser import sketch_from_words
from lookalike.sentences.grammar import Sentence, read_name, read_sentence
from lookalike.sentences.lists import WRITTEN
from lookalike.sentences.parts import Certainty, Part, Vocabulary
from lookalike.sentences.readings import Reading, readings_of
from lookalike.writing.terms import term_of

ADMITTED = 0.02  # the weight of a picture that only might pass a part
PASSING = 0.95  # the match of a picture that passes where nothing is described. Marks can still outweigh it
PERHAPS = 0.25  # the least match at which a picture may well show what is described
YEAR_DIGITS = 4
MOST_NAMESAKES = 20  # pictures that a sentence may be the name or the title of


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
    meaning: Meaning
    allowed: Flags | None = None
    preferred: Flags | None = None
    is_flat: bool = False  # nothing but filters, which leave no order
    is_described: bool = False  # by words beside the parts


def read_words(corpus: Corpus, typed: str, chosen: Sequence[str], plain: Sequence[str] = ()) -> Wording:
    vocabulary = vocabulary_of(corpus)
    part_named = cache(lambda words: read_name(words, vocabulary, datetime.date.today()))
    text, unwanted, colours = parser.split_signs(corpus, typed, lambda words: bool(part_named(words)))
    scored, understanding = None, Understanding(rest=text)
    if parser.has_words(text) and not sketch_from_words(text):
        scored, understanding = _understood(corpus, text, vocabulary, plain)
    canvas = sketch_from_words(understanding.rest)
    exclusions = [left_out_by(corpus, words, part_named(words)) for words in unwanted]
    masks = [~flags for _, flags in exclusions]
    masks += [scored.allowed] if scored and scored.allowed is not None else []
    is_flat = scored is not None and scored.is_flat
    meanings = [] if scored is None or (is_flat and (chosen or canvas)) else [scored.meaning]
    meanings += [parser.of_chosen(corpus, name) for name in chosen]
    return Wording(
        wanted=parser.all_of(meanings) if meanings else None,
        excluded=[chances for chances, _ in exclusions if chances is not None],
        allowed=reduce(np.logical_and, masks) if masks else None,
        preferred=scored.preferred if scored else None,
        canvas=canvas,
        colours=colours,
        understanding=understanding,
        is_ranked=bool(chosen) or not is_flat,
    )


def _understood(
    corpus: Corpus, text: str, vocabulary: Vocabulary, plain: Sequence[str]
) -> tuple[_Scored, Understanding]:
    sentence = read_sentence(text, vocabulary, datetime.date.today(), plain)
    parts = [] if is_file_name(text) else list(sentence.parts)
    if parts and any(map(is_identifier, sentence.without(parts).split())):  # each name finds its own picture
        parts = [part for part in parts if not part.is_doubtful]
    fits = {part: fit_of(corpus, part) for part in parts if not part.is_plain}
    lacking = [part for part, fit in fits.items() if not fit.admitted.any()]
    if active := [part for part in fits if not (part.is_doubtful and part in lacking)]:
        readings = readings_of(sentence, active)
        scored, rest = _merged(corpus, sentence, readings, fits), readings[0].rest
        scored = _with_namesakes(corpus, scored, text, may_be_title=bool(rest))
    else:
        scored, rest = _Scored(parser.meaning_of(corpus, text)), text
    if " " in text or (rest and not scored.meaning.concepts):  # "Paris" and "dog" mean no title
        scored = _with_titles(corpus, scored, text)
    if scored.meaning.strong.any():  # "Christmas tree" has its answer, though no picture is from Christmas
        parts = [part for part in parts if part not in lacking or part.certainty > Certainty.EVEN]
    note = " ".join(_lack(part) for part in lacking if part in parts)
    firm = [part for part in active if part.certainty > Certainty.EVEN]
    if firm and not note and not all_fit(corpus, [fits[part] for part in firm]).admitted.any():
        note = "No picture fits all of " + ", ".join(f"“{part.words}”" for part in firm) + "."
    return scored, Understanding(parts, rest, note)


def _lack(part: Part) -> str:
    meaning = "" if part.title.casefold() == part.words.casefold() else f" ({part.title})"
    return f"No picture fits “{part.words}”{meaning}."


def _scored(corpus: Corpus, reading: Reading, fits: Mapping[Part, Fit], *, may_be_unknown: bool) -> _Scored:
    fit, rest = all_fit(corpus, [fits[part] for part in reading.parts]), reading.rest
    is_described = parser.has_words(rest) and not sketch_from_words(rest) and bool(fit.admitted.any())
    if is_described:
        seen = parser.meaning_of(corpus, rest, may_be_unknown=may_be_unknown)
    else:  # All that is no parking sign is no answer to "no parking sign".
        is_answer = not any(part.is_negated and part.is_doubtful for part in reading.parts)
        seen = Meaning([], np.full(corpus.size, PASSING * is_answer, np.float32), fit.passing & is_answer)
    if not reading.parts:
        return _Scored(seen, seen.strong if seen.is_name else fit.admitted)
    strong = seen.strong & fit.passing
    match = derived(_fitting, seen.match, fit.passing, fit.admitted, *fit.chances)
    if fit.chances:  # a horse that may have a rider still comes before what is no horse
        match = derived(_strong_first, derived(_strong_first, match, seen.strong & fit.admitted), strong)
    is_flat = not (is_described or fit.chances) and np.array_equal(fit.admitted, fit.passing)
    return _Scored(
        replace(seen, match=match, strong=strong), fit.admitted, is_flat=is_flat, is_described=is_described
    )


def _merged(
    corpus: Corpus, sentence: Sentence, readings: Sequence[Reading], fits: Mapping[Part, Fit]
) -> _Scored:
    """Each picture has its best reading's score. The clear matches of all but a minor one come first."""
    scores = [_scored(corpus, each, fits, may_be_unknown=len(readings) > 1) for each in readings]
    if len(readings) == 1:
        return scores[0]
    if not any(each.meaning.strong.any() for each in scores):  # which raises if nothing knows the words
        _scored(corpus, readings[0], fits, may_be_unknown=False)
    major = [each for each, reading in zip(scores, readings, strict=True) if not reading.is_minor]
    allowed = preferred = reduce(np.logical_or, (np.asarray(each.allowed) for each in major))
    matches = []
    for each, reading in zip(scores, readings, strict=True):
        match, strong = derived(partial(np.multiply, reading.weight), each.meaning.match), each.meaning.strong
        if reading.is_minor:
            match, allowed = derived(np.multiply, match, strong), allowed | strong
        elif len(major) > 1:
            match = derived(_strong_first, match, strong)
        matches.append(match)
    first, strong = scores[0], reduce(np.logical_or, (each.meaning.strong for each in major))
    match = derived(lambda *values: reduce(np.maximum, values), *matches)
    if (leading := _leading(corpus, sentence, list(zip(readings, scores, strict=True)), fits)).any():
        match = derived(_strong_first, match, leading)
    sought = tuple(dict.fromkeys(term for each in scores for term in each.meaning.sought))
    is_flat = first.is_flat and np.array_equal(allowed, np.asarray(first.allowed))
    return _Scored(
        replace(first.meaning, match=match, strong=strong, sought=sought),
        allowed,
        None if np.array_equal(allowed, preferred) else preferred,
        is_flat,
    )


def _leading(
    corpus: Corpus, sentence: Sentence, scores: Sequence[tuple[Reading, _Scored]], fits: Mapping[Part, Fit]
) -> Flags:
    """The clear matches that a doubtful part puts before those of the plain words.

    Any sheep is a clear match for "sheep turkey", so those from Turkey lead unless a picture shows both. A
    keyword means the same in either reading, so its planes lead for "planes at the airshow" in any case.
    """
    plainest, plain = min(scores, key=lambda each: len(each[0].parts))
    leading = np.zeros(corpus.size, bool)
    for reading, scored in scores if not plainest.is_minor else ():
        doubts = [part for part in reading.parts if part not in plainest.parts]
        if reading.is_minor or not (doubts and scored.is_described and all(map(sentence.may_lead, doubts))):
            continue
        passing = all_fit(corpus, [fits[part] for part in reading.parts]).passing
        clear = passing & plain.meaning.strong & (roughly(scored.meaning.match) > PERHAPS)
        clear |= scored.meaning.strong
        words = " ".join(part.words for part in doubts if part.kind not in WRITTEN)
        if clear.any() and not (words and parser.shows_both(corpus, plainest.rest, words, reading.rest)):
            leading |= clear
    return leading


def _with_titles(corpus: Corpus, scored: _Scored, text: str) -> _Scored:
    """Every picture whose whole title or caption was typed comes first, beside any that has it for a name."""
    if not (first := parser.entitled(corpus, text)).any():
        return scored
    seen = scored.meaning
    first = first if seen.identified is None else first | seen.identified
    meaning = replace(seen, match=with_exact_words(seen.match, 1.0, first, first), strong=seen.strong | first)
    allowed, preferred = (
        each if each is None else each | first for each in (scored.allowed, scored.preferred)
    )
    return _Scored(meaning, allowed, preferred)


def _with_namesakes(corpus: Corpus, scored: _Scored, text: str, *, may_be_title: bool) -> _Scored:
    """A few pictures with the whole text as their number, title or writing come first, whatever it says."""
    numbered = parser.identified_by(corpus, text) if might_identify(text) else np.zeros(corpus.size, bool)
    seen = scored.meaning
    if numbered.any():
        named, seen = numbered, replace(seen, identified=numbered)
    else:
        named = parser.saying_any(corpus, [text]) & ~seen.strong if may_be_title else numbered
        # A sign that says "Paris" or "2019" is no better an answer than a photo from there and then.
        if may_be_title or sum(map(str.isdigit, text)) > YEAR_DIGITS:
            either = named | (spelling_out(corpus, text) & (~seen.strong if may_be_title else True))
            named = either if np.count_nonzero(either) <= MOST_NAMESAKES else named
    if not 0 < np.count_nonzero(named) <= MOST_NAMESAKES:
        return scored
    seen = replace(seen, sought=(term_of(text).strict, *seen.sought))
    meaning = replace(seen, match=with_exact_words(seen.match, 1.0, named, named), strong=seen.strong | named)
    return _Scored(meaning, np.asarray(scored.allowed) | named, scored.preferred)


def _fitting(seen: Floats, passing: Flags, admitted: Flags, *chances: Floats) -> Floats:
    match = seen * passing
    if admitted is not passing:
        match = np.maximum(match, seen * admitted * np.float32(ADMITTED))
    return reduce(lambda values, chance: values * (1 - chance), chances, match)


def _strong_first(match: Floats, strong: Flags) -> Floats:
    return (match + strong) / 2
