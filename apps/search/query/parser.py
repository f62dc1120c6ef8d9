"""Reading a searcher's words: concepts, free text, exact words, exclusions, and colours."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from apps.indexing.generations import Generation, concept_key
from apps.indexing.labellers import NEEDS_LABELS
from apps.library import fulltext
from apps.library.identifiers import is_file_name, is_identifier, might_identify
from lookalike import colour
from lookalike.arrays import Flags, Floats
from lookalike.errors import UserError
from lookalike.ranking.ann.estimates import PerImage, derived, roughly
from lookalike.ranking.exact_matches import with_exact_words
from lookalike.ranking.presence import LIKELY
from lookalike.ranking.query import Canvas
from lookalike.ranking.sketch_parser import sketch_from_words

SUGGESTIONS = 5
MOST_TERMS = 10
_MARKS = ' ,"“”„'
_QUOTED = re.compile(r'["“„]([^"“”]+)["”“]')
_HEX = re.compile(r"(?<![^\s,])#([0-9a-f]{6}|[0-9a-f]{3})(?![^\s,])", re.IGNORECASE)
_EXCLUSION = re.compile(r'(?<!\S)-(?:["“„]([^"“”]+)["”“]|(#?[^\W\d][^\s,]*|#?\d+[^\W\d][^\s,]+|[#0]\d{3,}))')


class UnknownConceptError(UserError):
    def __init__(self, text: str, generation: Generation) -> None:
        names = {concept_key(name): name for name in generation.manifest.concepts}
        self.text = text
        self.complaint = f"This collection has no concept “{text}”." if names else NEEDS_LABELS
        self.suggestions = [names[key] for key in _nearest_spellings(concept_key(text), list(names))]
        advice = f" The nearest are: {', '.join(self.suggestions)}." if names else ""
        super().__init__(self.complaint + advice)


@dataclass(frozen=True)
class Meaning:
    """What some words ask of a collection's n images."""

    concepts: list[int]  # those that the words name
    match: PerImage  # (n,) in [0, 1]
    strong: Flags  # the images for which there is real evidence
    named: Flags | None = None  # the images whose name or metadata has the words
    identified: Flags | None = None  # and those that the words identify exactly, if any
    is_name: bool = False  # and so nothing can come close to it


@dataclass(frozen=True)
class Wording:
    wanted: Meaning | None
    excluded: list[PerImage]  # the probabilities of each word that is not wanted
    banned: Flags | None  # the images that show any of those words, or bear it
    canvas: Canvas | None
    colours: list[str]  # as "#rrggbb"


def read_words(generation: Generation, text: str, chosen: Sequence[str], *, with_location: bool) -> Wording:
    def names_a_picture(words: str) -> bool:
        return len(generation.index.rows(fulltext.identified_by(words, with_location=with_location))) > 0

    unwanted: list[str] = []
    colours: list[str] = []
    # "Trip -final.jpg" and "#123" may be what a picture is called.
    if (_EXCLUSION.search(text) or _HEX.search(text)) and not names_a_picture(_QUOTED.sub(r"\1", text)):
        unwanted = [quoted or word for quoted, word in _EXCLUSION.findall(text)]
        colours = list(map(_in_full, _HEX.findall(text)))
        text = wanted_words(text)
    if max(len(unwanted), len(colours)) > MOST_TERMS:
        raise UserError(f"A search may exclude at most {MOST_TERMS} words, and name as many colours.")
    text = " ".join(re.sub(r"^\s*['‘](.+)['’]\s*$", r'"\1"', text).split())
    canvas = sketch_from_words(text)
    parts = [_meaning(generation, text, with_location)] if text.strip(_MARKS) and not canvas else []
    parts += [_of_concepts(generation, [concept_number(generation, name)]) for name in chosen]
    exclusions = [_exclusion(generation, words, with_location) for words in unwanted]
    banned = reduce(np.logical_or, (flags for _, flags in exclusions)) if exclusions else None
    return Wording(
        _joined(parts) if parts else None, [each for each, _ in exclusions], banned, canvas, colours
    )


def wanted_words(text: str) -> str:
    return _HEX.sub(" ", _EXCLUSION.sub(" ", text))


def concept_number(generation: Generation, name: str) -> int:
    if (number := generation.concept_numbers.get(concept_key(name))) is None:
        raise UnknownConceptError(name, generation)
    return number


def _meaning(generation: Generation, typed: str, with_location: bool) -> Meaning:
    text, phrases = " ".join(_QUOTED.sub(r" \1 ", typed).split()), _QUOTED.findall(typed)
    identified, named = _bearing(generation, text, phrases, with_location)
    bearers, trust = identified | named, 1.0
    is_exact = bool(_QUOTED.fullmatch(typed) and bearers.any())
    if numbers := _concepts_named(generation, text):
        seen = _of_concepts(generation, numbers)
    elif not bearers.any() and (mixed := _names_among_words(generation, text, with_location)):
        return mixed
    elif is_identifier(text):
        seen, is_exact = Meaning([], np.zeros(len(generation)), bearers), True
    elif match := generation.match(text):
        seen, trust = Meaning([], match.relative, match.likely), match.best
    else:
        seen = _without_model(generation, text, bearers)

    is_code = not numbers and might_identify(text) and " " not in text
    if is_exact and identified.any():
        first, strong = identified, identified if is_code and not text.isdecimal() else bearers
    elif is_exact:
        first, strong = named, named
    elif is_code or not (seen.strong & ~bearers).any():
        first, strong = identified, seen.strong | bearers
    else:  # the words describe pictures, which a file that happens to be called so does not outrank
        first, strong = np.zeros_like(bearers), seen.strong | bearers
    merged = with_exact_words(seen.match, trust, bearers, first)
    return Meaning(seen.concepts, merged, strong, bearers, first if first.any() else None, is_exact)


def _names_among_words(generation: Generation, text: str, with_location: bool) -> Meaning | None:
    """Each identifier finds its own picture, and the other words are read without them."""
    words = text.replace(", ", " ").split()
    names = [word for word in words if is_identifier(word)][:MOST_TERMS]
    if len(words) < 2 or not names:
        return None
    found = reduce(np.logical_or, (_bearing(generation, name, [], with_location)[0] for name in names))
    if is_file_name(text) and not found.any():  # one name, with spaces in it
        return None
    seen = Meaning([], np.zeros(len(generation)), found, is_name=True)
    if rest := " ".join(word for word in words if not is_identifier(word)):
        seen = _meaning(generation, rest, with_location)
    merged = with_exact_words(seen.match, 1.0, found, found)
    return replace(seen, match=merged, strong=seen.strong | found, identified=found if found.any() else None)


def _in_full(digits: str) -> str:
    return "#" + "".join(digit * (6 // len(digits)) for digit in digits)


def _exclusion(generation: Generation, text: str, with_location: bool) -> tuple[PerImage, Flags]:
    """How likely each image is to show `text`, and which are left out for it."""
    if digits := _HEX.fullmatch(text):
        names = colour.name_probabilities(np.array(colour.paint_named(_in_full(digits[1])), np.uint8))
        return np.zeros(len(generation)), generation.main_colours[names.argmax()]
    bearers = np.logical_or(*_bearing(generation, text, [text], with_location))
    numbers = _concepts_named(generation, text)
    if is_identifier(text) and not numbers:
        return np.zeros(len(generation)), bearers
    # Labels say what a picture is of, and a rider's is of a horse. So the model is asked as well.
    is_label = bool(numbers) and max(numbers) < len(generation.manifest.examples)
    match = generation.match(text) if is_label or not numbers else None
    if match and not numbers:
        return match.absolute, bearers | match.shown
    seen = _of_concepts(generation, numbers) if numbers else _without_model(generation, text, bearers)
    return seen.match, bearers | (roughly(seen.match) > LIKELY) | (match.shown if match else False)


def _bearing(
    generation: Generation, text: str, phrases: list[str], with_location: bool
) -> tuple[Flags, Flags]:
    """The images that `text` identifies, and those whose name or metadata has its words."""
    identified = generation.flagged(fulltext.identified_by(text, with_location=with_location))
    if not identified.any():
        identified = generation.flagged(fulltext.numbered(text))
    named = generation.flagged(fulltext.containing(text, with_location=with_location))
    if in_order := [text] if is_identifier(text) else phrases:
        ids = generation.index.ids[named]
        named = generation.flagged(fulltext.saying(in_order, ids, with_location=with_location))
    return identified, named


def _concepts_named(generation: Generation, text: str) -> list[int]:
    """Two, for "horse, grass". None for "a horse, running", which is free text, commas and all."""
    numbers, whole = generation.concept_numbers, concept_key(text)
    keys = [whole] if whole in numbers else list(filter(None, map(concept_key, text.split(","))))
    return [numbers[key] for key in keys] if all(key in numbers for key in keys) else []


def _without_model(generation: Generation, text: str, bearers: Flags) -> Meaning:
    numbers = generation.concept_numbers
    if mentioned := _mentioned(concept_key(text), list(numbers)):
        return _of_concepts(generation, [numbers[key] for key in mentioned])
    if not bearers.any():
        raise UnknownConceptError(text, generation)
    return Meaning([], np.zeros(len(generation)), bearers)


def showing(generation: Generation, concept: str) -> Flags:
    return _of_concepts(generation, [concept_number(generation, concept)]).strong


def _of_concepts(generation: Generation, numbers: list[int]) -> Meaning:
    probabilities = generation.read("content", numbers)
    match = probabilities[0] if len(numbers) == 1 else probabilities.mean(axis=0, dtype=np.float64)
    are_present = all(generation.manifest.counts[number] for number in numbers)
    return Meaning(numbers, match, (probabilities.min(axis=0) > LIKELY) & are_present)


def _joined(parts: list[Meaning]) -> Meaning:
    """Eq. 2 for several wishes: each concept, and any free text, is one entry of q."""
    weights = [max(len(part.concepts), 1) for part in parts]

    def mean(*matches: Floats) -> Floats:
        return np.average(np.array(matches), axis=0, weights=weights)

    return Meaning(
        concepts=[number for part in parts for number in part.concepts],
        match=derived(mean, *(part.match for part in parts)) if len(parts) > 1 else parts[0].match,
        strong=reduce(np.logical_and, (part.strong for part in parts)),
        named=parts[0].named,
        identified=parts[0].identified,
        is_name=all(part.is_name for part in parts),
    )


def _mentioned(text: str, keys: list[str]) -> list[str]:
    """The concepts that stand in `text` as whole words. "hot air balloon" is not also "balloon"."""
    if not keys:
        return []
    longest_first = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    return re.findall(rf"(?<!\w)({longest_first})(?:e?s)?(?!\w)", text)


def _nearest_spellings(text: str, keys: list[str]) -> list[str]:
    attempts = [text[:100], *text.split()[:10]]

    def likeness(key: str) -> float:
        return max(difflib.SequenceMatcher(None, attempt, key).ratio() for attempt in attempts)

    return sorted(keys, key=likeness, reverse=True)[:SUGGESTIONS]
